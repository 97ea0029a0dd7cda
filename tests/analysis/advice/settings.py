"""What a JVM makes of its options. Written from the VMs' source and behaviour, and not from tgcview's advice."""

import re
from dataclasses import dataclass, field

MIB, GIB = 1 << 20, 1 << 30


@dataclass(frozen=True)
class Machine:
    family: str
    release: int
    cpus: int
    memory_bytes: int


@dataclass
class Settings:
    """Two sets of options with equal Settings make the same JVM."""

    collector: str
    heap: int
    initial: int
    young: tuple[int | None, int | None]
    """The least and the most, where an option gives them."""
    threads: int
    concurrent_threads: int | None = None
    others: dict[str, object] = field(default_factory=dict)
    """The rest of what matters to this collector, with the defaults filled in."""
    warnings: set[str] = field(default_factory=set)
    """It starts, but not as it was asked to."""


class Refused(Exception):
    """The JVM does not start."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Refused(otherwise)


def size(text: str) -> int:
    found = re.fullmatch(r"(\d+)([kmg]?)", text.lower())
    if not found:
        raise Refused(f"{text} is no size")
    return int(found[1]) * {"": 1, "k": 1 << 10, "m": MIB, "g": GIB}[found[2]]
