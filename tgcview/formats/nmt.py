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
TOTAL = re.compile(rf"Total: +reserved=\d[^,\n]{{0,60}}, committed={_SIZE}")
_CHANGED = re.compile(r"(?<=[=#])(\d{1,20})([KMG]?B?) +([+-]\d{1,20})\2", re.ASCII)
"""A figure in a diff, and its change since the baseline."""
_DETAIL = re.compile(r"Virtual memory map:|Details:|\[0x[0-9a-f]+[] ]|\((?:malloc|mmap|reserved)[=:]")
_PREAMBLE = ("Native Memory Tracking:", "(Omitting ")
_MAX_LINES, _MAX_LINE, _MAX_PROBLEMS = 2000, 300, 20
_MOST_CATEGORIES = 40
"""Each is rounded to the scale, and those under it are left out."""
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


class SummaryReader:
    """Finds summaries among other lines. The first diff also gives its baseline. Detail is passed over."""

    def __init__(self) -> None:
        self.found: list[MemoryCategory] = []
        self.problems: list[tuple[int, str]] = []
        self._lines: list[str] = []
        self._number = 0
        self._in_detail = self._has_one = False

    def read_line(self, number: int, line: str) -> bool:
        text = line.strip()[:_MAX_LINE]
        if text.startswith("Total: ") and TOTAL.match(text):
            self.finish()
            self._lines, self._number = [text], number
            return True
        if self._lines and (not text or text.startswith(("-", "(", ":", "malloc", "mmap:"))):
            self._lines += [text][: _MAX_LINES - len(self._lines)]
            return True
        if self._lines:
            self.finish()
            self._in_detail = True
        self._in_detail = self._in_detail and (not text or bool(_DETAIL.match(text)))
        return self._in_detail or text.startswith(_PREAMBLE)

    def take(self) -> list[MemoryCategory]:
        found, self.found = self.found, []
        return found

    def finish(self) -> None:
        text, self._lines = "\n".join(self._lines), []
        if not (total := TOTAL.match(text)):
            return
        now = _CHANGED.sub(r"\1\2", text)
        summary = read_summary(now) if _CATEGORY.search(now) else total_of(())
        scale = _UNITS[total[2]]
        if (
            summary.bytes_deep < 0.99 * int(total[1]) * scale - _MOST_CATEGORIES * scale
            or not summary.children
        ):
            problem = self._number, "the summary of native memory lacks categories, as if cut short"
            self.problems += [problem][: _MAX_PROBLEMS - len(self.problems)]
            # After a whole one, the missing categories would seem to have shrunk.
            if self._has_one or not summary.children:
                return
        if now != text and not self._has_one:
            before = _CHANGED.sub(lambda size: f"{max(0, int(size[1]) - int(size[3]))}{size[2]}", text)
            self.found += [read_summary(before)] if _CATEGORY.search(before) else []
        self.found.append(summary)
        self._has_one = True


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
