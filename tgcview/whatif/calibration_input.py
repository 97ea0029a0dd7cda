"""Checks that a log can be calibrated from, and lists the caveats that come from it."""

from collections.abc import Iterator

from tgcview import units
from tgcview.analysis.out_of_memory import of_the_heap
from tgcview.analysis.snapshot import Snapshot
from tgcview.errors import TgcviewError
from tgcview.vm_protocol.calibration import Scavenges
from tgcview.whatif import settings
from tgcview.whatif.observer import Observer

LEAST_SCAVENGES = 10
_ERRATIC = 0.2
"""The mean distance of a scavenge's copied bytes from those of its neighbours, as a share of them."""
_COLLECT = "-Xverbosegclog:gc.xml -Xtgc:scavengerSurvivalStats,file=gc.tgc"


def refuse_other_vms(snapshot: Snapshot) -> None:
    vm, name = snapshot.vm, snapshot.status.name
    if vm and vm.family == "hotspot":
        raise TgcviewError(
            f"{name} is from HotSpot, and whatif models OpenJ9's collector.\n"
            f"Run the application on OpenJ9 with {_COLLECT}, or compare two HotSpot runs with tgcview compare."
        )
    if vm and vm.policy not in (None, "gencon"):
        raise TgcviewError(
            f"{name} ran under {vm.policy}, and only gencon's scavenges show how long objects live.\n"
            f"Collect a log with -Xgcpolicy:gencon {_COLLECT}."
        )


def ran_out_of_memory(snapshot: Snapshot) -> bool:
    return bool(
        snapshot.totals.pauses.failed
        or any("will fail" in warning for warning in snapshot.totals.pauses.warnings)
        or any(each.kind == "out-of-memory" and of_the_heap(each) for _, each in snapshot.incidents)
    )


def _erratic(rows: Scavenges) -> bool:
    """Whether what scavenges copy jumps about, as when large structures are built and dropped whole."""
    copied = [
        flipped + tenured for flipped, tenured in zip(rows.flipped_bytes, rows.tenured_bytes, strict=True)
    ]
    jumps = sum(abs(copied[n] - (copied[n - 1] + copied[n + 1]) / 2) for n in range(1, len(copied) - 1))
    return jumps > _ERRATIC * sum(copied)


class CalibrationInput:
    def __init__(self, snapshot: Snapshot, observer: Observer | None) -> None:
        refuse_other_vms(snapshot)
        count = len(observer.observed.scavenges.position) if observer else 0
        if not observer or count < LEAST_SCAVENGES:
            raise TgcviewError(
                f"{snapshot.status.name} has {units.plural(count, 'scavenge')}, and whatif needs"
                f" {LEAST_SCAVENGES} or more.\n"
                f"Collect a longer log under the usual load, with {_COLLECT}."
            )
        self.observed = observer.finish()
        if not observer.sizes.first_heap_bytes or self.observed.scavenges.position[-1] < count << 10:
            raise TgcviewError(
                f"{snapshot.status.name} does not say how much was allocated.\nCollect a whole log with {_COLLECT}."
            )
        self.name, self.summary = snapshot.status.name, snapshot.summary
        self.settings = settings.of_log(snapshot.vm, observer)
        self.peak_heap_bytes = observer.sizes.peak_heap_bytes
        self.concurrent = bool(snapshot.vm and snapshot.vm.concurrent_scavenge)
        self.observed.concurrent_scavenge = self.concurrent
        self.observed.gc_threads = snapshot.vm.gc_threads if snapshot.vm else None
        self.out_of_memory = ran_out_of_memory(snapshot)
        self.erratic = _erratic(self.observed.scavenges)
        self.caveats = list(self._caveats(snapshot, count))

    def _caveats(self, snapshot: Snapshot, scavenges: int) -> Iterator[str]:
        observed, vm = self.observed, snapshot.vm
        if (runs := len(snapshot.runs)) > 1:
            yield f"The input has {runs} runs, and this is run {snapshot.run_number}. --run chooses another."
        if snapshot.simulated:
            yield "The log comes from the simulated VM, not from a real JVM."
        if scavenges < 30:
            yield f"{scavenges} scavenges are a small sample. A longer log gives a better estimate."
        old = sum(observed.scavenges.tenured_bytes) + observed.old_at_start_bytes
        if not observed.globals and old > 1 << 20:
            yield f"The log has no global collection, so the live share of the {units.size(old)} in tenure is a guess."
        if observed.old_at_start_bytes:
            yield "The log begins in mid-run, so the prediction starts with the heap as it was then."
        if not (vm and vm.max_heap_bytes):
            yield "The log has no header, so its heap limits are taken from the sizes seen."
        if self.concurrent:
            yield "The VM scavenged concurrently and the model does not. The counts are scaled by that error."
        if any(each.id == "leak" and each.run + 1 == snapshot.run_number for each in snapshot.findings):
            yield "Live data keeps growing. The prediction goes no further than the log, and no setting cures a leak."
        if self.out_of_memory:
            yield "The log ends in a full heap, so it does not show how much more the application needed."
