"""A recording's lines: a header, then batches of events as JSON. docs/recordings.md has the format."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from tgcview.errors import TgcviewError
from tgcview.events import codec
from tgcview.events.base import Event
from tgcview.events.gc import Pause, Work
from tgcview.events.masking import mask_vm
from tgcview.events.vm import Skipped, VmInfo
from tgcview.formats.hotspot.safepoints import without_pause

VERSION = 1
MAX_LINE = 64 << 20
_MARK = b'{"tgcview":"recording"'
_EVENTS_ON_A_LINE = 50
_UNKNOWN = "an event on this line is damaged, or is from a later tgcview"


class _Header(msgspec.Struct):
    tgcview: str
    version: int
    kind: str = ""
    name: str = ""


class _Line(msgspec.Struct):
    run: int
    events: msgspec.Raw


def is_recording(head: bytes) -> bool:
    return head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(_MARK)


def header(kind: str, name: str) -> bytes:
    return msgspec.json.encode(_Header("recording", VERSION, kind, name)) + b"\n"


def lines(run: int, events: Sequence[Event]) -> Iterator[bytes]:
    for first in range(0, len(events), _EVENTS_ON_A_LINE):
        part = msgspec.Raw(codec.encode(events[first : first + _EVENTS_ON_A_LINE]))
        yield msgspec.json.encode(_Line(run, part)) + b"\n"


class RecordingReader:
    """Takes the bytes in pieces of any size, and gives each run's number with its events."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._rest = bytearray()
        self._number = 0
        self._headers = 0
        self._last_run = self._base = 0
        self._highest_ids: dict[int, int] = {}

    def feed(self, data: bytes) -> Iterator[tuple[int, list[Event]]]:
        *whole, rest = data.split(b"\n")
        for piece in whole:
            line, self._rest = bytes(self._rest + piece), bytearray()
            yield from self._read(line, "this line of the recording is damaged")
        self._rest += rest
        if len(self._rest) > MAX_LINE:
            raise TgcviewError(
                f"{self._name} has a line of over {MAX_LINE >> 20} MiB, which no recording has."
            )

    def finish(self, problem: str | None = None) -> Iterator[tuple[int, list[Event]]]:
        line, self._rest = bytes(self._rest), bytearray()
        yield from self._read(line, "the recording is cut short")
        if problem:
            yield 0, [Skipped(self._name, self._number, 1, problem)]

    def _read(self, line: bytes, reason: str) -> Iterator[tuple[int, list[Event]]]:
        self._number += 1
        line = line.removeprefix(codecs.BOM_UTF8)
        try:
            if is_recording(line[:100]):
                self._begin(msgspec.json.decode(line, type=_Header))
            elif line.strip():
                batch = msgspec.json.decode(line, type=_Line)
                run = self._base + batch.run
                self._last_run = max(self._last_run, run)
                yield run, [self._upgraded(run, event) for event in self._events(bytes(batch.events))]
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            yield 0, [Skipped(self._name, self._number, 1, reason)]

    def _events(self, data: bytes) -> list[Event]:
        """A later tgcview may have written kinds of event that this one lacks. The others still count."""
        with suppress(msgspec.ValidationError):
            return codec.decode(data)
        events: list[Event] = []
        for each in msgspec.json.decode(data, type=list[msgspec.Raw]):
            with suppress(msgspec.ValidationError):
                events += codec.decode(b"[%b]" % each)
        return [*events, Skipped(self._name, self._number, 1, _UNKNOWN)]

    def _upgraded(self, run: int, event: Event) -> Event:
        """Masks and fills in what an earlier tgcview did not. There, only HotSpot's log gave a `gc_id`."""
        if isinstance(event, VmInfo):
            return mask_vm(event)
        if not isinstance(event, Work) or event.gc_id is None or event.from_hotspot_log:
            return event
        if isinstance(event, Pause):
            highest = self._highest_ids.get(run, -1)
            self._highest_ids[run] = max(highest, event.gc_id)
            return replace(event, from_hotspot_log=True, continues_cycle=event.gc_id <= highest)
        others = tuple(map(without_pause, event.other_safepoints))
        return replace(
            event, from_hotspot_log=True, is_cycle=bool(event.collections), other_safepoints=others
        )

    def _begin(self, found: _Header) -> None:
        if found.version > VERSION:
            raise TgcviewError(
                f"{self._name} is a recording of version {found.version}, and this tgcview reads up to"
                f" version {VERSION}. Upgrade tgcview."
            )
        # Recordings that were joined with cat hold different runs.
        self._base = self._last_run = self._last_run + 1 if self._headers else 0
        self._headers += 1
