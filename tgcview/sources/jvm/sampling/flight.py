"""Samples HotSpot by a chain of short flight recordings.

Each is stopped and read after a few seconds, and has a duration of only a little more. So whatever becomes of
tgcview, the JVM ends the last one by itself, and forgets it.
"""

import math
import os
import re
import secrets
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from tgcview.errors import TgcviewError
from tgcview.events.samples import SampleKind, Samples
from tgcview.formats.jfr import read_samples
from tgcview.formats.jfr.samples import METHOD
from tgcview.sources.jvm.dumping.folder import dump_folder
from tgcview.sources.jvm.hotspot.environment import chown_to_jvm
from tgcview.sources.jvm.process import has_exited, is_alive
from tgcview.sources.jvm.sampling import flight_room, flight_settings
from tgcview.sources.jvm.sampling.flight_room import CannotRecord
from tgcview.sources.jvm.sampling.sampler import STRETCH_S, Sampler
from tgcview.sources.jvm.system import opened

if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher

SPARE_S = 6
"""How much longer than its stretch a recording runs if nobody stops it."""
_SHARED_STRETCH_S = 8.0
"""Each start and stop also begins a new chunk in the user's own recordings."""
_LONGEST_STRETCH_S = 10.0
_BUDGET = 0.02
"""The share of a core that reading may take. Each recording lists all threads anew."""
_ANSWER_S = 30.0
_FIRST_START_S = 45.0
_CLOSING_S = 3.0
_LEAST_GAP_S = 0.1
_MAX_BYTES = 64 << 20
_REFUSALS = {
    "Unknown diagnostic command": "This JVM was built without Flight Recorder",
    "jdk.jfr not found": "This JVM's runtime lacks the module jdk.jfr, which jlink's --add-modules adds",
    "is disabled": "Flight Recorder is disabled in this JVM by -XX:-FlightRecorder",
    "commercial": "Flight Recorder is a commercial feature of this JVM, and tgcview does not unlock it",
}


class _Recording(NamedTuple):
    file: str
    kinds: tuple[SampleKind, ...]
    began_s: float
    ended_s: float
    """While it runs, when it would end by itself."""


class FlightSampler(Sampler):
    def __init__(self, watcher: "HotSpotWatcher", java: int) -> None:
        self._watcher, self._jvm = watcher, watcher.jvm
        self._name = f"tgcview-{secrets.token_hex(4)}"
        self._files = (f"{number}.jfr" for number in count())
        self._recording: _Recording | None = None
        """The one that may be running."""
        self._unread: list[_Recording] = []
        self._found: list[Samples] = []
        self._plan = flight_settings.Plan(java)
        self._usual_s = self._affordable_s = STRETCH_S
        self._place = flight_room.check_start(watcher)
        with ExitStack() as stack:
            try:
                self._folder = stack.enter_context(dump_folder(self._jvm, self._place))
                for name, text in self._plan.files.items():
                    self._write(name, text)
            except (OSError, TgcviewError) as error:
                raise CannotRecord(
                    f"The recording's files cannot be written in {self._place}: {error}"
                ) from None
            self._start(_FIRST_START_S)
            self._stack = stack.pop_all()
        with suppress(TgcviewError):
            if watcher.command("JFR.check").count("(running)") > 1:
                self._usual_s = _SHARED_STRETCH_S

    def take(self, last: bool) -> list[Samples]:
        self._stop(_ANSWER_S)
        if self._plan.is_rationed:
            # The next recording's share depends on this one. Otherwise reading waits, to keep the gap short.
            self._read()
        if not last:
            flight_room.check_next(self._jvm, self._place)
            self._start(_ANSWER_S)
        self._read()
        found, self._found = self._found, []
        return found

    def remains(self) -> list[Samples]:
        """A JVM that exits in an orderly way writes its recording first."""
        with suppress(TgcviewError):
            self._stop(_CLOSING_S)
        with suppress(TgcviewError):
            self._read()
        return self._found

    def close(self) -> None:
        self._stack.close()

    def _write(self, name: str, text: str) -> None:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with self._jvm.creating_files(), opened(name, flags, self._folder.descriptor) as file:
            os.write(file, text.encode())
            chown_to_jvm(file, self._jvm)

    def _start(self, limit_s: float) -> None:
        settings, self.stretch_s = self._plan.next(max(self._usual_s, self._affordable_s), time.monotonic())
        kinds, most_s = flight_settings.KINDS[settings], round(self.stretch_s) + SPARE_S
        file, inner = next(self._files), self._folder.inner
        # Set first, because the JVM may still carry out a request that timed out.
        self._recording = _Recording(file, kinds, math.inf, math.inf)
        try:
            said = self._command(
                f"JFR.start name={self._name} settings={inner / settings} filename={inner / file}"
                f" duration={most_s}s maxsize=4M dumponexit=true",
                limit_s,
            )
        except TgcviewError as error:
            if " refused " not in (said := str(error)):
                raise
        if "Started recording" not in said:
            self._recording = None
            self._remove(file)
            words = re.sub(r"\s+", " ", said.strip())[:200].rstrip(".")
            known = (cause for sign, cause in _REFUSALS.items() if sign in said)
            raise CannotRecord(next(known, f"Flight Recorder did not start. The JVM said: {words}"))
        self._recording = _Recording(file, kinds, self._jvm.now_s(), self._jvm.now_s() + most_s)

    def _stop(self, limit_s: float) -> None:
        """If its time was up already, the JVM does not find it, and has written the file."""
        if not (recording := self._recording):
            return
        ended_s = min(recording.ended_s, self._jvm.now_s())
        try:
            if is_alive(self._jvm):
                self._command(f"JFR.stop name={self._name}", limit_s)
        except TgcviewError as error:
            if " refused " not in str(error) and not has_exited(self._jvm):
                raise
        self._unread.append(recording._replace(ended_s=ended_s))
        self._recording = None

    def _command(self, line: str, limit_s: float) -> str:
        with self._watcher.own_pause(recorder=True):
            return self._watcher.command(line, limit_s)

    def _read(self) -> None:
        while self._unread:
            recording, data = self._unread.pop(0), b""
            with suppress(OSError), self._folder.open(recording.file) as file:
                data = file.read(_MAX_BYTES)
            self._remove(recording.file)
            if not data:
                raise TgcviewError(f"The JVM did not write its recording. Is {self._place} full?")
            began_s = time.thread_time()
            found = [
                replace(each, time_s=each.time_s + self._jvm.utc_offset_s) for each in read_samples(data)
            ]
            self._affordable_s = min(_LONGEST_STRETCH_S, (time.thread_time() - began_s) / _BUDGET)
            found += _time_without_samples(recording, found)
            self._plan.note(found, time.monotonic())
            self._found += found

    def _remove(self, name: str) -> None:
        with suppress(OSError):
            os.unlink(name, dir_fd=self._folder.descriptor)


def _time_without_samples(recording: _Recording, found: Sequence[Samples]) -> list[Samples]:
    """It counts too, or a program that seldom allocates would get too high a rate."""
    empty = []
    for kind in recording.kinds:
        covered_s = sum(each.duration_s for each in found if each.kind == kind)
        if (left_s := recording.ended_s - recording.began_s - covered_s) > _LEAST_GAP_S:
            empty.append(Samples(recording.ended_s, left_s, kind, (), (), METHOD))
    return empty
