"""What each GC thread did: parallel, rootscantime and copyForward."""

from functools import partial

from tgcview.events.trace_collector import ParallelTrace, RootScanTrace, RootTime, ThreadRoots, ThreadWork
from tgcview.events.trace_regions import CopyForwardTrace, ThreadScans
from tgcview.formats.tgc.grammar import (
    ENDS,
    FLUSHED,
    MAX_ROWS,
    Line,
    Openers,
    Report,
    expect,
    open_rows,
    plausible_ms,
    rows_until,
)

_REMEMBERED = Line("RS : busy stall acquire release exchange")
_MARK = Line("Mark: busy stall acquire release exchange%s")
_SWEEP = Line("Sweep: busy idle sections %d merge %d")
_COPY_FORWARD = Line("CP-FW: total | %s")
_COPY_FORWARD_HEADERS = (Line("busy stall | stall | %s"), Line("(ms) (ms) | (ms) | %s"))
_ROW = Line("%d: %d %d %d %r", r"(?:\d{1,20}+\s*+){0,16}+")

_SCAVENGE = Line('Scavenger parallel and progress stats, timestamp="%q"')
_SCAVENGE_THREAD = Line("SCV.T %d %d %d %d %d %d %d %*")
_STALLS = Line("SCV.M %d %d %d %d %d %d %d %d %d %s")
_SCAVENGE_LAST = Line("SCV.C %*")
_SCAVENGE_LINES = (
    _SCAVENGE_THREAD,
    Line("SCV.H %d %s"),
    _STALLS,
    Line("SCV.D %*"),
    _SCAVENGE_LAST,
    Line("gc %r %s", "thrID|micros|leaf"),
    Line("(micros) (micros) %s"),
    FLUSHED,
)

_SCAN = Line('<scan timestamp="%q">')
_ATTRIBUTES = r'(?:\w{1,64}+="[\w.]{1,64}+"\s*+){0,128}+'
_SCAN_THREAD = Line('<thread id="%d" %r/>', _ATTRIBUTES)
_SCAN_TOTAL = Line("<total %r/>", _ATTRIBUTES)
_SCAN_END = Line("</scan>")
_ROOT_TIME = Line('%w="%f"')

_SCANS = Line("CFDF: cards packets overflow next depth root")
_SCANS_ROW = Line("%d: %d %d %d %d %d %d")


def _phase(phase: str, *_: object) -> Report:
    rows = yield from open_rows(_ROW)
    threads = (
        ThreadWork(row[0], plausible_ms(float(row[1])), plausible_ms(float(row[2])), row[3]) for row in rows
    )
    return ParallelTrace(phase, tuple(threads))


def _remembered() -> Report:
    # Its times are left out: the VM takes them in the wrong unit, and from the marking that follows.
    rows = yield from open_rows(_ROW)
    return ParallelTrace("remembered set", tuple(ThreadWork(row[0], None, None, row[3]) for row in rows))


def _copy_forward(_: str) -> Report:
    for line in _COPY_FORWARD_HEADERS:
        yield from expect(line)
    rows = yield from open_rows(_ROW)
    threads = []
    for thread, busy, stall, _, rest in rows:
        scan_lists = rest.split()[3:4]
        units = int(scan_lists[0][:20]) if scan_lists else None
        threads.append(ThreadWork(thread, plausible_ms(float(busy)), plausible_ms(float(stall)), units))
    return ParallelTrace("copy forward", tuple(threads))


def _scavenge(_time: str) -> Report:
    threads: list[ThreadWork] = []
    sync_ms = work_ms = end_ms = None
    while len(threads) <= MAX_ROWS:
        came, values = yield _SCAVENGE_LINES
        if came is _SCAVENGE_THREAD:
            busy, stall = (plausible_ms(micros / 1000) for micros in values[2:4])
            threads.append(ThreadWork(values[1], busy, stall, values[6]))
        elif came is _STALLS:
            # Microseconds, though the columns are headed "ms".
            sync_ms, work_ms, end_ms = (plausible_ms(micros / 1000) for micros in values[4:9:2])
        elif came is _SCAVENGE_LAST or came in ENDS:
            return ParallelTrace("scavenge", tuple(threads), sync_ms, work_ms, end_ms) if threads else None
    return None


def _root_times(attributes: str) -> list[RootTime]:
    pairs = filter(None, map(_ROOT_TIME.read, attributes.split()))
    times = (RootTime(*pair) for pair in pairs if pair[0] != "maxincrementtime")
    return sorted(times, key=lambda root: -root.duration_ms)


def _root_scan(_time: str) -> Report:
    rows, (total,) = yield from rows_until(_SCAN_THREAD, _SCAN_TOTAL)
    yield _SCAN_END, FLUSHED
    threads = []
    for thread, attributes in rows:
        roots = _root_times(attributes)
        duration_ms = round(sum(root.duration_ms for root in roots), 3)
        threads.append(ThreadRoots(thread, duration_ms, roots[0] if roots else None))
    return RootScanTrace(tuple(_root_times(total)), tuple(threads))


def _scans() -> Report:
    return CopyForwardTrace(tuple(ThreadScans(*row) for row in (yield from open_rows(_SCANS_ROW))))


OPENERS: Openers = {
    _REMEMBERED: _remembered,
    _MARK: partial(_phase, "mark"),
    _SWEEP: partial(_phase, "sweep"),
    _COPY_FORWARD: _copy_forward,
    _SCAVENGE: _scavenge,
    _SCAN: _root_scan,
    _SCANS: _scans,
}
