# cython: annotation_typing=False, infer_types=True
"""Compiled: puts stamps on one clock, and begins a Section at each file header and each restart."""

from collections.abc import Callable
from typing import Literal

from tgcview.events.base import Event
from tgcview.formats.java8.header import Header
from tgcview.formats.starts import Section

_EARLIEST_S = 1e-6
"""A time of zero would be taken for no time."""
_OUT_OF_ORDER_S = 0.05
"""A pause may carry the stamp of a concurrent thread that logged at the same moment."""
_FIRST_PAUSE_BY_S = 600.0
"""After a header, a later first pause may mean that lines were removed, so the time before it does not count."""
_MOST_UNSTAMPED = 3
"""This many pauses in a row without a stamp are another JVM's, and not garbled."""


class Sections:
    def __init__(self, emit: Callable[[Event], None]) -> None:
        self._emit = emit
        self.header = Header()
        self.is_open = self._restarted = False
        self.clock: Literal["uptime", "none"] | None = "none"
        self.policy: str | None = None
        self.used_bytes = -1
        """What the latest pause left in the heap."""
        self.pause_uptime_s = self._uptime_s = self._utc_s = -1.0
        self._reached_s = 0.0
        self._offset_s = self._unstamped = 0

    def open_for_header(self) -> None:
        """A JVM that has not collected yet has logged only its header."""
        if not self.is_open and self.header.at_startup:
            self._open(-1.0, 0, 0.0)

    def close(self) -> None:
        self.header, self.is_open, self._restarted, self.policy = Header(), False, False, None

    def learn_policy(self, policy: str) -> None:
        """A young collector does not show which old one it is paired with, so the old one's word is final."""
        if policy != self.policy and self.policy != "CMS":
            self.policy = policy
            if self.is_open and "policy" not in self.header.facts:
                offset_s = None if self.clock else self._offset_s
                self._emit(self.header.vm(None, offset_s, self.clock, policy))

    def place_pause(self, utc_s: float, offset_s: int, uptime_s: float, duration_s: float) -> float:
        """When a pause with these stamps began."""
        stamped = utc_s >= 0 or uptime_s >= 0
        self._unstamped = 0 if stamped else self._unstamped + 1
        if self.is_open and (stamped if self.clock == "none" else self._unstamped >= _MOST_UNSTAMPED):
            self.close()
        time_s = self.place(utc_s, offset_s, uptime_s)
        self._reached_s = time_s + (1 if self.clock == "none" else duration_s)
        return time_s

    def place(self, utc_s: float, offset_s: int, uptime_s: float) -> float:
        """For the stamps of pauses and safepoints. One thread writes these, so only a restart sets them back."""
        if self.is_open and 0 <= uptime_s < self._uptime_s - _OUT_OF_ORDER_S:
            # If the date goes back too, this is an earlier file of the same JVM.
            restarted = utc_s < 0 or utc_s > self._utc_s
            self.close()
            self._restarted = restarted
        time_s = self.time_s(utc_s, offset_s, uptime_s)
        if uptime_s >= 0:
            self._uptime_s, self._utc_s = uptime_s, time_s - self._offset_s
        return time_s

    def time_s(self, utc_s: float, offset_s: int, uptime_s: float) -> float:
        """Uses the section's first UTC offset, so that a change to summer time does not shift the timeline."""
        if not self.is_open:
            self._open(utc_s, offset_s, uptime_s)
        if self.clock is None and utc_s >= 0:
            return utc_s + self._offset_s
        if self.clock is None and uptime_s >= 0 and self._uptime_s >= 0:
            return self._utc_s + self._offset_s + uptime_s - self._uptime_s
        return max(uptime_s if self.clock == "uptime" and uptime_s >= 0 else self._reached_s, _EARLIEST_S)

    def _open(self, utc_s: float, offset_s: int, uptime_s: float) -> None:
        header = self.header
        self.clock = None if utc_s >= 0 else "uptime" if uptime_s >= 0 else "none"
        self._offset_s = offset_s if utc_s >= 0 else 0
        time_s = self._reached_s = utc_s + offset_s if utc_s >= 0 else max(uptime_s, 0.0)
        self.is_open, self.used_bytes = True, -1
        self.pause_uptime_s = self._uptime_s = -1.0
        if header.at_startup and 0 <= uptime_s < _FIRST_PAUSE_BY_S:
            time_s, self.used_bytes = time_s - uptime_s, 0
        time_s = max(time_s, _EARLIEST_S)
        self._emit(
            Section(
                header.vm(time_s, None if self.clock else offset_s, self.clock, self.policy),
                None,
                time_s,
                at_startup=header.at_startup or self._restarted,
                jvm_start_s=utc_s - uptime_s if utc_s >= 0 and uptime_s >= 0 else None,
                line_s=time_s,
                file_number=0 if header.at_startup else header.file_number,
                previous_file_number=header.previous_file_number,
            )
        )
