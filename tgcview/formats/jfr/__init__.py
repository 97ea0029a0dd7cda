"""Flight recordings (.jfr), read by each chunk's own metadata. Recognising one loads no reader."""

from mmap import mmap

from msgspec.structs import replace

from tgcview.errors import TgcviewError
from tgcview.events.samples import Samples

_PIECE = 1 << 20


def is_flight_recording(head: bytes) -> bool:
    return head.startswith(b"FLR\0")


def started_ns(head: bytes) -> int:
    """When its first chunk began."""
    return int.from_bytes(head[32:40])


def read_samples(data: bytes | mmap) -> list[Samples]:
    """Their times are in UTC. A damaged recording gives what can be read with the cause in `lacks`, or raises."""
    from tgcview.formats.jfr.chunks import Chunks
    from tgcview.formats.jfr.samples import SampleReader
    from tgcview.formats.jfr.thread_totals import topped_up

    reader = SampleReader()
    pieces = (data[at : at + _PIECE] for at in range(0, len(data), _PIECE))
    chunks = Chunks(pieces, "The flight recording")
    found = [samples for chunk in chunks for samples in topped_up(chunk, reader.read(chunk))]
    if chunks.problem and not found:
        raise TgcviewError(f"{chunks.problem}. No sample in it can be read.")
    return [replace(each, lacks=f"{chunks.problem}.") for each in found] if chunks.problem else found
