"""What HotSpot's panes share."""

from collections.abc import Callable

from tgcview.analysis.snapshot import Snapshot
from tgcview.panels.hotspot.counted import from_counters
from tgcview.panels.pane import Pane
from tgcview.widgets.blocks import Content

CONCURRENT = ("ZGC", "Shenandoah")


def policy_of(snapshot: Snapshot) -> str | None:
    return snapshot.vm.policy if snapshot.vm else None


def remedy(snapshot: Snapshot, key: str, selection: str, gives: str) -> str:
    if snapshot.status.traits.attached and snapshot.enabled is not None:
        return f"Key {key} switches the JVM's logging of {gives}."
    return f"Add {selection} to -Xlog for {gives}."


def pane(name: str, title: str, key: str, build: Callable[[Snapshot], Content], help: str) -> Pane:
    """Where the log has nothing for it, a live JVM's counters may."""

    def either(snapshot: Snapshot) -> Content:
        tally = snapshot.tally
        logged = build(snapshot)
        if logged.empty or not (tally.recent or tally.recent_cycles):
            counted = from_counters(name, snapshot)
            if counted and not (counted.empty and (tally.recent or tally.recent_cycles)):
                return counted
        return logged

    return Pane(name, title, either, help, key)
