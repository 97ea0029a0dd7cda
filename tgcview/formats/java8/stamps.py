# cython: annotation_typing=False, infer_types=True
"""Compiled: the date, uptime and GC id before an event, as in `2026-03-02T09:00:02.000+0100: 2.000: #7: `."""

from datetime import date

from tgcview.formats.java8.cursor import Cursor

_DATE_LENGTH = 28
_EPOCH = date(1970, 1, 1).toordinal()


class Stamps:
    """The latest stamps that were read. One that was absent is -1."""

    def __init__(self) -> None:
        self.utc_s = self.uptime_s = -1.0
        self.offset_s = 0
        self.count = 0
        """How many times stamps were found."""
        self._day, self._midnight_s = -1, -1.0

    def read(self, cursor: Cursor, at: int) -> bool:
        """Reads backwards from `at`. Two threads that log at once double their stamps, or run them together."""
        letters, resume_at, utc_s, uptime_s = cursor.letters, cursor.at, -1.0, -1.0
        while utc_s < 0 or uptime_s < 0:
            colons = 0
            while at > cursor.start and letters[at - 1] in b": ":
                at -= 1
                colons += letters[at] == ord(":")
            if not colons:
                break
            if (
                at - cursor.start >= _DATE_LENGTH
                and letters[at - 18] == ord("T")
                and letters[at - 5] in b"+-"
            ):
                at -= _DATE_LENGTH
                utc_s = self._date(cursor, at) if utc_s < 0 else utc_s
                continue
            end, at = at, cursor.number_start(at)
            before = letters[at - 1] if at > cursor.start else ord(" ")
            if before == ord("#"):
                at -= 1
            elif end - at < 5 or letters[end - 4] not in b".,":
                break
            elif before in b".,+-:":
                at = cursor.number_start(at - 1)
            elif uptime_s < 0 and end - at < 14:
                cursor.at = at
                uptime_s = cursor.number(1)
        cursor.at = resume_at
        if utc_s < 0 and uptime_s < 0:
            return False
        self.utc_s, self.uptime_s = utc_s, uptime_s
        self.count += 1
        return True

    def _date(self, cursor: Cursor, at: int) -> float:
        year, month, day = cursor.digits(at, 4), cursor.digits(at + 5, 2), cursor.digits(at + 8, 2)
        if (year * 100 + month) * 100 + day != self._day:
            self._day = (year * 100 + month) * 100 + day
            try:
                self._midnight_s = (date(year, month, day).toordinal() - _EPOCH) * 86_400.0
            except ValueError:
                self._midnight_s = -1.0
        hour, minute, second = cursor.digits(at + 11, 2), cursor.digits(at + 14, 2), cursor.digits(at + 17, 2)
        ms, zone = cursor.digits(at + 20, 3), cursor.digits(at + 24, 4)
        if self._midnight_s <= 0 or min(hour, minute, second, ms, zone) < 0 or zone >= 2300:
            return -1.0
        self.offset_s = (zone // 100 * 3600 + zone % 100 * 60) * (-1 if cursor.text[at + 23] == "-" else 1)
        return self._midnight_s + (hour * 3600 + minute * 60 + second - self.offset_s) + ms / 1000.0
