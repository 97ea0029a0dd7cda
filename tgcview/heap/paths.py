"""The groups of a heap's summary, and their paths in a programmer's words."""

from collections import defaultdict
from itertools import pairwise

from tgcview.events.heap_contents import TOP, HeapContents, ObjectGroup
from tgcview.heap import kinds

MAX_STEPS = 7
FAN_OUT = 4
"""A group with this many times its parent's objects is what the parent collects."""
OMITTED = "…"
_JDK = ("java.", "javax.", "jdk.", "sun.", "com.sun.", "com.ibm.", "openj9.")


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
        return chain[::-1]

    def path(self, number: int, content: int | None = None) -> tuple[str, ...]:
        """Such as Audit.ENTRIES, ConcurrentHashMap, 1.2 M × Entry."""
        chain = self.chain(number if content is None else content)
        steps: list[str] = []
        for group, following in zip(chain, [*chain[1:], None], strict=True):
            steps += filter(None, [reference(group, first=not steps)])
            # A field's name has its class, so one object needs no step of its own.
            if group.objects > 1 or not (following and following.field):
                steps.append(counted(group))
        return tuple(steps) if len(steps) <= MAX_STEPS else (steps[0], OMITTED, *steps[2 - MAX_STEPS :])

    def name(self, number: int, content: int | None = None) -> str:
        """The last field of the application's on the path, or else its last class."""
        # Where each of many objects has a part of its own, the field that holds those objects is the one to blame.
        many = self.groups[number].objects
        if content is not None and many > FAN_OUT and self.groups[content].objects <= FAN_OUT * many:
            content = None
        chain = self.chain(number if content is None else content)
        for before, group in reversed(list(pairwise(chain))):
            if is_own(before.class_name):
                return group.field or simple(before.class_name)
        if not chain[0].field.startswith(("a ", "the ")):
            return chain[0].field.removesuffix(" (static)")
        return simple(chain[-1].class_name)


def reference(group: ObjectGroup, *, first: bool) -> str:
    if not first or not group.thread:
        return group.field
    others = " and others" * (group.objects > 1)
    if group.field == "a thread":
        return f"thread “{group.thread}”{others}"
    return f"{group.field} of thread “{group.thread}”{others}"


def counted(group: ObjectGroup) -> str:
    count, name = group.objects, simple(group.class_name)
    return name if count == 1 else f"{count / 1e6:.1f} M × {name}" if count >= 1e6 else f"{count:,} × {name}"


def simple(class_name: str) -> str:
    return class_name.rpartition(".")[2].removesuffix("$SuppliedThreadLocal")


def is_own(class_name: str) -> bool:
    return not class_name.startswith(_JDK) and kinds.kind_of(class_name) == kinds.PLAIN
