"""The chunks of a recording that can be read, and an account of what is wrong with the others."""

from collections.abc import Iterable, Iterator

from tgcview import units
from tgcview.errors import TgcviewError
from tgcview.formats.jfr.chunk import Chunk
from tgcview.formats.jfr.decoder import Damaged
from tgcview.formats.jfr.framing import HEADER, Header, RawChunk, last_flush, split_chunks
from tgcview.formats.jfr.metadata import Metadata

_YEAR_2200_NS, _TEN_YEARS_NS = 7_258_118_400 * 10**9, 315_360_000 * 10**9
_UNFINISHED = "is unfinished, as its JVM was killed or is still running"


class Chunks:
    """Iterate once. Raises at the end if no chunk could be read."""

    def __init__(self, pieces: Iterable[bytes], name: str) -> None:
        self._pieces, self._name = pieces, name
        self.problem: str | None = None
        """The first one."""

    def __iter__(self) -> Iterator[Chunk]:
        metadata: Metadata | None = None
        for raw in split_chunks(self._pieces, self._name):
            if chunk := self._open(raw, metadata):
                metadata = chunk.metadata
                yield chunk
                if chunk.damaged:
                    self._note(
                        f"is damaged: {units.count(len(chunk.damaged))} of its records could not be read"
                    )
            del raw, chunk
        if metadata is None:
            raise TgcviewError(f"{self.problem}. Nothing in it can be read.")

    def _open(self, raw: RawChunk, earlier: Metadata | None) -> Chunk | None:
        header, size = raw.header, len(raw.data)
        if header is None:
            self._note(f"is cut short in the header of a chunk, at byte {raw.offset + size:,}")
            return None
        if not header.finished:
            self._note(_UNFINISHED)
        elif size < header.size:
            self._note(
                f"is cut short: the chunk at byte {raw.offset:,} has {size:,} of its {header.size:,} bytes"
            )
        elif size > header.size:
            self._note(f"is damaged: what follows byte {raw.offset + header.size:,} is not a chunk")
        if not _has_clock(header):
            self._note(f"is damaged in the header at byte {raw.offset:,}")
            return None
        # What follows an unfinished chunk's last flush refers to constants that were never written.
        data = raw.data[: max(HEADER.size, header.size)]
        try:
            chunk = Chunk(data, header, earlier)
        except Damaged:
            self._note(f"is damaged in the description of its events, in the chunk at byte {raw.offset:,}")
            return None
        if chunk.read_bytes < len(data):
            self._note(f"is damaged at byte {raw.offset + chunk.read_bytes:,}")
        flush = None if chunk.is_whole else last_flush(data[: chunk.read_bytes], header)
        if flush and 0 < flush.duration_ns < header.duration_ns:
            # Rates are over the time that is left, and later samples have lost their stacks.
            return Chunk(
                data[: max(HEADER.size, flush.size)],
                header._replace(duration_ns=flush.duration_ns),
                chunk.metadata,
            )
        return chunk

    def _note(self, problem: str) -> None:
        self.problem = self.problem or f"{self._name} {problem}"


def _has_clock(header: Header) -> bool:
    in_range = 0 < header.start_ns < _YEAR_2200_NS and 0 <= header.duration_ns < _TEN_YEARS_NS
    return in_range and 1000 <= header.ticks_per_s <= 10**11
