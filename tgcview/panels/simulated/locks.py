"""Which monitors make threads wait."""

from itertools import pairwise

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.commands import Can
from tgcview.events.profile import LockCounts, Locks
from tgcview.panels.pane import Pane, figures, history
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Note, Table, nothing

_MODELLED = (
    "Spins and yields are modelled, not measured: a waiting thread is taken to spin every 50 ns, and to yield its"
    " CPU after every 256 spins."
)
_TOP = 8
_BUSY = 0.1
"""A monitor is marked if this share of its enters had to wait."""


def build(snapshot: Snapshot) -> Content:
    readings = snapshot.readings_of(Locks)
    if not readings:
        return _absence(snapshot)
    latest = readings[-1]
    locks, elapsed_ms = latest.locks, latest.elapsed_s * 1000
    if not locks or not elapsed_ms:
        return nothing("No monitor has been entered yet.", "It fills as the workload runs.")
    enters, contended = sum(lock.enters for lock in locks), _contended(latest)
    waits = [
        Bar(
            _name(lock),
            lock.contended,
            f"{units.count(lock.contended)} · {units.share(lock.contended, lock.enters)} of enters",
            "warning" if lock.contended >= _BUSY * lock.enters else "first",
        )
        for lock in locks[:_TOP]
        if lock.contended
    ]
    held = [
        Bar(
            _name(lock),
            min(lock.held_ms, elapsed_ms),
            units.share(min(lock.held_ms, elapsed_ms), elapsed_ms),
            "second",
            elapsed_ms,
        )
        for lock in sorted(locks, key=lambda lock: -lock.held_ms)[:_TOP]
    ]
    rows = [
        (
            _name(lock),
            units.count(lock.enters),
            units.count(lock.contended),
            units.count(lock.recursive),
            units.count(lock.yields),
            _mean_hold(lock),
        )
        for lock in locks
    ]
    detail: list[Block] = [
        Table("Every monitor", ("Monitor", "Enters", "Waited", "Recursive", "Yields", "Mean hold"), rows),
        Note(_MODELLED),
    ]
    if snapshot.status.state == "running":
        steps = [(a, b) for a, b in pairwise(readings[1:]) if b.time_s > a.time_s]
        rates = [(_contended(b) - _contended(a)) / (b.time_s - a.time_s) for a, b in steps]
        detail.append(history("Waits per second, latest readings", rates, units.count))
    return Content(
        [
            figures(
                ("enters", f"{units.count(enters / latest.elapsed_s)}/s"),
                ("had to wait", units.share(contended, enters)),
                ("most waited for", _name(locks[0]) if contended else units.ABSENT),
            ),
            Bars("Enters that had to wait", waits) if waits else Note("No thread has had to wait.", "good"),
            Bars("Share of the time held", held),
        ],
        detail,
        caption="since the VM started; spins and yields are modelled",
    )


def _contended(reading: Locks) -> int:
    return sum(lock.contended for lock in reading.locks)


def _name(lock: LockCounts) -> str:
    return f"{lock.name} (VM)" if lock.raw and not lock.name.startswith("VM") else lock.name


def _mean_hold(lock: LockCounts) -> str:
    mean_ms = lock.held_ms / max(1, lock.enters - lock.recursive)
    return units.millis(mean_ms) if mean_ms >= 0.1 else f"{mean_ms * 1000:.1f} µs"


def _absence(snapshot: Snapshot) -> Content:
    status = snapshot.status
    if Can.PROFILE not in status.commands.can:
        return nothing(
            f"{status.traits.noun} gives no lock counts.", "The simulated VM gives them: tgcview sim."
        )
    if status.state == "running":
        return nothing("No lock counts yet.", "They come within a second.")
    return nothing("The VM ended before it gave any lock counts.")


PANE = Pane(
    "locks",
    "Locks",
    build,
    "The lock monitor counts each time that a thread enters a monitor, and whether another thread had it. A monitor"
    " that is held for much of the time makes the others queue, and more threads then add no speed: hold it for less,"
    " or split it. The VM's own locks guard the heap as threads get TLHs, and are held through each pause."
    f" {_MODELLED}",
    "l",
)
