"""Formats times for display, and resolves --since and --until."""

import math
import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Literal, NamedTuple

from tgcview.errors import TgcviewError
from tgcview.events.base import Record

_EPOCH = datetime(1970, 1, 1)
_DAY_S = 86_400
_LAST_S = 250_000_000_000
"""A damaged duration can carry a time past what a calendar holds."""
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": _DAY_S}
_PART = re.compile(r"(\d{1,12}(?:\.\d+)?)(ms|s|m|h|d)")


class Clock(Record, frozen=True):
    """Turns a place on a run's timeline into the time that the VM's clock showed."""

    zone: tzinfo | None = None
    """From --tz: the zone of a source that gives none, and otherwise the zone to show."""
    utc_offset_s: int | None = None
    steps: tuple[tuple[float, float], ...] = ()
    """Where the clock was set back, and how far the timeline is ahead of it from there."""
    kind: Literal["uptime", "none"] | None = None
    """Without a wall clock, the timeline is seconds since the VM's start, or else the collection's number."""

    def moment(self, at: float) -> datetime:
        began, ahead = next((step for step in reversed(self.steps) if step[0] <= at), (at, 0.0))
        wall = _EPOCH + timedelta(milliseconds=round(min(max(-_DAY_S, at - ahead), _LAST_S) * 1000))
        if self.utc_offset_s is None:
            # After a step back, a local time that occurs twice is the second one.
            return wall.replace(tzinfo=self.zone, fold=int(ahead > 0 and at - began < 7200))
        own = wall.replace(tzinfo=timezone(timedelta(seconds=self.utc_offset_s)))
        return own.astimezone(self.zone) if self.zone else own

    def iso(self, at: float) -> str:
        return self.dated(at) or self.precise(at)

    def dated(self, at: float) -> str | None:
        """ISO 8601, where the source has a wall clock."""
        return None if self.kind else self.moment(at).isoformat(timespec="milliseconds")

    def stamp(self, at: float) -> str:
        return self.time(at) if self.kind else self.moment(at).strftime("%Y-%m-%d %H:%M:%S")

    def time(self, at: float) -> str:
        return self.precise(at).partition(".")[0]

    def precise(self, at: float) -> str:
        if self.kind == "none":
            return f"GC {max(0, int(at + 0.5))}"
        if self.kind == "uptime":
            minutes, ms = divmod(round(min(max(0, at), _LAST_S) * 1000), 60_000)
            return f"+{minutes // 60}:{minutes % 60:02}:{ms / 1000:06.3f}"
        return self.moment(at).strftime("%H:%M:%S.%f")[:-3]

    def ticks(self, start: float, end: float, count: int = 5) -> list[str]:
        length = end - start
        places = [start + length * n / (count - 1) for n in range(count)]
        if self.kind == "none" or (self.kind and length >= 8):
            return [self.time(at) for at in places]
        if length < 8:
            return [self.precise(at)[: -2 if length > 0.8 else None] for at in places]
        pattern = "%H:%M:%S" if length < 6 * 3600 else "%b %d %H:%M"
        return [self.moment(at).strftime(pattern) for at in places]

    def wall(self, moment: datetime) -> float:
        """What the VM's clock showed at this moment."""
        if moment.tzinfo is None and self.zone and self.utc_offset_s is not None:
            moment = moment.replace(tzinfo=self.zone)
        if moment.tzinfo is not None:
            own = self.zone if self.utc_offset_s is None else timezone(timedelta(seconds=self.utc_offset_s))
            if own is None:
                raise TgcviewError(
                    "The log's times have no zone. Give it with --tz, or leave the offset out."
                )
            moment = moment.astimezone(own)
        return moment.replace(tzinfo=UTC).timestamp()


def parse_zone(text: str) -> tzinfo:
    import zoneinfo

    if match := re.fullmatch(r"(?:UTC|GMT)?([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?", text):
        return timezone(int(f"{match[1]}1") * timedelta(hours=int(match[2]), minutes=int(match[3] or 0)))
    try:
        return UTC if text.upper() in ("Z", "UTC") else zoneinfo.ZoneInfo(text)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise TgcviewError(f"'{text}' is not a time zone. Try UTC, Europe/Paris or +05:30.") from None


