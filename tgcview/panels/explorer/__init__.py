"""The heap explorer: the latest walk of the heap, or the latest class histogram."""

import math

from tgcview.analysis.snapshot import Snapshot
from tgcview.events.commands import Can
from tgcview.events.survey import HeapSurvey, WalkRefused
from tgcview.panels.explorer import classes, heap_map, roots
from tgcview.panels.pane import Pane
from tgcview.widgets.blocks import Block, Content, Note, Verbatim, nothing
from tgcview.widgets.line import text_of

_WIDTH, _MAP_ROWS = 88, 16
_CLASSES, _GROWING = 25, 10


def refusal(snapshot: Snapshot) -> str | None:
    """Why the latest walk was not made."""
    walked_s = max((survey.time_s for survey in snapshot.readings_of(HeapSurvey)), default=-math.inf)
    refused = snapshot.readings_of(WalkRefused)
    return f"Not walked: {refused[-1].reason}." if refused and refused[-1].time_s > walked_s else None


def absence(snapshot: Snapshot) -> Content:
    if words := refusal(snapshot):
        return nothing(words, "Dead objects count too: press g to collect them, or give a smaller -Xmx.")
    if Can.WALK_HEAP in snapshot.status.commands.can:
        if snapshot.status.state == "running":
            return nothing("Walking the heap…")
        return nothing("The VM stopped before its heap was walked.")
    if snapshot.status.traits.attached:
        return nothing(
            "No class histogram yet.",
            "Press H to take one. It pauses the JVM, so you are asked first. A second one, a minute or more later,"
            " shows which classes grow.",
        )
    return nothing(
        "This input does not say what is in the heap.",
        "Watch the live JVM with `tgcview PID` and press H for a class histogram. The map and the paths from roots"
        " need the simulated VM: try `tgcview sim:leak`.",
    )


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
        for name in dict.fromkeys(row.name for row in [*sizes.rows[:1], *growing[:1]]):
            blocks.append(
                Verbatim(f"What keeps {name} alive", text_of(roots.draw_paths(survey, name, _WIDTH)))
            )
        blocks += [
            roots.holdings(survey),
            roots.roots_table(survey.roots, "Roots"),
            Verbatim("Map", text_of([*lines, [], heap_map.legend(scale, _WIDTH)])),
            heap_map.regions_table(survey.regions),
        ]
    return Content(blocks)


PANE = Pane(
    "heap-contents",
    "Heap contents",
    build,
    "What the heap holds, by class. Growth counts from the first histogram, and Last change from the one before the"
    " latest; a class that grows every time is the likely leak. The simulated VM is walked again and again, and"
    " growth covers about the last 30 walks. There a path leads from the root"
    " that holds most of a class to one of its objects, and the map shows the heap in address order. Dead objects"
    " wait for a collection. A hole is a free stretch: many small ones are fragmentation, which a compaction clears."
    " Dark matter is a gap that cannot be allocated.",
)
