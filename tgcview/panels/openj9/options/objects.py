"""Views of what the heap holds, by class: scavenger, terse, dump and rememberedSetDemographics."""

from collections.abc import Sequence

from tgcview import units
from tgcview.events.trace_heap import FreeGapsTrace, HeapWalkTrace, ObjectHistogramTrace
from tgcview.events.trace_regions import DemographicsTrace
from tgcview.panels.openj9.options.common import (
    class_label,
    class_name,
    columns,
    figures,
    ranking,
    short_size,
)
from tgcview.widgets.blocks import Block, Content, Note, Table


def _mean_age(by_age: Sequence[int]) -> str:
    total = sum(by_age)
    return f"{sum(age * count for age, count in enumerate(by_age)) / total:.1f}" if total else units.ABSENT


def _lower_bounds(whole: bool) -> list[Block]:
    return [] if whole else [Note("The list may have been cut short, so these figures are lower bounds.")]


def object_histogram(records: Sequence[ObjectHistogramTrace]) -> Content:
    """The classes of the objects that survived the last scavenge, and their ages. A class with many survivors
    is what scavenges spend their time copying. If its mean age is high too, it is on its way to tenure."""
    last = records[-1]
    total = sum(last.objects_by_age)
    classes = [(each.name, sum(each.objects_by_age), each.objects_by_age) for each in last.classes]
    rows = [
        (class_name(name), units.count(count), units.share(count, total), _mean_age(ages))
        for name, count, ages in classes
    ]
    return Content(
        [
            figures(
                ("objects in the nursery", units.count(total)),
                ("classes", units.count(last.class_count)),
                ("mean age", _mean_age(last.objects_by_age)),
            ),
            ranking(
                "Survivors of the last scavenge",
                ((class_label(name), count) for name, count, _ in classes),
                units.count,
            ),
        ],
        [
            columns("Objects by age", last.objects_by_age, units.count, range(len(last.objects_by_age))),
            Table("Most numerous classes", ("class", "objects", "share", "mean age"), rows),
        ],
    )


def heap_walk(records: Sequence[HeapWalkTrace]) -> Content:
    """Every object in the heap, summed by class. Before a collection, and in tenure after a scavenge, that
    includes dead objects. Look for a class that takes more than you expect after a global collection."""
    last = records[-1]
    rows = [
        (
            class_name(each.name),
            units.count(each.count),
            units.size(each.size_bytes),
            units.share(each.size_bytes, last.object_bytes),
        )
        for each in last.classes
    ]
    return Content(
        [
            figures(
                ("objects", units.count(last.objects)),
                ("in objects", units.size(last.object_bytes)),
                ("holes", units.count(last.holes)),
                ("in holes", units.size(last.hole_bytes)),
            ),
            *_lower_bounds(last.whole),
            ranking(
                f"Bytes by class {'after' if last.at_end else 'before'} collection {last.gc_count}",
                ((class_label(each.name), each.size_bytes) for each in last.classes),
                units.size,
            ),
        ],
        [Table("Largest classes", ("class", "objects", "size", "share"), rows)],
    )


def free_gaps(records: Sequence[FreeGapsTrace]) -> Content:
    """The gaps between live objects after a sweep, by size. Free bytes in small gaps cannot hold large
    objects. The detail names the classes whose objects stand between the gaps."""
    last = records[-1]
    used = [bucket for bucket, count in enumerate(last.counts) if count] or [0]
    buckets = range(used[0], used[-1] + 1)
    sizes = [
        (units.size(1 << each), units.count(last.counts[each]), units.size(last.sizes_bytes[each]))
        for each in buckets
    ]
    neighbours = [
        (class_name(each.name), units.count(each.count), units.size(each.size_bytes))
        for each in last.neighbours
    ]
    return Content(
        [
            figures(
                ("gaps", units.count(sum(last.counts))),
                ("free", units.size(sum(last.sizes_bytes))),
                ("largest", units.size(last.largest_bytes)),
                ("under 1 KiB", units.share(sum(last.sizes_bytes[:10]), sum(last.sizes_bytes))),
            ),
            *_lower_bounds(last.whole),
            columns(
                f"Free bytes by size of gap, in collection {last.gc_count}",
                [last.sizes_bytes[each] for each in buckets],
                units.size,
                (short_size(1 << each) for each in buckets),
            ),
        ],
        [
            Table("Gaps", ("from", "gaps", "free"), sizes),
            Table("Live objects that end the gaps", ("class", "gaps", "free"), neighbours),
        ],
    )


def demographics(records: Sequence[DemographicsTrace]) -> Content:
    """The ten classes with the most objects that refer to another region. These fill the remembered set,
    which partial collections must scan. One class with most of them is the structure to look at."""
    last = next((record for record in reversed(records) if record.classes), None)
    if last is None:
        return Content([Note("No object is in the remembered set yet.", "text")])
    rows = [
        (
            class_name(each.name),
            units.count(each.objects),
            f"{each.percent_of_remembered}%",
            f"{each.percent_of_class}%",
        )
        for each in last.classes
    ]
    return Content(
        [
            figures(
                ("increment", units.count(last.increment)),
                ("in these classes", units.plural(sum(each.objects for each in last.classes), "object")),
                ("top class's share", f"{last.classes[0].percent_of_remembered}%"),
            ),
            ranking(
                "Remembered objects by class",
                ((class_label(each.name), each.objects) for each in last.classes),
                units.count,
            ),
        ],
        [Table("Classes", ("class", "remembered", "of all remembered", "of the class"), rows)],
    )
