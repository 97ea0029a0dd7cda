"""parallel, rootscantime and copyForward."""

from collections.abc import Iterable, Sequence

from msgspec.structs import astuple

from tgcview.events.trace_collector import ParallelTrace, RootScanTrace, RootTime
from tgcview.events.trace_regions import CopyForwardTrace
from tgcview.formats.tgc.writing import Lines, to_the_second
from tgcview.formats.verbosegc.tags import timestamp

_COPY_FORWARD = (
    f"CP-FW:  total           | rem-set | {'copy':65}| mark",
    "        busy    stall   | stall   | stall   acquire   release   acquire   release    split terminate"
    " | stall   acquire   release   exchange   split",
    "         (ms)    (ms)   |  (ms)   |  (ms)   freelist  freelist  scanlist  scanlist   arrays   (ms)  "
    " |  (ms)   packets   packets   packets    arrays",
)
_SCAVENGE = (
    "          gc thrID     busy    stall   acquire   release   acquire   release   acquire     split avg split"
    "  alias to    deep      total deepest",
    "                   (micros) (micros)  freelist  freelist  scanlist  scanlist      lock    arrays arraysize"
    " copycache   lists  deep objs    list",
)


def _cells(values: Iterable[int], widths: Sequence[int]) -> str:
    """Columns beyond the values are 0."""
    given = iter(values)
    return "".join(f" {next(given, 0):{width}}" for width in widths)


def parallel(record: ParallelTrace) -> Lines:
    """Any phase but a scavenge. Times are cut to whole milliseconds."""
    if record.phase == "copy forward":
        yield from _COPY_FORWARD
    elif record.phase == "mark":
        yield "Mark:   busy  stall  acquire   release  exchange split array  split size"
    else:
        yield f"Sweep:  busy   idle sections {sum(each.units or 0 for each in record.threads)}  merge 0"
    for each in record.threads:
        busy, stall, units = int(each.busy_ms or 0), int(each.stall_ms or 0), each.units or 0
        if record.phase == "copy forward":
            cells = _cells(
                (busy, stall, 0, stall, 0, 0, units, units), (7, 7, 9, 9, 8, 9, 9, 9, 8, 8, 9, 8, 9, 9, 9)
            )
        elif record.phase == "mark":
            cells = _cells((busy, stall, units, units), (6, 6, 8, 9, 9, 11, 11))
        else:
            cells = _cells((busy, stall, units), (6, 6, 8))
        yield f"{each.thread:4}:{cells}"


def scavenge(record: ParallelTrace, gc_count: int, time_s: float) -> Lines:
    """Without the samples of progress and the histograms of copying, which the record has nothing for."""

    def micros(duration_ms: float | None) -> int:
        return round(1000 * (duration_ms or 0))

    yield f'\nScavenger parallel and progress stats, timestamp="{timestamp(time_s)}"'
    yield from _SCAVENGE
    for each in record.threads:
        units = each.units or 0
        values = gc_count, each.thread, micros(each.busy_ms), micros(each.stall_ms), 0, 0, units, units
        yield f"SCV.T{_cells(values, (6, 5, 8, 8, 9, 9, 9, 9, 9, 9, 9, 9, 7, 10, 7))} "
    yield (
        "\n     \tgc\tleaf\talias\tsync-#\tsync-ms\twork-#\twork-ms\tend-#\tend-ms\tscaling"
        "\tupdates(major)  overflow  missed(minor)"
    )
    stalls = (micros(ms) for ms in (record.sync_stall_ms, record.work_stall_ms, record.end_stall_ms))
    waits = "\t".join(f"{len(record.threads) - 1 if stall else 0}\t{stall}" for stall in stalls)
    yield f"SCV.M\t{gc_count}\t0\t0\t{waits}\t0.000\t0\t\t0\t  0\n"


def root_scan(record: RootScanTrace, time_s: float, by_thread: Sequence[Sequence[RootTime]]) -> Lines:
    def attributes(roots: Sequence[RootTime]) -> str:
        return "".join(f' {root.name}="{root.duration_ms:.3f}"' for root in roots)

    yield f'<scan timestamp="{to_the_second(time_s)}">'
    for each, roots in zip(record.threads, by_thread, strict=True):
        yield f'\t<thread id="{each.thread}"{attributes(roots)}/>'
    yield f"\t<total{attributes(record.roots)}/>"
    yield "</scan>"


def copy_forward(record: CopyForwardTrace) -> Lines:
    yield "CFDF:     cards   packets  overflow      next     depth      root"
    for each in record.threads:
        yield f"{each.thread:4}:{_cells(astuple(each)[1:], [9] * 6)}"
