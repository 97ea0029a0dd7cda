"""Views of what drives collections: backtrace, excessivegc, concurrent and cardcleaning."""

from collections import Counter
from collections.abc import Sequence

from tgcview import units
from tgcview.events.trace_collector import (
    BackgroundMarkTrace,
    BacktraceTrace,
    CardCleaningTrace,
    ExcessiveGcTrace,
    ThreadCardsTrace,
)
from tgcview.panels.openj9.options.common import LABEL_WIDTH, columns, figures, latest, only, ranking, warn_if
from tgcview.widgets.blocks import Block, Content, Note, Table


def _thread_label(name: str) -> str:
    """Threads of a pool differ at the end of their names."""
    half = LABEL_WIDTH // 2
    return name or "(unnamed)" if len(name) <= LABEL_WIDTH else f"{name[: half - 1]}…{name[-half:]}"


def backtrace(records: Sequence[BacktraceTrace]) -> Content:
    """The threads that set off the latest collections. A thread appears about as often as it allocates,
    unless it calls System.gc() or asks for very large objects. Look for one that you would not expect."""
    threads = Counter(record.thread for record in records).most_common()
    rows = [(name, units.count(count), units.share(count, len(records))) for name, count in threads]
    return Content(
        [
            figures(("threads", units.count(len(threads))), ("last", _thread_label(records[-1].thread))),
            ranking(
                f"Threads that set off the {latest(len(records), 'collection')}",
                ((_thread_label(name), count) for name, count in threads),
                lambda count: f"{count:.0f} ({units.share(count, len(records))})",
            ),
        ],
        [Table("Threads", ("thread", "collections", "share"), rows)],
    )


def excessive_gc(records: Sequence[ExcessiveGcTrace]) -> Content:
    """The VM's own check on the share of time that it spends collecting. By default it raises an alarm when
    the average is over 95% on a full-size heap and a global collection frees 3% or less. Two alarms in a row
    end in an OutOfMemoryError."""
    last = records[-1]
    raised = [record for record in records if record.raised]
    overview: list[Block] = [
        figures(
            ("time in GC", units.percent(last.gc_percent)),
            ("average", units.percent(last.average_percent), warn_if((last.average_percent or 0) > 50)),
            ("alarms", units.count(len(raised)), "critical" if raised else "strong"),
        )
    ]
    if raised:
        alarm = raised[-1]
        freed, needed = units.percent(alarm.reclaimed_percent), units.percent(alarm.minimum_percent)
        text = f"Excessive GC: collection {alarm.gc_count} freed {freed} of the heap, and needed {needed}."
        overview.append(Note(text, "critical"))
    averages = [record.average_percent for record in records]
    overview.append(columns("Average share of time in GC, at each check", averages, units.percent))
    rows = [
        (
            str(each.gc_count),
            *map(units.millis, (each.gc_ms, each.application_ms)),
            *map(units.percent, (each.gc_percent, each.average_percent, each.reclaimed_percent)),
            "raised" if each.raised else "",
        )
        for each in reversed(records)
    ]
    headers = ("collection", "in GC", "outside", "share", "average", "freed", "alarm")
    return Content(
        overview, [Table("Checks, with times since the previous global collection", headers, rows)]
    )


def concurrent(records: Sequence[BackgroundMarkTrace]) -> Content:
    """How much the background threads marked while the application ran. What they leave is marked by
    application threads as they allocate. Little background work means that no CPU was free for it."""
    turns = [(record.after_gc, record.traced_bytes) for record in records if record.traced_bytes is not None]
    by_gc: Counter[int] = Counter()
    for after_gc, traced in turns:
        by_gc[after_gc] += traced
    taken = Counter(after_gc for after_gc, _ in turns)
    rows = [(str(gc), units.count(taken[gc]), units.size(traced)) for gc, traced in reversed(by_gc.items())]
    return Content(
        [
            figures(
                ("threads", units.count(len({record.thread_address for record in records}))),
                ("turns", units.count(len(turns))),
                ("with no work", units.count(sum(not traced for _, traced in turns))),
                ("traced", units.size(by_gc.total() if turns else None)),
            ),
            columns(
                "Traced in the background, by the collection before", [*by_gc.values()], units.size, by_gc
            )
            if turns
            else Note("A background thread has started marking, and has not reported yet."),
        ],
        [Table("Background marking", ("after collection", "turns", "traced"), rows)] if rows else [],
    )


def card_cleaning(records: Sequence[CardCleaningTrace | ThreadCardsTrace]) -> Content:
    """A card is 512 bytes of heap, and is dirtied when a reference in it changes during a concurrent mark.
    Cards that are not cleaned concurrently are left for the final pause. Many of those make that pause
    long."""
    last = records[-1]
    if isinstance(last, ThreadCardsTrace):
        threads = [(f"thread {each.thread}", each.duration_ms) for each in last.threads]
        by_thread = [
            (str(each.thread), units.millis(each.duration_ms), units.count(each.cards))
            for each in last.threads
        ]
        return Content(
            [
                figures(("cards cleaned", units.count(last.cards)), ("time", units.millis(last.total_ms))),
                ranking("Time spent cleaning cards in the last cycle", threads, units.millis),
            ],
            [Table("Threads", ("thread", "time", "cards"), by_thread)],
        )
    cycles = only(CardCleaningTrace, records)
    rows = [
        (
            str(each.gc_count),
            units.count(each.concurrent_cards),
            units.count(each.final_cards),
            units.size(each.threshold_bytes),
        )
        for each in reversed(cycles)
    ]
    return Content(
        [
            figures(
                ("cleaned concurrently", units.count(last.concurrent_cards)),
                ("in the pause", units.count(last.final_cards)),
                ("pause's share", units.share(last.final_cards, last.final_cards + last.concurrent_cards)),
            ),
            columns(
                "Cards left for the pause, in each cycle", [each.final_cards for each in cycles], units.count
            ),
        ],
        [Table("Cycles", ("collection", "concurrently", "in the pause", "starts at free"), rows)],
    )
