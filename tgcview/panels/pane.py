"""What every pane has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tgcview import units
from tgcview.analysis import history as slices
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.options import OPTIONS
from tgcview.widgets.blocks import Columns, Content, Figure, Figures, Note, Role, nothing

_SEE_WHY = "Press i to see why, if this lasts."
_FROM_A_LOG = {
    "allocation": "allocation rates",
    "scavenger": "promotion and ages",
    "compaction": "compacting collections",
    "free-list": "the old generation's use",
    "exclusive-access": "the time to stop threads",
}
"""What each pane gets from any GC log."""


@dataclass(frozen=True)
class Pane:
    name: str
    title: str
    build: Callable[[Snapshot], Content]
    help: str
    key: str | None = None
    """It switches the pane's trace options, or opens a pane that has none."""
    options: tuple[str, ...] = ()
    """The trace options behind it."""
    hotspot: "Pane | None" = None
    """The pane that replaces it when the VM is HotSpot."""
    simulated: "Pane | None" = None
    """The pane that replaces it for the simulated VM."""
    probe: str | None = None
    """The probe that it offers to repeat while it is open."""
    extend: Callable[[Snapshot, Content], Content] = lambda _, content: content
    """Adds what is the same for every family of VM."""

    def of(self, snapshot: Snapshot) -> "Pane":
        if self.simulated and snapshot.simulated:
            return self.simulated
        return self.hotspot if self.hotspot and snapshot.hotspot else self

    @property
    def heading(self) -> str:
        return f"{self.key} {self.title}" if self.key else self.title

    def is_off(self, snapshot: Snapshot) -> bool:
        """A real JVM's counters and verbose GC fill a pane whatever its trace options are."""
        if not self.options or snapshot.enabled is None or not snapshot.simulated:
            return False
        return snapshot.enabled.isdisjoint(self.options)

    def content(self, snapshot: Snapshot) -> Content:
        policy = snapshot.policy
        for name in () if self.key else self.options:
            if policy and policy not in OPTIONS[name].policies and name not in snapshot.totals.traces.recent:
                return nothing(
                    f"{flag(name)} does not apply to the {policy} policy.",
                    f"It prints under {', '.join(OPTIONS[name].policies)}." if OPTIONS[name].policies else "",
                )
        if self.is_off(snapshot):
            return nothing(
                "off", f"Key {self.key} turns it on" if self.key else "Space turns it on, in the list under t"
            )
        content = self.extend(snapshot, self.of(snapshot).build(snapshot))
        gives = _FROM_A_LOG.get(self.name)
        if content.empty and gives and (blind := _without_collections(snapshot, gives)):
            return blind
        if self.options and snapshot.totals_are_partial and not content.empty:
            note = Note(
                f"From the last {units.span(snapshot.totals_s)} of the window. Zoom in to see earlier detail."
            )
            return replace(content, overview=[note, *content.overview])
        return content


def _without_collections(snapshot: Snapshot, gives: str) -> Content | None:
    """For a source that would not show a collection if there was one, such as a thread dump."""
    if not snapshot.runs or snapshot.summary.pause_count is not None or snapshot.trace_counts:
        return None
    if snapshot.totals.cycles.ended or snapshot.totals.safepoints.stopped_ms_by_operation:
        return None
    option = "-Xlog:gc*,safepoint" if snapshot.hotspot else "-Xverbosegclog"
    if snapshot.status.commands.probe("agent"):
        return nothing(f"Press A, or start with {option}, for {gives}.", brief=f"Press A for {gives}.")
    if snapshot.vm and snapshot.vm.flight_recorded:
        return nothing(f"Record with settings=default or profile for {gives}.")
    if not snapshot.status.traits.attached:
        return nothing(f"Give a log from {option} for {gives}.", brief=f"Give a GC log for {gives}.")
    if snapshot.status.is_live and not snapshot.status.commands.probes:
        return nothing(f"It needs a GC log for {gives}. {_SEE_WHY}", brief=f"It needs a GC log for {gives}.")
    return None if snapshot.hotspot else nothing(f"Start the JVM with {option} for {gives}.")


