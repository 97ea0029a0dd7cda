"""Views of the balanced policy's regions."""

from collections import Counter
from collections.abc import Sequence

from tgcview import units
from tgcview.events.trace_regions import (
    SCORE_BOUNDS,
    AllocationContextTrace,
    CardListTrace,
    CollectionSetTrace,
    CompactScoresTrace,
    ProjectedStatsTrace,
    RegionReferencesTrace,
)
from tgcview.panels.openj9.options.common import columns, figures, warn_if
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Table


def allocation_contexts(records: Sequence[AllocationContextTrace]) -> Content:
    """The regions and application threads of each allocation context; there is one context for each NUMA
    node, and a common one. Regions on another node are slower to reach, and mean that a context ran out of
    its own."""
    last = records[-1]
    foreign = sum(each.foreign_regions for each in last.contexts)
    bars = [
        Bar(
            f"context {each.index}, node {each.numa_node}",
            each.regions - each.idle_regions,
            f"{each.regions - each.idle_regions:,} in use, {units.plural(each.threads, 'thread')}",
            whole=last.heap_regions or None,
        )
        for each in last.contexts
    ]
    history = [sum(each.regions - each.idle_regions for each in record.contexts) for record in records]
    rows = [
        [
            *map(units.count, (each.index, each.numa_node, each.threads, each.unmarked_regions)),
            *map(
                units.count,
                (each.marked_regions, each.idle_regions, each.local_regions, each.foreign_regions),
            ),
        ]
        for each in last.contexts
    ]
    headers = ("context", "node", "threads", "unmarked", "marked", "idle", "local", "foreign")
    return Content(
        [
            figures(
                ("regions in use", f"{history[-1]:,} of {last.heap_regions:,}"),
                ("contexts", units.count(len(last.contexts))),
                ("on another node", units.count(foreign), warn_if(foreign > 0)),
            ),
            Bars(f"Regions {'after' if last.at_end else 'before'} the last collection", bars),
            columns("Regions in use before and after each collection", history, units.count),
        ],
        [Table("Threads and regions of each context", headers, rows)],
    )


def collection_set(records: Sequence[CollectionSetTrace]) -> Content:
    """The regions of each age, and the share of their bytes that collecting them has freed. The collector
    adds older regions to a partial collection where that return is good. Many regions at the highest age are
    long-lived data."""
    last = records[-1]
    present = (group for group in last.groups if last.regions_by_age[group.age])
    best = max(present, key=lambda group: group.return_percent, default=None)
    overflowed = sum(group.overflowed_regions for group in last.groups)
    rows = [
        (
            str(each.context),
            str(each.age),
            units.percent(each.return_percent),
            *map(units.count, (each.regions_before, each.regions_after)),
            *(
                units.size(size if each.regions_before else None)
                for size in (each.bytes_before, each.bytes_after)
            ),
        )
        for each in last.groups
    ]
    headers = ("context", "age", "return", "regions", "after", "bytes", "after")
    return Content(
        [
            figures(
                ("regions in use", units.count(sum(last.regions_by_age))),
                (
                    "best return",
                    f"{units.percent(best.return_percent)} at age {best.age}" if best else units.ABSENT,
                ),
                ("overflowed", units.count(overflowed), warn_if(overflowed > 0)),
            ),
            columns("Regions by age", last.regions_by_age, units.count, range(len(last.regions_by_age))),
        ],
        [Table("Groups, and their part in the last collection set", headers, rows)],
    )


def projected_stats(records: Sequence[ProjectedStatsTrace]) -> Content:
    """The live bytes that the collector expects in the regions of each age, and how far off it was. A step
    down shows the age at which objects die. A large error means that lifetimes are changing faster than the
    collector can follow."""
    last = records[-1]
    live: Counter[int] = Counter()
    for group in last.groups:
        live[group.age] += group.live_bytes
    ages = range(max(live, default=0) + 1)

    def error(regions: float | None) -> str:
        return units.percent(None if regions is None else 100 * regions)

    rows = [
        (
            str(each.context),
            str(each.age),
            units.size(each.live_bytes),
            f"{each.survival_percent}%",
            error(each.error_regions),
        )
        for each in last.groups
    ]
    history = [sum(group.live_bytes for group in record.groups) for record in records]
    return Content(
        [
            figures(
                ("projected live", units.size(live.total())),
                ("error for each region", error(last.error_regions)),
            ),
            columns("Projected live bytes by region age", [live[age] for age in ages], units.size, ages),
        ],
        [
            columns("Projected live bytes after each collection", history, units.size),
            Table("Groups", ("context", "age", "live", "survival", "error"), rows),
        ],
    )


