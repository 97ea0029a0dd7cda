"""Tells quickly whether a text has collections in it, without reading it as a log."""

from tgcview.events.gc import Work
from tgcview.formats.stream import read_events
from tgcview.formats.unsupported import looks_like_a_log

_KEPT = 1 << 12
"""Of each piece with a word in it, so that lines about collections count even if they are far apart."""
_LONGEST_PAUSE = 1 << 14
_WORDS = (b"GC(", b"[GC", b"[Full GC", b"exclusive-start")
"""Searching for these is many times faster than any pattern."""
_RARE_WORDS = (b"<gc-end ", b"<af type", b"<sys id", b'Safepoint "', b"Total time for which")


class CollectionSearch:
    def __init__(self, even_one: bool) -> None:
        """Several lines about collections always count. With `even_one`, so does one that can be read."""
        self.latest = b""
        """The latest piece, after the end of the one before."""
        self._even_one = even_one
        self._near_words = b""

    def finds_in(self, piece: bytes) -> bool:
        self.latest = data = self.latest[-(_LONGEST_PAUSE if self._even_one else 64) :] + piece
        words = _WORDS + _RARE_WORDS * self._even_one
        if not piece or not (places := [at for word in words if (at := data.find(word)) >= 0]):
            return False
        if self._even_one:
            return looks_like_a_log(data) or any(isinstance(event, Work) for event in read_events(data))
        found = looks_like_a_log(self._near_words + data)
        self._near_words = self._near_words[-8 * _KEPT :] + data[min(places) :][:_KEPT] + b"\n"
        return found