def parse_duration(text: str) -> float | None:
    """Seconds in `90s`, `1h30m` or `250ms`."""
    if not text or _PART.sub("", text):
        return None
    return sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(text))


class Bound(Record, frozen=True):
    """One end of a span, as the user gave it."""

    moment: datetime | None = None
    time_of_day: time | None = None
    after_start_s: float | None = None
    before_end_s: float | None = None

    @classmethod
    def parse(cls, text: str) -> "Bound":
        if (seconds := parse_duration(text.lstrip("+-"))) is not None:
            return cls(after_start_s=seconds) if text.startswith("+") else cls(before_end_s=seconds)
        try:
            if re.match(r"\d?\d:", text):
                return cls(time_of_day=time.fromisoformat(text if text[2] == ":" else f"0{text}"))
            moment = datetime.fromisoformat(text)
            if 1970 <= moment.year < 9000:
                return cls(moment=moment)
        except (ValueError, IndexError):
            pass
        raise TgcviewError(
            f"'{text}' is not a time. Try 14:05, 2026-03-01T14:05:30, 10m (before the end) or +10m (after the start)."
        )

    @property
    def needs_extent(self) -> bool:
        return self.moment is None

    def resolve(self, clock: Clock, first: float, last: float | None, after: float | None = None) -> float:
        """This bound on the VM's clock, for input that runs from `first` to `last`."""
        if self.moment is not None:
            return clock.wall(self.moment)
        if self.after_start_s is not None:
            return first + self.after_start_s
        if self.time_of_day is None:
            if last is None:
                raise TgcviewError(
                    "A stream has no end to count back from. Give a time, or +10m from its start."
                )
            return last - (self.before_end_s or 0)
        end = first if last is None else last
        anchor = end if after is None else max(0, after)
        days = [date(1970, 1, 1) + timedelta(days=anchor // _DAY_S + n) for n in (1, 0, -1)]
        candidates = [clock.wall(datetime.combine(day, self.time_of_day)) for day in days]
        if after is not None:
            return min(at for at in candidates if at >= after)
        # The latest such time within the input, else the nearest to it.
        return min(candidates, key=lambda at: max(first - at, at - end, 0))


class Bounds(NamedTuple):
    """A resolved Span, on the VM's clock before it was ever set back."""

    since_s: float = -math.inf
    until_s: float = math.inf
    from_start: tuple[bool, bool] = (False, False)
    """Which of the two count time from the start, and so move with the clock when it is set back."""
    from_end: bool = False

    def on_the_clock(self, ahead_s: float) -> tuple[float, float]:
        return self.since_s - ahead_s * self.from_start[0], self.until_s - ahead_s * self.from_start[1]


class Span(Record, frozen=True):
    """The part of the input that --since and --until select."""

    since: Bound | None = None
    until: Bound | None = None
    zone: tzinfo | None = None

    @property
    def limited(self) -> bool:
        return bool(self.since or self.until)

    @property
    def needs_extent(self) -> bool:
        return any(bound.needs_extent for bound in (self.since, self.until) if bound)

    def resolve(
        self, utc_offset_s: int | None, first: float, last: float | None, kind: str | None = None
    ) -> Bounds:
        if kind and any(
            bound and (kind == "none" or bound.moment or bound.time_of_day)
            for bound in (self.since, self.until)
        ):
            way = "Give +10m (after the start) or 10m (before the end), or log" if kind == "uptime" else "Log"
            raise TgcviewError(
                f"This log has no {'time of day' if kind == 'uptime' else 'times'} for --since or --until to go by."
                f" {way} with -Xlog:gc*:file=gc.log:time,uptime, or on Java 8 with -XX:+PrintGCDateStamps."
            )
        clock = Clock(self.zone, utc_offset_s)
        since = self.since.resolve(clock, first, last) if self.since else None
        until = self.until.resolve(clock, first, last, after=since) if self.until else math.inf
        ends = (self.since or Bound(), self.until or Bound())
        from_start = (ends[0].after_start_s is not None, ends[1].after_start_s is not None)
        if since is not None and since > until and from_start[0] == from_start[1]:
            raise TgcviewError("--since is later than --until.")
        return Bounds(
            -math.inf if since is None else since,
            until,
            from_start,
            any(end.before_end_s is not None for end in ends),
        )
