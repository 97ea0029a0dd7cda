"""The summary of HotSpot's native memory tracking, as a tree of categories."""

import re
from collections.abc import Sequence

from tgcview.errors import TgcviewError
from tgcview.events.vm import MemoryCategory

_SIZE = r"(\d{1,20})([KMG]?)B?"
_CATEGORY = re.compile(rf"^- +(\w[^(\n]*)\(reserved=\w+, committed={_SIZE}", re.MULTILINE)
_PARTS = {
    "malloc": re.compile(rf"\(malloc={_SIZE}[^#)\n]*(?:#(\d{{1,20}}))?"),
    "arenas": re.compile(rf"\(arena={_SIZE}(?: #(\d{{1,20}}))?"),
    "mapped": re.compile(rf"\(mmap: reserved=\w+, committed={_SIZE}()"),
    "stacks": re.compile(rf"\(stack: reserved=\w+, committed={_SIZE}()"),
}
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
OTHER = "Other (direct buffers)"


def read_summary(text: str) -> MemoryCategory:
    """Sizes are of committed memory: HotSpot reserves gigabytes that it never uses."""
    if "not enabled" in text[:200]:
        raise TgcviewError(
            "Native memory tracking is off, and cannot be turned on in a running JVM."
            " Restart it with -XX:NativeMemoryTracking=summary."
        )
    headings = list(_CATEGORY.finditer(text))
    if not headings:
        said = text.strip().partition("\n")[0][:200] or "nothing"
        raise TgcviewError(f"The JVM gave no summary of its native memory. It said: {said}")
    ends = [*(heading.start() for heading in headings[1:]), len(text)]
    categories = tuple(
        _category(heading, text[heading.end() : end]) for heading, end in zip(headings, ends, strict=True)
    )
    return total_of(categories)


def category_name(name: str) -> str:
    return OTHER if name == "Other" else name


def total_of(categories: Sequence[MemoryCategory]) -> MemoryCategory:
    return MemoryCategory(
        "JVM, committed",
        sum(category.bytes_deep for category in categories),
        0,
        sum(category.allocations_deep for category in categories),
        tuple(categories),
    )


def _category(heading: re.Match[str], body: str) -> MemoryCategory:
    name, committed = heading[1].strip(), int(heading[2]) * _UNITS[heading[3]]
    parts = []
    for part, pattern in _PARTS.items():
        if found := pattern.search(body):
            size = int(found[1]) * _UNITS[found[2]]
            parts.append(MemoryCategory(f"{name}: {part}", size, size, int(found[3] or 0)))
    allocations = sum(part.allocations_deep for part in parts)
    children = tuple(parts) if len(parts) > 1 else ()
    # Each figure is rounded to the scale, so the parts can come to more than the whole.
    own = max(0, committed - sum(child.bytes_deep for child in children))
    return MemoryCategory(category_name(name), committed, own, allocations, children)
