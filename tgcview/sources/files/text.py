"""From the bytes of a text file to UTF-8 lines that are out of any JSON or CSV, and oldest first."""

from typing import TYPE_CHECKING

from tgcview.formats import plain
from tgcview.formats.decoding import Decoder

if TYPE_CHECKING:
    from tgcview.sources.files.unwrapper import Unwrapper


class Text:
    """A plain log passes through as it is. Anything else goes to an Unwrapper."""

    def __init__(self, name: str, encoding: str | None) -> None:
        self._name, self._decoder = name, Decoder(name, encoding)
        self._sample: bytes | None = b""
        """None once it has been judged."""
        self._unwrapper: Unwrapper | None = None

    @property
    def sampling(self) -> bool:
        """It holds lines back, to see what they are."""
        return self._unwrapper.sampling if self._unwrapper else bool(self._sample)

    @property
    def rewrites(self) -> bool:
        """What it gives is not what the file holds."""
        return self._decoder.converts or bool(self._unwrapper and self._unwrapper.rewrites)

    @property
    def has_programs(self) -> bool:
        return bool(self._unwrapper and self._unwrapper.has_programs)

    @property
    def problem(self) -> str | None:
        return self._unwrapper.problem if self._unwrapper else None

    def feed(self, data: bytes) -> bytes:
        data = self._decoder.feed(data)
        if self._sample is not None:
            self._sample += data
            return self._judge(self._sample) if len(self._sample) >= plain.SAMPLE else b""
        if not self._unwrapper and plain.may_have_json(data):
            self._unwrapper = self._new_unwrapper(in_order=True)
        return self._unwrapper.feed(data) if self._unwrapper else data

    def drain(self, final: bool) -> bytes:
        """Call it when there is no more for now, until it gives nothing. With `final`, no more is expected."""
        data = self._judge(self._sample) if self._sample else b""
        return data + self._unwrapper.drain(final) if self._unwrapper else data

    def close(self) -> None:
        if self._unwrapper:
            self._unwrapper.close()

    def _judge(self, data: bytes) -> bytes:
        self._sample = None
        if plain.is_plain_log(data[: plain.SAMPLE]) and not plain.may_have_json(data):
            return data
        self._unwrapper = self._new_unwrapper(in_order=False)
        return self._unwrapper.feed(data)

    def _new_unwrapper(self, in_order: bool) -> "Unwrapper":
        from tgcview.sources.files.unwrapper import Unwrapper

        return Unwrapper(self._name, in_order)
