"""gzip, a piece at a time, with a limit on how far it may expand."""

import zlib

from tgcview.errors import TgcviewError

MAGIC = b"\x1f\x8b"
PIECE = 1 << 16
MAX_RATIO = 200
"""GC logs shrink 10 to 30 times."""
_ALLOWANCE = 8 << 20


class Inflater:
    def __init__(self, name: str) -> None:
        self._name = name
        self._member = zlib.decompressobj(wbits=31)
        self._allowance = _ALLOWANCE
        self._damaged = False

    @property
    def problem(self) -> str | None:
        """What is wrong, if the input ends here."""
        if self._damaged:
            return "the gzip data is damaged, so what came before it may be wrong too"
        return None if self._member.eof else "the gzip data is cut short"

    def feed(self, data: bytes) -> bytes:
        self._allowance = min(self._allowance, _ALLOWANCE) + MAX_RATIO * len(data)
        pieces = []
        while data and not self._damaged:
            if self._member.eof:
                if not (data := data.lstrip(b"\0")):
                    break
                self._member = zlib.decompressobj(wbits=31)
            # A call that fails returns nothing, so small steps save more of what precedes the damage.
            step, data = data[:4096], data[4096:]
            try:
                pieces.append(self._member.decompress(step))
            except zlib.error:
                self._damaged = True
                break
            data = self._member.unused_data + data
            self._allowance -= len(pieces[-1])
            if self._allowance < 0:
                raise TgcviewError(
                    f"{self._name} expands more than {MAX_RATIO} times, which no GC log does."
                    " If you trust it, unpack it first."
                )
        return b"".join(pieces)
