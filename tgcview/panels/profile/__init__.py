"""The panes of sampled stacks. What draws them is imported only once there are samples."""

from dataclasses import replace
from functools import partial

from tgcview.analysis.snapshot import Snapshot
from tgcview.events.commands import Can
from tgcview.events.samples import SampleKind, Sampling
from tgcview.panels.pane import Pane
from tgcview.widgets.blocks import Content, nothing

WORDS: dict[SampleKind, str] = {"allocation": "allocation", "cpu": "CPU"}


def is_sampling(snapshot: Snapshot) -> bool:
    return snapshot.status.is_live and any(each.on for each in snapshot.readings_of(Sampling)[-1:])


def absence(snapshot: Snapshot, kind: SampleKind) -> Content:
    """Why there are no samples, and what would bring some."""
    status, none = snapshot.status, f"No {WORDS[kind]} samples"
    if snapshot.zoomed and kind in snapshot.sampled:
        return nothing(f"{none} in this window.", "Key 0 shows the whole run.")
    if is_sampling(snapshot) or (status.is_live and Can.PROFILE in status.commands.can):
        does = "allocates" if kind == "allocation" else "runs"
        return nothing(
            f"{none} yet.", f"Sampling is on. They come within seconds, if the application {does}."
        )
    if status.is_live and (offer := status.commands.probe("sample")):
        return nothing(f"{none} yet.", offer.obstacle or f"Key {offer.key} samples this JVM. {offer.cost}")
    if status.is_live:
        return nothing("This VM cannot be asked for samples.", "Press i for the reason.")
    return nothing(
        f"{none} in this input.",
        "A flight recording (.jfr) made with settings=profile has them. On a running JVM, tgcview diagnose"
        " takes them, as does the dashboard's key S.",
    )


def _build(kind: SampleKind, snapshot: Snapshot) -> Content:
    if not (profile := snapshot.profiles.get(kind)):
        return absence(snapshot, kind)
    from tgcview.panels.profile import sections

    return sections.content(snapshot, profile)


def with_top_sites(snapshot: Snapshot, content: Content) -> Content:
    """Adds to the allocation pane, or fills it."""
    if not (profile := snapshot.profiles.get("allocation")):
        return content
    from tgcview.panels.profile import sections

    if content.empty:
        return Content([sections.totals(profile), sections.top_sites(profile)], caption="from samples")
    # The simulated VM's pane is there to show its trace option, so the threads stay first.
    blocks, place = list(content.overview), 2 if snapshot.simulated else 1
    blocks.insert(place, sections.top_sites(profile))
    return replace(content, overview=blocks)


_FLAME = " In the flame graph, a method is as wide as its share, and what it calls is below it."
ALLOCATION = Pane(
    "profile",
    "Who allocates",
    partial(_build, "allocation"),
    "The VM samples allocations, and each sample stands for the bytes since the one before. They are put down to the"
    " application's innermost method, not to the JDK or a well-known library that it called. Every program has a"
    f" largest site: it matters where collections cost too much.{_FLAME}",
)
CPU = Pane(
    "hot-methods",
    "Hot methods",
    partial(_build, "cpu"),
    "Running threads are sampled at a fixed interval, so a share is of the time that they ran, not of a core. A sample"
    f" is put down to the application's innermost method, with the JDK and libraries that it called.{_FLAME}",
)
BY_KIND: dict[SampleKind, Pane] = {"allocation": ALLOCATION, "cpu": CPU}