def compact_scores(records: Sequence[CompactScoresTrace]) -> Content:
    """The score that each region had before a compaction, and how many were chosen. A higher score promises
    more gain. Many chosen regions with low scores mean much moving for little space."""
    last = records[-1]
    scores = [
        (f"{low}–{high}", every, chosen)
        for low, high, every, chosen in zip(
            (0, *SCORE_BOUNDS), SCORE_BOUNDS, last.all_regions, last.chosen_regions, strict=False
        )
    ]
    most = max(last.all_regions) or None
    bars = [
        Bar(f"score {label}", every, f"{chosen:,} of {every:,} chosen" if every else "none", whole=most)
        for label, every, chosen in scores
    ]
    rows = [
        (str(each.gc_count), units.count(sum(each.all_regions)), units.count(sum(each.chosen_regions)))
        for each in reversed(records)
    ]
    return Content(
        [
            figures(
                ("regions", units.count(sum(last.all_regions))),
                ("chosen", units.count(sum(last.chosen_regions))),
                ("share", units.share(sum(last.chosen_regions), sum(last.all_regions))),
            ),
            Bars("Regions by score, before the last compaction", bars),
        ],
        [Table("Compactions", ("collection", "regions", "chosen"), rows)],
    )


def region_references(records: Sequence[RegionReferencesTrace]) -> Content:
    """How many references stay in their region, and how many leave it. Those that leave need cards in the
    remembered set, which every partial collection must scan. A rising count of cards makes those pauses
    longer."""
    last = records[-1]
    total = last.total
    slots = (
        ("same region", total.in_slots),
        ("same age group", total.out_slots),
        ("another group", total.beyond_slots),
    )
    whole = sum(count for _, count in slots)
    bars = [
        Bar(label, count, f"{count:,} ({units.share(count, whole)})", whole=whole or None)
        for label, count in slots
    ]
    rows = [
        (
            f"{region.address:#x}",
            *map(
                units.count,
                (region.group, each.objects, each.in_slots, each.out_slots, each.beyond_slots, each.cards),
            ),
        )
        for region, each in ((region, region.references) for region in last.regions)
    ]
    headers = ("region", "group", "objects", "inside", "same group", "other group", "cards")
    return Content(
        [
            figures(
                ("regions", units.count(last.region_count)),
                ("objects", units.count(total.objects)),
                ("cards", units.count(total.cards)),
            ),
            Bars("Where references point", bars),
            columns("Cards after each copy-forward", [record.total.cards for record in records], units.count),
        ],
        [Table("Regions that make the most cards", headers, rows)],
    )


def card_lists(records: Sequence[CardListTrace]) -> Content:
    """Regions by the number of cards that refer to them from elsewhere. A region whose list has overflowed
    cannot be collected until the next global mark. Look for overflowed regions, and for lists near their
    capacity."""
    last = records[-1]
    buckets = [
        (f"up to {bound:,}" if bound else "none", count)
        for bound, count in zip(last.bounds, last.regions, strict=True)
    ]
    bars = [Bar(label, count, units.plural(count, "region")) for label, count in buckets if count]
    if overflowed := last.overflowed_regions:
        bars.insert(0, Bar("overflowed", overflowed, units.plural(overflowed, "region"), "warning"))
    overview: list[Block] = [
        figures(
            ("cards", units.count(last.cards)),
            ("of capacity", units.percent(last.capacity_percent)),
            ("duplicates", units.percent(last.duplicate_percent)),
            ("overflowed", units.count(last.overflowed_regions), warn_if(bool(last.overflowed_regions))),
        )
    ]
    if bars:
        overview.append(Bars("Regions by the cards that refer to them", bars))
    rows = [
        (
            each.after or units.ABSENT,
            units.count(each.cards),
            units.percent(each.capacity_percent),
            units.count(each.overflowed_regions),
        )
        for each in reversed(records)
    ]
    return Content(
        overview, [Table("Reports, newest first", ("after", "cards", "of capacity", "overflowed"), rows)]
    )
