"""Views of the GC threads: parallel, rootscantime, copyForward and writeOnceCompactTiming."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec.structs import astuple

from tgcview import units
from tgcview.events.trace_collector import ParallelTrace, RootScanTrace
from tgcview.events.trace_regions import COMPACT_STEPS, CompactTimingTrace, CopyForwardTrace
from tgcview.panels.openj9.options.common import columns, figures, latest, ranking, warn_if
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Note, Table

_ROOT_NAMES = {
    "scavengerememberedset": "remembered set, scanning",
    "rememberedset": "remembered set, pruning",
    "threads": "thread stacks",
    "permanentclasses": "permanent classes",
    "classloaders": "class loaders",
    "stringtable": "interned strings",
    "jniglobalrefs": "JNI global references",
    "jniweakglobalrefs": "JNI weak references",
    "weakrefs": "weak references",
    "softrefs": "soft references",
    "phantomrefs": "phantom references",
    "monitorrefs": "monitors",
    "monitorreferenceobjects": "monitors",
    "monitorlookupcaches": "monitor caches",
    "finalizableobjects": "finalizable objects",
    "unfinalizedobjects": "unfinalized objects",
    "continuationobjects": "continuations",
    "jvmtiobjecttagtables": "JVMTI tags",
}
_SCAN_SOURCES = ("dirty cards", "work packets", "overflow", "next in chain", "depth stack", "roots")


def parallel(records: Sequence[ParallelTrace]) -> Content:
    """How long each GC thread worked, and how long it waited for the others. Much stalling means that there
    are more GC threads than free CPUs, or that the heap holds a long chain that only one thread can follow.
    Try fewer threads with -Xgcthreads."""
    busy: defaultdict[int, float] = defaultdict(float)
    stalled: defaultdict[int, float] = defaultdict(float)
    for thread in (thread for record in records for thread in record.threads):
        if thread.busy_ms is not None and thread.stall_ms is not None:
            busy[thread.thread] += thread.busy_ms
            stalled[thread.thread] += thread.stall_ms
    total_busy, total_stalled = sum(busy.values()), sum(stalled.values())
    total = total_busy + total_stalled
    rows = [
        Bar(
            f"thread {thread}",
            busy[thread],
            f"{units.share(busy[thread], whole)} of {units.millis(whole)}",
            whole=whole,
        )
        for thread in sorted(busy, key=lambda thread: -stalled[thread])
        if (whole := busy[thread] + stalled[thread])
    ]
    overview: list[Block] = [
        figures(
            ("GC threads", units.count(max(len(record.threads) for record in records))),
            ("busy", units.millis(total_busy if busy else None)),
            ("stalled", units.millis(total_stalled if busy else None)),
            ("stalled share", units.share(total_stalled, total), warn_if(total_stalled > total_busy)),
        ),
        Bars(f"Busy share, most stalled first, {latest(len(records), 'phase')}", rows)
        if rows
        else Note("These phases were too short for the VM to time."),
    ]
    newest = {record.phase: record for record in records}
    table = [
        (
            phase,
            str(each.thread),
            units.millis(each.busy_ms),
            units.millis(each.stall_ms),
            units.count(each.units),
        )
        for phase, record in newest.items()
        for each in record.threads
    ]
    detail: list[Block] = [
        Table("The last of each phase", ("phase", "thread", "busy", "stalled", "work units"), table)
    ]
    if scavenge := newest.get("scavenge"):
        overview.append(
            figures(
                ("last scavenge waited for work", units.millis(scavenge.work_stall_ms)),
                ("to sync", units.millis(scavenge.sync_stall_ms)),
                ("at end", units.millis(scavenge.end_stall_ms)),
            )
        )
    return Content(overview, detail)


def _root_name(name: str) -> str:
    kind = name.removesuffix("complete")
    return _ROOT_NAMES.get(kind, kind) + ("" if kind == name else ", finishing")


def root_scan(records: Sequence[RootScanTrace]) -> Content:
    """The time that collections spend on each kind of root, summed over the GC threads. Thread stacks point
    to many or deep threads, the remembered set to old objects that refer to new ones, and references or
    finalizable objects to heavy use of those."""
    totals: defaultdict[str, float] = defaultdict(float)
    worst: defaultdict[str, float] = defaultdict(float)
    for root in (root for record in records for root in record.roots):
        totals[_root_name(root.name)] += root.duration_ms
        worst[_root_name(root.name)] = max(worst[_root_name(root.name)], root.duration_ms)
    means = sorted(((name, total / len(records)) for name, total in totals.items()), key=lambda row: -row[1])
    sums = [sum(root.duration_ms for root in record.roots) for record in records]
    threads = [
        (
            str(each.thread),
            units.millis(each.duration_ms),
            _root_name(each.slowest.name) if each.slowest else units.ABSENT,
        )
        for each in records[-1].threads
    ]
    return Content(
        [
            figures(
                ("last, all threads", units.millis(sums[-1])),
                ("mean", units.millis(sum(sums) / len(sums))),
                ("max", units.millis(max(sums))),
            ),
            ranking(f"Mean time by root, {latest(len(records), 'collection')}", means, units.millis),
        ],
        [
            Table(
                "Roots",
                ("root", "mean", "max"),
                [(name, units.millis(mean), units.millis(worst[name])) for name, mean in means],
            ),
            Table("Threads in the last collection", ("thread", "time", "slowest root"), threads, "<><"),
        ],
    )


def copy_forward(records: Sequence[CopyForwardTrace]) -> Content:
    """Where the GC threads found the objects that they scanned in a copy-forward. Overflow means that the
    collector ran out of room to queue its work. One thread with most of the objects means that the work did
    not divide well."""

    def counts(record: CopyForwardTrace) -> list[tuple[int, ...]]:
        return [astuple(each)[1:] for each in record.threads]

    sources: Counter[str] = Counter()
    for row in (row for record in records for row in counts(record)):
        sources.update(dict(zip(_SCAN_SOURCES, row, strict=True)))
    last = counts(records[-1])
    history = [sum(map(sum, counts(record))) for record in records]
    picture: list[Block] = [
        ranking(
            f"Objects by where they were found, {latest(len(records), 'copy-forward')}",
            (+sources).items(),
            units.count,
        ),
        columns("Objects counted in each", history, units.count),
    ]
    rows = [
        (str(each.thread), *map(units.count, row))
        for each, row in zip(records[-1].threads, last, strict=True)
    ]
    return Content(
        [
            figures(
                ("last", units.plural(history[-1], "object")),
                ("busiest thread", units.share(max(map(sum, last), default=0), history[-1])),
                ("overflow", units.count(sources["overflow"]), warn_if(sources["overflow"] > 0)),
            ),
            *(picture if any(history) else [Note("The VM counted no objects in these copy-forwards.")]),
        ],
        [Table("Threads in the last copy-forward", ("thread", *_SCAN_SOURCES), rows)],
    )


def compact_timing(records: Sequence[CompactTimingTrace]) -> Content:
    """The time of each step of the last compaction, for its slowest thread. Moving usually takes longest. A
    high stalled share means that threads waited for each other's regions to empty."""
    threads = records[-1].threads
    steps = dict(zip(COMPACT_STEPS, zip(*(thread.steps_ms for thread in threads), strict=True), strict=False))
    work = {name: times for name, times in steps.items() if not name.endswith("stall")}
    total = sum(map(sum, work.values()))
    stalled = sum(sum(times) for name, times in steps.items() if name not in work)
    rows = [(name, *map(units.millis, (min(times), max(times), sum(times)))) for name, times in steps.items()]
    return Content(
        [
            figures(
                ("GC threads", units.count(len(threads))),
                ("time, all threads", units.millis(total)),
                ("stalled", units.share(stalled, total), warn_if(2 * stalled > total)),
            ),
            ranking(
                "Slowest thread in each step of the last compaction",
                ((name, max(times)) for name, times in work.items() if any(times)),
                units.millis,
            ),
        ],
        [Table("Steps", ("step", "fastest thread", "slowest thread", "all threads"), rows)],
    )
