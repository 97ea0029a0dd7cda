"""Keeps a bounded part of one run's thread events, and summarises it."""

from collections import deque

from msgspec.structs import replace

from tgcview.analysis.threads.contention import Blockage, blockages
from tgcview.analysis.threads.cpu import examine_cpu
from tgcview.analysis.threads.dumps import IndexedDump, is_consistent
from tgcview.analysis.threads.growth import Census, growth_culprits
from tgcview.analysis.threads.locks import deadlocks, lock_culprits
from tgcview.analysis.threads.stacks import folded, stuck
from tgcview.analysis.threads.summary import ThreadSummary
from tgcview.events.threads import ThreadCpuSample, ThreadDump

KEPT_DUMPS = 8
KEPT_SAMPLES = 120
MAX_POINTS = 400
"""Of the count over the whole run."""
SAME_MOMENT_S = 0.5
"""Dumps that are closer than this count as one."""


class ThreadTracker:
    def __init__(self) -> None:
        self._samples: deque[ThreadCpuSample] = deque(maxlen=KEPT_SAMPLES)
        self._history: list[Census] = []
        self._stride, self._sample_count = 1, 0
        self._dumps: list[tuple[IndexedDump, list[Blockage]]] = []
        self._dump_counts: deque[tuple[float, int]] = deque(maxlen=MAX_POINTS)
        self._seen_dumps: dict[int, None] = {}
        self._dump_count = 0
        self._of_dumps: ThreadSummary | None = None
        self._summary: ThreadSummary | None = None

    def add(self, event: ThreadCpuSample | ThreadDump) -> None:
        self._summary = None
        if isinstance(event, ThreadCpuSample):
            self._add_sample(event)
        elif is_consistent(event):
            self._add_dump(event)

    def summary(self) -> ThreadSummary | None:
        """None until there is an event. It is the same object until the next one."""
        if self._summary is None and (self._samples or self._dumps):
            self._summary = self._summarise()
        return self._summary

    def _add_sample(self, sample: ThreadCpuSample) -> None:
        self._samples.append(sample)
        if self._sample_count % self._stride == 0:
            self._history.append(_census(sample))
        self._sample_count += 1
        if len(self._history) > MAX_POINTS:
            self._history, self._stride = self._history[::2], 2 * self._stride

    def _add_dump(self, dump: ThreadDump) -> None:
        # A file that grows is read again from its start. Without a date or ages, equal dumps may be two.
        indexed, dumps = IndexedDump(dump), self._dumps
        if dump.time_s is not None or indexed.uptime_s:
            if (digest := hash(dump)) in self._seen_dumps:
                return
            self._seen_dumps[digest] = None
            if len(self._seen_dumps) > MAX_POINTS:
                del self._seen_dumps[next(iter(self._seen_dumps))]
        self._dump_count, self._of_dumps = self._dump_count + 1, None
        if dump.time_s is not None and dump.complete:
            self._dump_counts.append((dump.time_s, dump.count))
        place = len(dumps)
        while place and _is_earlier(indexed, dumps[place - 1][0]):
            place -= 1
        if place and _restarted(dumps[place - 1][0], indexed):
            del dumps[:place]
            place = 0
        gap_s = indexed.seconds_since(dumps[place - 1][0]) if place else None
        if gap_s is not None and gap_s < SAME_MOMENT_S:
            if _worth(dumps[place - 1][0].dump) <= _worth(dump):
                dumps[place - 1] = indexed, blockages(indexed)
        else:
            dumps.insert(place, (indexed, blockages(indexed)))
        del dumps[:-KEPT_DUMPS]

    def _summarise(self) -> ThreadSummary:
        dumps = [indexed for indexed, _ in self._dumps]
        samples = list(self._samples)
        found = self._of_dumps = self._of_dumps or self._summarise_dumps(dumps)
        busiest, burning = examine_cpu(samples, dumps)
        recent = [_census(sample) for sample in samples]
        history = [*(each for each in self._history if each != recent[-1]), *recent[-1:]]
        leaks = growth_culprits([recent, history] if self._sample_count > KEPT_SAMPLES else [recent], dumps)
        found = replace(found, busiest=busiest, culprits=(*found.culprits, *burning, *leaks))
        if not samples:
            return found
        last, counts = samples[-1], tuple((each.time_s, each.threads) for each in history)
        return replace(found, count=last.count, counts=counts, kinds=last.kinds, families=last.families)

    def _summarise_dumps(self, dumps: list[IndexedDump]) -> ThreadSummary:
        if not dumps:
            return ThreadSummary(0, (), (), (), (), ())
        last, blocking = self._dumps[-1]
        dump, cycles, locks = last.dump, deadlocks(dumps), lock_culprits(self._dumps)
        unsure = any((each.thread is None or each.inferred) and not at.shown.monitor for each, at in locks)
        return ThreadSummary(
            dump.count,
            tuple(sorted(self._dump_counts)),
            (),
            (),
            dump.families,
            (*(culprit for _, culprit in cycles), *(culprit for culprit, _ in locks)),
            dumps=self._dump_count,
            dump_time_s=dump.time_s,
            dump_complete=dump.complete,
            blocked=dict(dump.states).get("blocked", 0),
            states=dump.states,
            stacks=folded(last),
            locks=tuple(each.shown for each in blocking),
            deadlocks=tuple(threads for threads, _ in cycles),
            stuck=stuck(dumps),
            needs_synchronizers=unsure and not any(each.dump.lists_synchronizers for each in dumps),
        )


def _census(sample: ThreadCpuSample) -> Census:
    return Census(sample.time_s, sample.count, sample.families)


def _worth(dump: ThreadDump) -> tuple[bool, bool]:
    return dump.complete, dump.lists_synchronizers


def _is_earlier(one: IndexedDump, other: IndexedDump) -> bool:
    if one.dump.time_s is not None and other.dump.time_s not in (None, one.dump.time_s):
        return one.dump.time_s < (other.dump.time_s or 0)
    return _same_process(one, other) and (one.seconds_since(other) or 0) < 0


def _same_process(one: IndexedDump, other: IndexedDump) -> bool:
    """The VM's own threads last as long as it does."""
    ids = [{(t.name, t.native_id) for t in each.dump.threads if t.kind == "vm"} for each in (one, other)]
    return not all(ids) or bool(ids[0] & ids[1])


def _restarted(earlier: IndexedDump, later: IndexedDump) -> bool:
    whole = earlier.dump.complete and later.dump.complete
    return whole and (not _same_process(earlier, later) or (later.seconds_since(earlier) or 0) < 0)
