"""What-if for the dashboard: it calibrates from the window that is shown."""

import threading
from collections.abc import Sequence

from tgcview.analysis.snapshot import Snapshot, Window
from tgcview.errors import TgcviewError
from tgcview.formats.verbosegc.shapes import in_full
from tgcview.session.session import Session
from tgcview.sources.simulated import SimulatedSource
from tgcview.vm_protocol.calibration import Settings, Workload
from tgcview.vm_protocol.replica import replica
from tgcview.whatif import settings
from tgcview.whatif.calibration_input import CalibrationInput, refuse_other_vms
from tgcview.whatif.observer import Observer
from tgcview.whatif.prediction import Prediction, Predictor
from tgcview.whatif.simulator import Simulator

_MOST_PAUSES = 10_000


class WhatIfSession:
    def __init__(self, session: Session, snapshot: Snapshot) -> None:
        refuse_other_vms(snapshot)
        self._session, self._snapshot = session, snapshot
        self._simulator: Simulator | None = None
        self._predictor: Predictor | None = None
        self._lock = threading.Lock()
        self._closed = False

    def predict(self, options: Sequence[str]) -> Prediction:
        """Takes seconds. Calls from several threads wait their turn."""
        settings.given(options)
        with self._lock:
            if not self._predictor:
                logged = self._calibration_input()
                if self._closed:
                    raise TgcviewError("What-if was closed.")
                self._simulator = Simulator()
                self._predictor = Predictor(
                    logged,
                    self._simulator.calibrate(logged.observed, logged.settings),
                    self._simulator.outcome,
                )
            own = self._predictor.logged.settings
            return self._predictor.predict(settings.changed(own, options) if options else own)

    def close(self) -> None:
        self._closed = True
        if self._simulator:
            self._simulator.stop()
            with self._lock:
                self._simulator.close()

    def _calibration_input(self) -> CalibrationInput:
        session, snapshot, observer = self._session, self._snapshot, Observer(in_full)
        if snapshot.run is None or snapshot.window is None:
            return CalibrationInput(snapshot, None)
        rows, first = session.pauses(snapshot.run, snapshot.window, "time", False), None
        for row in rows[-_MOST_PAUSES:]:
            if not self._closed and (entry := session.entry(snapshot.run, row)):
                first = row if first is None else first
                observer.add(entry)
        if first is not None and first != rows[0]:
            end = snapshot.window[1]
            snapshot = session.snapshot(snapshot.run, Window(end - session.row(snapshot.run, first).at, end))
        return CalibrationInput(snapshot, observer)


def replica_source(workload: Workload, chosen: Settings) -> SimulatedSource:
    return SimulatedSource(replica=replica(workload, chosen, whole=True))
