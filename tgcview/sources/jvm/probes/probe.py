"""What a row of the table of probes holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from tgcview.events.base import Event
from tgcview.events.commands import Level, Use

# The dashboard reads the table for its keys as it starts, so the code that attaches is not imported here.
if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher
    from tgcview.sources.jvm.openj9.watch import OpenJ9Watcher

W = TypeVar("W")
HEAP_WALK_S = 60.0
"""How long HotSpot may take to answer a command that walks its heap."""


@dataclass(frozen=True)
class Method(Generic[W]):
    """How one family of JVM is probed, through its Watcher."""

    title: str
    cost: str
    run: Callable[[W], Sequence[Event]]
    undo: Callable[[W], None] | None = None
    """Called when the watching ends, if `run` was ever begun."""
    offered: Callable[[W], bool] = lambda _: True
    useful: Callable[[W], bool] = lambda _: True
    """False where it would add nothing to a diagnosis, which then leaves it out without a word."""
    obstacle: Callable[[W], str | None] = lambda _: None
    """Why it is not possible or not safe now. A diagnosis then says so, and does not ask for consent."""
    estimate: Callable[[W], str] | None = None
    """The cost for this JVM as it is now. It takes the place of `cost` when consent is asked for."""
    run_for: Callable[[W, float], Sequence[Event]] | None = None
    """For a probe that stays on: switches it on for so many seconds or, with 0, off."""
    is_on: Callable[[W], bool] = lambda _: False
    """If so, `run` switches it off."""
    adds: Callable[[W], str | None] = lambda _: None
    """What it adds for this JVM, where that is not what its row says."""
    by_key: str = ""
    """Added to the cost when its key is pressed, as it does not hold for a diagnosis."""


@dataclass(frozen=True)
class Probe:
    name: str
    key: str
    level: Level
    description: str
    """For the help and the command palette."""
    hotspot: "Method[HotSpotWatcher] | None" = None
    openj9: "Method[OpenJ9Watcher] | None" = None
    pane: str | None = None
    """The name of the pane that shows the answer."""
    use: Use | None = None
    """How `diagnose` takes it. Without this, it is only taken by its key."""
