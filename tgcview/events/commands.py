"""What a source declares of itself: its traits, and the commands that it takes now."""

import enum
from typing import Literal, NamedTuple

Kind = Literal["simulated", "log", "jvm", "recording"]
"""As reports and recordings store it. Code goes by the traits, not by this."""
Level = Literal["light", "heavy", "lasting"]
"""A heavy probe walks the heap. A lasting one leaves something in the JVM until it exits."""

Moment = Literal["start", "middle", "end", "between"]
"""When a diagnosis takes a probe. "between" is as often in between as its cost allows."""


class Traits(NamedTuple):
    noun: str
    live: bool = False
    """Its VM runs while it is read."""
    attached: bool = False
    """It watches another process, which was started with its own options and cannot be read again."""
    sampled: bool = True
    """It has readings of the heap and the process between collections."""
    modelled: bool = False
    replayed: bool = False
    """Its notices are about an earlier watch."""
    end_label: str = "end of input"


TRAITS: dict[Kind, Traits] = {
    "simulated": Traits("The simulated VM", live=True, modelled=True, end_label="stopped"),
    "jvm": Traits("A live JVM", live=True, attached=True, end_label="exited"),
    "log": Traits("A GC log", sampled=False),
    "recording": Traits("This recording", replayed=True),
}


class Can(enum.Flag):
    """What a source does at once, because it costs no real JVM anything."""

    NOTHING = 0
    COLLECT = enum.auto()
    SET_SPEED = enum.auto()
    WALK_HEAP = enum.auto()
    PROFILE = enum.auto()


class Use(NamedTuple):
    """A probe's part in a diagnosis."""

    when: tuple[Moment, ...]
    adds: str
    """Ends the sentence "It would have added ...", for a report that lacks it."""
    explains: tuple[str, ...] = ()
    """The ids of the findings whose culprit it can name."""
    only_if_found: bool = False
    """It is taken only if one of those has been found by its moment."""
    lasts: bool = False
    """It is switched on at the start, and off at the end."""


class ProbeOffer(NamedTuple):
    """A request that costs a real JVM something, and so waits for the user's consent."""

    name: str
    key: str
    level: Level
    title: str
    cost: str
    use: Use | None = None
    """None if it would add nothing to a diagnosis of this VM."""
    obstacle: str | None = None
    """Why it is not possible or not safe now, with the remedy."""
    is_on: bool = False
    """Asking for it now switches it off, which costs nothing."""
    by_key: str = ""
    """Added to the cost when its key is pressed."""


class Answer(NamedTuple):
    """How a probe ended."""

    took_s: float
    error: str | None = None
    vm_s: float = 0
    """The part in which the VM worked on it. It was stopped for about half of this."""
    cpu_s: float = 0
    """The viewer's own, mostly for reading the answer."""


class Activity(NamedTuple):
    """How far a long probe has come."""

    text: str
    share: float | None = None
    """From 0 to 1, if that is known."""


class Commands(NamedTuple):
    can: Can = Can.NOTHING
    traceable: frozenset[str] = frozenset()
    """The trace options that can be switched."""
    probes: tuple[ProbeOffer, ...] = ()

    def probe(self, name: str) -> ProbeOffer | None:
        return next((offer for offer in self.probes if offer.name == name), None)
