"""Takes lines out of their JSON or CSV, and puts the oldest first."""

import io
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from tgcview.formats.exports import cri_entries, logfmt_entries
from tgcview.formats.exports.csv_entries import CsvEntries
from tgcview.formats.exports.csv_layout import TEXT, layout_of
from tgcview.formats.exports.entries import Entry, EntryReader, Joiner
from tgcview.formats.exports.fields import Fields
from tgcview.formats.exports.json_entries import JsonEntries
from tgcview.formats.exports.order import Order, falling_tail, order_of
from tgcview.formats.exports.prefixed_entries import PrefixedEntries, prefix_of
from tgcview.formats.exports.signs import SIGN
from tgcview.formats.plain import may_have_json

if TYPE_CHECKING:
    from tgcview.sources.files.reordering import Reorderer

_BEFORE, _AFTER = 1 << 16, 1 << 17
"""The sample that shows the wrapping and the order: this much around the first sign of a JVM."""
_FEWEST_SIGNS, _LONGEST = 24, 4 << 20
"""Where a JVM's lines are few among an application's, the sample grows until it has enough to show their order."""
_TOP = 1 << 12


class Unwrapper:
    """Holds a sample back until it has seen how the lines are wrapped. It takes and gives UTF-8."""

    def __init__(self, name: str, in_order: bool) -> None:
        """Text that is known to be `in_order` is not sampled: only JSON among its lines is looked for."""
        self._name = name
        self._newlines = io.IncrementalNewlineDecoder(None, translate=True)
        self._fields = Fields()
        self._json = JsonEntries(self._fields)
        self._reader: EntryReader = self._json
        self._joiner = Joiner(self._fields.look_inside)
        self._reorderer: Reorderer | None = None
        self._sample: str | None = None if in_order else ""
        """None once it has been judged."""
        self._top = ""
        self._tail: list[Entry] = []
        """The latest entries, whose times do not rise."""
        self._sign_at: int | None = None
        self._signs = 0

    @property
    def sampling(self) -> bool:
        return self._sample is not None and self._sign_at is not None

    @property
    def rewrites(self) -> bool:
        """What it gives is not what the file holds."""
        return self._fields.learned or self._reader is not self._json or self._reorderer is not None

    @property
    def has_programs(self) -> bool:
        return self._joiner.has_programs

    @property
    def problem(self) -> str | None:
        return "the JSON is cut short or damaged" if self._json.cut_short else None

    def feed(self, data: bytes) -> bytes:
        if self._sample is None and self._is_plain() and not may_have_json(data):
            return self._unfinished_line() + data
        # Bytes that are not UTF-8, or only a part of a character, come out as they went in.
        text = self._newlines.decode(data.decode(errors="surrogateescape"))
        return self._lines(text, final=False) if self._sample is None else self._add_to_sample(text)

    def drain(self, final: bool) -> bytes:
        """Call it when there is no more for now, until it gives nothing. With `final`, no more is expected."""
        text = self._newlines.decode("", True) if final else ""
        if self._sample is not None:
            self._sample += text
            if self._sign_at is None:
                return self._pass_on(len(self._sample) if final else self._sample.rfind("\n") + 1, final)
            if not final and self._sample.find("\n", self._sign_at) < 0:
                return b""
            text = self._judge(self._sample, final)
        data = self._lines(text, final, more_soon=False)
        while self._reorderer and final and not data:
            entries = self._reorderer.take()
            data = _encoded(self._joiner.feed(entries, final=not entries))
            if not entries:
                break
        return data + (self._unfinished_line() if self._is_plain() else b"")

    def close(self) -> None:
        if self._reorderer:
            self._reorderer.close()
            self._reorderer = None

    def _is_plain(self) -> bool:
        return not (self.rewrites or self._json.in_json)

    def _unfinished_line(self) -> bytes:
        carriage_return = b"\r" * (self._newlines.getstate()[1] & 1)
        self._newlines.reset()
        return _encoded(self._json.take_rest()) + carriage_return

    def _add_to_sample(self, text: str) -> bytes:
        searched = max(0, len(self._sample or "") - 100)
        sample = self._sample = (self._sample or "") + text
        self._top += text[: _TOP - len(self._top)]
        if self._sign_at is None and (found := SIGN.search(sample, searched)):
            self._sign_at = found.start()
        if self._sign_at is None:
            surplus = max(0, len(sample) - _BEFORE)
            return self._pass_on(
                sample.rfind("\n", 0, surplus) + 1 or (surplus > _AFTER) * surplus, final=False
            )
        if self._signs < _FEWEST_SIGNS:
            signs = (found for found in SIGN.finditer(text) if "OutOfMemory" not in found[0])
            self._signs += len(list(islice(signs, _FEWEST_SIGNS)))
        if len(sample) - self._sign_at < (_LONGEST if self._signs < _FEWEST_SIGNS else _AFTER):
            return b""
        return self._lines(self._judge(sample, final=False), final=False)

    def _pass_on(self, size: int, final: bool) -> bytes:
        """Text from before the first sign of a JVM."""
        sample = self._sample or ""
        self._sample = sample[size:]
        return self._lines(sample[:size], final)

    def _judge(self, sample: str, final: bool) -> str:
        """Chooses the reader and the order, and returns the sample."""
        at, self._sample = self._sign_at or 0, None
        trial: EntryReader
        line = sample[sample.rfind("\n", 0, at) + 1 : at + _AFTER].partition("\n")[0]
        if logfmt_entries.has_jvm_text(line):
            self._reader, trial = (logfmt_entries.LogfmtEntries(self._fields) for _ in range(2))
        elif cri_entries.RECORD.match(line):
            self._reader, trial = cri_entries.CriEntries(self._fields), cri_entries.CriEntries(self._fields)
        elif not self._json.is_document and (readers := self._columns(sample + "\n" * final, at, line)):
            self._reader, trial = readers(), readers()
            sample = self._json.take_rest() + sample
        else:
            trial = self._json.copy()
        # This also teaches the fields where the text is, so that the records before the first sign are read.
        entries = trial.feed(sample, final)
        if any(entry.partial for entry in entries):
            Joiner(self._fields.look_inside).feed(entries, final)
        order = order_of(entries, complete=(isinstance(trial, JsonEntries) and trial.is_document) or final)
        if order != "as it is":
            self._reorder(order)
        return sample

    def _columns(self, sample: str, at: int, line: str) -> Callable[[], EntryReader] | None:
        """A reader for a table, or for a prefix that tells JVMs apart. A padded name and a bar may be either."""
        layout = layout_of(sample, at, self._top)
        surely = layout and (layout.header or not layout.padded or layout.names[-1] != TEXT)
        if not surely and not may_have_json(_encoded(line)) and (prefix := prefix_of(sample)):
            return partial(PrefixedEntries, prefix)
        return partial(CsvEntries, layout, self._fields) if layout else None

    def _reorder(self, order: Order) -> "Reorderer":
        from tgcview.sources.files.reordering import Reorderer

        self._reorderer = Reorderer(self._name, order)
        return self._reorderer

    def _lines(self, text: str, final: bool, more_soon: bool = True) -> bytes:
        entries: list[Entry] = self._reader.feed(text, final)
        if self._reorderer:
            if entries:
                self._reorderer.add(entries)
            return b""
        # An export that is newest first may follow one that is not.
        entries = self._tail + entries
        start, turned = falling_tail(entries)
        start = start if turned or (more_soon and not final) else len(entries)
        entries, self._tail = entries[:start], entries[start:]
        if turned:
            self._reorder("reversed").add(self._tail)
            self._tail = []
        return _encoded(self._joiner.feed(entries, final and not turned))


def _encoded(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeError:  # JSON can spell half of a surrogate pair.
        return text.encode(errors="replace")
