"""Flight recordings (.jfr), read by each chunk's own metadata. Recognising one imports nothing."""

from mmap import mmap

from tgcview.events.samples import Samples

_PIECE = 1 << 20


def is_flight_recording(head: bytes) -> bool:
    return head.startswith(b"FLR\0")


def started_ns(head: bytes) -> int:
    """When its first chunk began."""
    return int.from_bytes(head[32:40])


def read_samples(data: bytes | mmap) -> list[Samples]:
    """Their times are in UTC. A damaged recording gives what can be read, and raises if that is nothing."""
    from tgcview.formats.jfr.chunks import Chunks
    from tgcview.formats.jfr.samples import SampleReader

    reader = SampleReader()
    pieces = (data[at : at + _PIECE] for at in range(0, len(data), _PIECE))
    return [samples for chunk in Chunks(pieces, "The flight recording") for samples in reader.read(chunk)]
