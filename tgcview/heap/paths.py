"""The groups of a heap's summary, and their paths in a programmer's words."""

import re
from collections import defaultdict
from itertools import pairwise

from msgspec.structs import replace

from tgcview.events.heap_contents import TOP, HeapContents, ObjectGroup
from tgcview.heap import kinds

MAX_STEPS = 7
FAN_OUT = 4
"""A group with this many times its parent's objects is what the parent collects."""
OMITTED = "…"
_THREAD = "a thread"
"""As in graph.py, which is slow to import."""
_SLOT_BYTES = 4
_ANONYMOUS = re.compile(r"\$\d+$")


class Tree:
    def __init__(self, contents: HeapContents) -> None:
        groups = contents.groups
        # A damaged recording may point anywhere.
        sound = all(TOP <= each.parent < n and TOP <= each.via < n for n, each in enumerate(groups))
        self.contents, self.groups = contents, groups if sound else ()
        self.children: defaultdict[int, list[int]] = defaultdict(list)
        """The largest first."""
        for number in sorted(range(len(self.groups)), key=lambda n: -groups[n].retained_bytes):
            self.children[groups[number].parent].append(number)

    def chain(self, number: int) -> list[ObjectGroup]:
        """From a root to this group."""
        chain = []
        while number != TOP:
            chain.append(self.groups[number])
            number = chain[-1].via
        chain.reverse()
        if chain[0].field == _THREAD:
            # Threads of one class are one group, and the first of them may not be on this path.
            chain[0] = replace(chain[0], thread=next((g.thread for g in chain[::-1] if g.thread), None))
        return chain

    def path(self, number: int, content: int | None = None) -> tuple[str, ...]:
        """Such as Audit.ENTRIES, ConcurrentHashMap, 1.2 M × Entry."""
        chain = self.chain(number if content is None else content)
        steps: list[str] = []
        if chain[0].field == _THREAD:
            # One object is reached through one thread.
            single = next((n for n, group in enumerate(chain) if group.objects == 1), 0)
            chain[:single] = [replace(group, objects=1) for group in chain[:single]]
        for before, group, following in zip([None, *chain], chain, [*chain[1:], None], strict=False):
            # The field by which each of many wrappers holds its item says nothing.
            if not (before and before.objects > 1 and not is_named(before.class_name)):
                steps += filter(None, [reference(group, first=not before)])
            # A field's name has its class, so one object needs no step of its own.
            if group.objects > 1 or not (following and following.field):
                steps.append(counted(group))
        return tuple(steps) if len(steps) <= MAX_STEPS else (steps[0], OMITTED, *steps[2 - MAX_STEPS :])

    def name(self, number: int, content: int | None = None) -> str:
        """The last field of the application's on the path, or else its last class."""
        chain = self.chain(number if content is None else content)
        for before, group in reversed(list(pairwise(chain))):
            if not is_named(before.class_name):
                continue
            if group.field:
                return group.field
            # A subclass of a collection or of ThreadLocal is known by what holds it.
            if not (_ANONYMOUS.search(before.class_name) or _has_items(before, group)):
                return simple(before.class_name)
        if not chain[0].field.startswith(("a ", "the ")):
            return chain[0].field.removesuffix(" (static)")
        return simple(chain[-1].class_name)


def _has_items(before: ObjectGroup, group: ObjectGroup) -> bool:
    """Either `before` includes a slot for each object of `group`, or `group` is the table of a JDK's map."""
    has_slots = FAN_OUT * before.objects < group.objects <= before.own_bytes / _SLOT_BYTES
    is_table = "$" in group.class_name and group.class_name.startswith("java.util.")
    return has_slots or (is_table and group.class_name.endswith("[]"))


def reference(group: ObjectGroup, *, first: bool) -> str:
    if not first or not group.thread:
        return group.field
    others = " and others" * (group.objects > 1)
    if group.field == _THREAD:
        return f"thread “{group.thread}”{others}"
    return f"{group.field} of thread “{group.thread}”{others}"


def counted(group: ObjectGroup) -> str:
    count, name = group.objects, simple(group.class_name)
    return name if count == 1 else f"{count / 1e6:.1f} M × {name}" if count >= 1e6 else f"{count:,} × {name}"


def simple(class_name: str) -> str:
    return class_name.rpartition(".")[2].removesuffix("$SuppliedThreadLocal")


def is_own(class_name: str) -> bool:
    return not class_name.startswith(kinds.JDK) and kinds.kind_of(class_name) == kinds.PLAIN


def is_named(class_name: str) -> bool:
    """It is the application's, and its source has this name."""
    return is_own(class_name) and "$$Lambda" not in class_name
