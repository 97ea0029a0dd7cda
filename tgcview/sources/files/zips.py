"""Lists the files in a zip, and where their bytes are. A zip that has lost its end is searched for them."""

import mmap
import struct
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple

_LOCAL = struct.Struct("<4s2xHH4xIIIHH")
_LOCAL_MAGIC, _DESCRIPTOR_MAGIC = b"PK\3\4", b"PK\7\x08"
_ENCRYPTED, _SIZES_FOLLOW = 1, 8
_STORED, _DEFLATED, _LZMA = 0, 8, 14
_SELF_DESCRIBING = (12, 93, 95)
"""bzip2, zstd and xz."""
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_MAX_DIRECTORY_BYTES = 16 << 20
"""zipfile holds all of a directory in memory, at about ten times its size."""
_UNKNOWN = 0xFFFFFFFF


class Zipped(NamedTuple):
    name: str
    offset: int = 0
    size: int = 0
    modified_s: float = 0
    before: bytes = b""
    after: bytes = b""
    crc: int | None = None
    refusal: str = ""
    """Why it cannot be read, after its name."""
    cut: bool = False


def zipped_files(file: IO[bytes]) -> Iterator[Zipped]:
    """If the directory cannot be read, the last one is a refusal with no name."""
    with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        infos = None
        with suppress(zipfile.BadZipFile, ValueError, OSError, NotImplementedError, struct.error):
            end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
            if end and end[5] > _MAX_DIRECTORY_BYTES:
                yield Zipped("", refusal="lists too many files. Unpack the logs from it.")
                return
            with zipfile.ZipFile(file) as archive:
                infos = archive.infolist()
        # The end of a cut zip may be that of another inside it.
        if infos is None or (infos and min(info.header_offset for info in infos) != 0):
            yield from _searched(data)
            yield Zipped("", refusal="is cut short or damaged, so some of its files may be missing.")
        else:
            yield from (_located(data, info) for info in infos if not info.filename.endswith("/"))


def _located(data: mmap.mmap, info: zipfile.ZipInfo, cut: bool = False) -> Zipped:
    name, method = info.filename, info.compress_type
    header = data[info.header_offset : info.header_offset + _LOCAL.size]
    if len(header) < _LOCAL.size or not header.startswith(_LOCAL_MAGIC):
        return Zipped(name, refusal="is damaged in the zip.")
    if info.flag_bits & _ENCRYPTED:
        return Zipped(name, refusal="is encrypted. Unpack the zip with its password first.")
    offset = info.header_offset + _LOCAL.size + sum(_LOCAL.unpack(header)[-2:])
    size = max(0, min(info.compress_size, len(data) - offset))
    found = Zipped(
        name, offset, size, time.mktime((*info.date_time, 0, 0, -1)), cut=cut or size < info.compress_size
    )
    if method == _DEFLATED:
        trailer = b"" if found.cut else struct.pack("<II", info.CRC, info.file_size & _UNKNOWN)
        return found._replace(before=_GZIP_HEADER, after=trailer)
    if method == _LZMA and size > 9:
        ends_itself = info.flag_bits & 2
        header = data[offset + 4 : offset + 9] + (
            b"\xff" * 8 if ends_itself else struct.pack("<Q", info.file_size)
        )
        return found._replace(offset=offset + 9, size=size - 9, before=header)
    if method == _STORED or method in _SELF_DESCRIBING:
        return found._replace(crc=info.CRC if method == _STORED and not found.cut else None)
    return Zipped(
        name, refusal=f"is compressed by zip's method {method}, which is not read. Unpack it first."
    )


def _searched(data: mmap.mmap) -> Iterator[Zipped]:
    """Each file has a header before it. Its sizes are there, or else after it."""
    at = 0
    while 0 <= (at := data.find(_LOCAL_MAGIC, at)) <= len(data) - _LOCAL.size:
        _, flags, method, crc, size, plain_size, name_size, extra_size = _LOCAL.unpack_from(data, at)
        name_at = at + _LOCAL.size
        info = zipfile.ZipInfo(data[name_at : name_at + name_size].decode(errors="replace"))
        start, cut = name_at + name_size + extra_size, False
        if size == _UNKNOWN and extra_size >= 20 and start <= len(data):
            plain_size, size = struct.unpack_from("<QQ", data, name_at + name_size + 4)
        if flags & _SIZES_FOLLOW:
            end = _descriptor_after(data, start)
            size, cut = (end or len(data)) - start, not end
            if end:
                crc, _, plain_size, more = struct.unpack("<4I", data[end + 4 : end + 20].ljust(16, b"\0"))
                plain_size = plain_size or (more if data[end + 16 : end + 18] != b"PK" else 0)
        info.header_offset, info.flag_bits, info.compress_type = at, flags, method
        info.CRC, info.compress_size, info.file_size = crc, size, plain_size
        if not info.filename.endswith("/"):
            yield _located(data, info, cut)
        at = min(len(data), start + max(0, size))


def _descriptor_after(data: mmap.mmap, start: int) -> int:
    """Where the sizes after a file are, or 0. They must fit, as their mark may also occur in the file."""
    at = start - 1
    while 0 <= (at := data.find(_DESCRIPTOR_MAGIC, at + 1)) <= len(data) - 16:
        if struct.unpack_from("<I", data, at + 8)[0] == (at - start) & _UNKNOWN:
            return at
    return 0
