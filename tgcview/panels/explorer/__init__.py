"""The heap explorer: the latest heap dump, walk of the heap or class histogram."""

import math

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.commands import Can
from tgcview.events.survey import HeapSurvey, WalkRefused
from tgcview.panels.explorer import classes, heap_map, roots
from tgcview.panels.pane import Pane
from tgcview.widgets.blocks import Block, Content, Note, Verbatim, nothing
from tgcview.widgets.line import Piece, safe, text_of

_WIDTH, _MAP_ROWS = 88, 16
_CLASSES, _GROWING = 25, 10


def refusal(snapshot: Snapshot) -> str | None:
    """Why the latest walk was not made."""
    walked_s = max((survey.time_s for survey in snapshot.readings_of(HeapSurvey)), default=-math.inf)
    refused = snapshot.readings_of(WalkRefused)
    return f"Not walked: {refused[-1].reason}." if refused and refused[-1].time_s > walked_s else None


def absence(snapshot: Snapshot) -> Content:
    if snapshot.status.error and not snapshot.runs:
        return nothing(snapshot.status.error)
    if snapshot.status.progress is not None:
        return nothing(
            f"Reading {snapshot.status.name}…", "What holds the heap shows here once a dump is read."
        )
    if words := refusal(snapshot):
        return nothing(words, "Dead objects count too: press g to collect them, or give a smaller -Xmx.")
    if Can.WALK_HEAP in snapshot.status.commands.can:
        if snapshot.status.state == "running":
            return nothing("Walking the heap…")
        return nothing("The VM stopped before its heap was walked.")
    if snapshot.status.traits.attached:
        return nothing(
            "No heap dump or class histogram yet.",
            "Press W for a dump, which shows what holds the heap. Press H for a histogram, which costs less and has"
            " only the classes. Both pause the JVM, so you are asked first. A second one, a minute or more later,"
            " shows what grows.",
        )
    return nothing(
        "This input does not say what is in the heap.",
        "Open a heap dump (HPROF or PHD), or two to see what grew. Or watch the live JVM with `tgcview PID`, and press"
        " d to diagnose it.",
    )


def explanation(snapshot: Snapshot, sizes: classes.ClassSizes) -> str:
    """For a class histogram, which has no tabs to say where it came from."""
    if sizes.dumped or snapshot.readings_of(HeapSurvey):
        return ""
    text = f"Taken at {snapshot.clock.time(sizes.latest.time_s)}."
    if sizes.first:
        text += f" Growth is since {snapshot.clock.time(sizes.first.time_s)}."
    elif snapshot.status.commands.probe("histogram"):
        text += " Press H again in a minute or more to see which classes grow."
    if not sizes.latest.live_only:
        text += " It counts garbage too, so a rise may be gone after the next collection."
    return text


def origin(snapshot: Snapshot) -> Piece:
    """Which heap is in view."""
    if not (surveys := snapshot.readings_of(HeapSurvey)):
        names = (f"{heap.name}, {units.plural(heap.objects, 'object')} " for heap in snapshot.heaps[-1:])
        return safe(next(names, "")), "muted"
    walked_s = surveys[-1].time_s
    age_s = snapshot.extent[1] - walked_s if snapshot.extent else 0
    stale = snapshot.status.state != "running" and age_s >= 1
    note = f"walked at {snapshot.clock.time(walked_s)}{f', {units.span(age_s)} before the end' * stale} "
    return (f"too many objects now; {note}", "warning") if refusal(snapshot) else (note, "muted")


def build(snapshot: Snapshot) -> Content:
    sizes = classes.class_sizes(snapshot)
    if sizes is None:
        return absence(snapshot)
    blocks: list[Block] = [
        Note(f"At {snapshot.clock.time(sizes.latest.time_s)}: {classes.caption(sizes)}.", "text"),
        classes.table("The largest classes", sizes.rows[:_CLASSES]),
    ]
    growing = [row for row in classes.by_growth(sizes.rows)[:_GROWING] if (row.growth_bytes or 0) > 0]
    if growing and len(sizes.rows) > _CLASSES:
        blocks.append(classes.table("The classes that grew most", growing))
    for survey in snapshot.readings_of(HeapSurvey)[-1:]:
        lines, scale = heap_map.draw_maps(survey.maps, _WIDTH, _MAP_ROWS)
        blocks += [
            *[roots.holdings(survey)] * (not snapshot.heaps),
            roots.roots_table(survey.roots, "Roots"),
            Verbatim("Map", text_of([*lines, [], heap_map.legend(scale, _WIDTH)])),
            heap_map.regions_table(survey.regions),
        ]
    return Content(blocks)


PANE = Pane(
    "heap-contents",
    "Heap contents",
    build,
    "What the heap holds, by class. Size is that of the objects themselves, and Retained adds what only they hold,"
    " so the classes' retained sizes overlap. Growth counts from the first dump, walk or histogram, and Last change"
    " from the histogram before the latest. The simulated VM's map shows the heap in address order. Dead objects"
    " wait for a collection. A hole is a free stretch: many small ones are fragmentation, which a compaction clears."
    " Dark matter is a gap that cannot be allocated.",
)