def way_to_collections(snapshot: Snapshot) -> str:
    """For a live JVM that has shown none."""
    commands = snapshot.status.commands
    if commands.probe("agent"):
        return "Press A to load the agent, or start with -Xverbosegclog."
    if commands.probe("gc-log"):
        return "Any of the keys 1-6 makes the JVM log each pause."
    return _SEE_WHY


def flag(*options: str) -> str:
    return f"-Xtgc:{','.join(options)}"


def remedy(snapshot: Snapshot, *options: str, gives: str = "") -> str:
    """Tells the user how to get an option's data."""
    policy = snapshot.policy
    options = tuple(name for name in options if policy is None or policy in OPTIONS[name].policies)
    if not options:
        return f"Under the {policy} policy, -Xtgc has nothing to add here."
    if options == ("sizeClasses",) and not snapshot.simulated:
        return "Only the simulated VM has it: a real JVM does not start with it."
    known = snapshot.enabled is not None and (snapshot.simulated or snapshot.enabled.intersection(options))
    if known or snapshot.status.traits.modelled:
        return "It fills as collections happen."
    given = [argument for argument in (snapshot.vm.arguments if snapshot.vm else ()) if "-Xtgc" in argument]
    if any(name.lower() in argument.lower() for argument in given for name in options):
        if snapshot.status.traits.attached:
            return f"The JVM runs with {flag(options[0])}. It fills as that prints, if it prints to a file."
        return f"The JVM ran with {flag(options[0])}: open its trace file too{gives and f', for {gives}'}."
    way = flag(*options)
    # `tgcview run` refuses --trace if the command has an -Xtgc. The one that it adds names a folder of its own.
    if snapshot.status.traits.attached and all("/tgcview-run-" in argument for argument in given):
        way = f"tgcview run --trace {','.join(options)}"
    return f"Start the JVM with {way}{gives and f' for {gives}'}."


def figures(*items: tuple[str, str] | tuple[str, str, Role]) -> Figures:
    """Leaves out the figures that the source lacks."""
    return Figures([Figure(*item) for item in items if item[1] != units.ABSENT])


def history(
    title: str,
    values: Sequence[float | None],
    write: Callable[[float], str],
    role: Role = "first",
    top: float | None = None,
) -> Columns:
    """A column chart. It is empty, and so not drawn, until there are two values."""
    known = [value for value in values if value is not None]
    if len(known) < 2:
        return Columns(title, (), "")
    return Columns(title, values, f"peak {write(max(known))}", role=role, top=top)


def promotion_history(snapshot: Snapshot) -> Columns:
    known = snapshot.window if snapshot.totals.young.tenured_bytes is not None else None
    rates = slices.rates(snapshot.points.steps, known, lambda step: step.tenured_bytes) if known else []
    return history("Promotion", rates, units.rate, "second")


def stop_history(snapshot: Snapshot, title: str) -> Columns:
    steps, window = snapshot.points.steps, snapshot.window
    worst = slices.peaks(steps, window, lambda step: step.longest_stop_ms) if window else []
    return history(title, worst, units.millis, "second")


def free_history(snapshot: Snapshot, total_bytes: int) -> Columns:
    steps, window = snapshot.points.steps, snapshot.window
    frees = slices.peaks(steps, window, lambda step: step.least_free_bytes, level=True) if window else []
    known = [free for free in frees if free is not None]
    low = f"low {units.size(min(known, default=0))}"
    return Columns("Free over time", frees if known else (), low, top=max([*known, total_bytes]))


def survivors_by_age(tables: Sequence[Sequence[int]], first_age: int) -> Columns:
    """The mean of several age tables."""
    means = [0.0] * max(15, *map(len, tables))
    for table in tables:
        for number, size in enumerate(table):
            means[number] += size / len(tables)
    labels = [str(first_age + number) for number in range(len(means))]
    return Columns("Survivors by age", means, f"peak {units.size(max(means))}", labels, "second")


def means_over(snapshot: Snapshot) -> str:
    return f"rates averaged over {units.span(snapshot.totals_s)}" if snapshot.totals_s else ""
