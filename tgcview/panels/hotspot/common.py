"""What HotSpot's panes share."""

from collections.abc import Callable

from tgcview.analysis.advice.log_options import before_java_9, log_option
from tgcview.analysis.snapshot import Snapshot
from tgcview.panels.hotspot.counted import from_counters
from tgcview.panels.pane import Pane
from tgcview.widgets.blocks import Content


def remedy(snapshot: Snapshot, key: str, selection: str, gives: str) -> str:
    if snapshot.status.traits.attached and snapshot.enabled is not None:
        return f"Key {key} switches the JVM's logging of {gives}."
    if snapshot.vm and snapshot.vm.flight_recorded:
        return f"Open a GC log with {log_option(snapshot.vm, selection)} beside this recording for {gives}."
    if option := before_java_9(snapshot.vm, selection):
        return f"Start the JVM with {'-Xloggc:gc.log ' if snapshot.status.traits.attached else ''}{option} for {gives}."
    return f"Add {selection} to -Xlog for {gives}."


def pane(name: str, title: str, key: str, build: Callable[[Snapshot], Content], help: str) -> Pane:
    """A pane that falls back on a live JVM's counters when the log has nothing for it."""

    def either(snapshot: Snapshot) -> Content:
        logged, has_log = build(snapshot), snapshot.totals.pauses.recent or snapshot.totals.cycles.recent
        if logged.empty or not has_log:
            counted = from_counters(name, snapshot)
            if counted and not (counted.empty and has_log):
                return counted
        return logged

    return Pane(name, title, either, help, key)
