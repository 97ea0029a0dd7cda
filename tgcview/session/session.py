"""Runs a source, feeds the analysis, hands out Snapshots and passes commands back."""

import threading
from array import array
from bisect import bisect_right
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from tgcview.analysis.analyser import Analyser
from tgcview.analysis.clock import Span
from tgcview.analysis.columns import Label, Row
from tgcview.analysis.query import Order, sort_key
from tgcview.analysis.snapshot import Snapshot, Status, Window
from tgcview.analysis.spool import BASE_CAPACITY, Entry, EntryStore, Spool
from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.gc import Pause
from tgcview.formats.verbosegc.shapes import in_full
from tgcview.sources.base import Batch, Source
from tgcview.sources.recorder import Recorder


class Session:
    def __init__(
        self,
        source: Source,
        span: Span | None = None,
        *,
        detail: bool = False,
        record: Path | None = None,
        store: EntryStore | None = None,
    ) -> None:
        """With `detail`, each pause can be opened later, and the panes can follow a window."""
        span = span or Span()
        self.source = source
        try:
            self._recorder = Recorder(record, source) if record else None
        except TgcviewError:
            source.close()
            raise
        self._spool = Spool(BASE_CAPACITY + source.size_bytes // 3) if detail else None
        self._analyser = Analyser(
            span, source.extent() if span.needs_extent else None, store or self._spool, in_full
        )
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run_and_keep_error, name="source", daemon=True)
        self._state: Literal["running", "ended", "failed"] = "running"
        self._error: str | None = None
        self.batches = 0
        """How many batches have been read. A viewer skips its redraw while this is unchanged."""

    def run(self) -> None:
        """Read the source to its end."""
        try:
            for batch in self.source.batches():
                self._add(batch)
            self._state = "ended"
        finally:
            self.source.close()
            # In the background, whoever started it may still add to the recording, and ends that by `close`.
            if self._thread.ident is None:
                self._end_recording()

    def start(self) -> None:
        """Read it in the background. A failure shows in the Status, and what was read is kept."""
        if self._thread.ident is None:
            self._thread.start()

    def add(self, event: Event) -> None:
        """An event of the viewer's own about a live source, which has one run."""
        if self.batches:
            self._add(Batch([event]))

    def finish(self, hurry: Callable[[], bool]) -> None:
        """Ends the reading in the background once it has caught up, or when `hurry` says so."""
        self.source.finish()
        while self._thread.is_alive() and not hurry():
            self._thread.join(timeout=0.1)

    def close(self) -> None:
        self.source.close()
        if self._thread.is_alive():
            # A heap dump's compiled loops cannot be interrupted, and leave nothing to put back.
            self._thread.join(timeout=0.1 if self.source.only_heap_dumps else 2)
        self._end_recording()
        if self._spool:
            with self._lock:
                self._spool.close()

    @property
    def status(self) -> Status:
        source = self.source
        return Status(
            source.kind, source.name, self._state, self._error, source.progress, source.speed, source.commands
        )

    def snapshot(self, run: int | None = None, window: Window | None = None) -> Snapshot:
        status = self.status
        with self._lock:
            return self._analyser.snapshot(status, run, window)

    def pauses(self, run: int, window: tuple[float, float], order: Order, descending: bool) -> "array[int]":
        """The numbers of the rows in a window."""
        with self._lock:
            columns = self._analyser.run(run).columns
            rows = columns.between(*window)
            return array("I", sorted(rows, key=sort_key(columns, order), reverse=descending))

    def pauses_up_to(self, run: int, bounds_ms: Sequence[float]) -> list[int]:
        """How many of a run's rows are no longer than each bound."""
        with self._lock:
            ascending = self._analyser.run(run).columns.sorted_ms()
            return [bisect_right(ascending, bound) for bound in bounds_ms]

    def labels(self, run: int) -> Sequence[Label]:
        with self._lock:
            return tuple(self._analyser.run(run).columns.labels)

    def row(self, run: int, number: int) -> Row:
        with self._lock:
            return self._analyser.run(run).columns.row(number)

    def entry(self, run: int, number: int) -> Entry | None:
        """All that is known of a pause, unless it has left the spool."""
        with self._lock:
            entry = self._analyser.entry(run, number)
        return entry and [in_full(event) if isinstance(event, Pause) else event for event in entry]

    def _add(self, batch: Batch) -> None:
        with self._lock:
            trouble = self._recorder.add(batch) if self._recorder else None
            self._analyser.add(batch.run, [*batch.events, trouble] if trouble else batch.events)
            self.batches += 1

    def _end_recording(self) -> None:
        if self._recorder:
            with self._lock:
                self._recorder.close()

    def _run_and_keep_error(self) -> None:
        try:
            self.run()
        except TgcviewError as error:
            self._error, self._state = str(error), "failed"
        except Exception as error:  # Otherwise the header would still say "live".
            self._error, self._state = f"Reading stopped on an internal error: {error!r}", "failed"
