"""The time zone in which another process writes its logs."""

import io
import os
import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

_MAX_BYTES = 1 << 16
_NO_TRANSITIONS = 2 * (b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, 0, 1, 4) + bytes(6) + b"UTC\0")
"""A zone file whose closing line, a POSIX rule such as JST-9, says everything."""


def utc_offset_s(tz: str | None, root: Path, ago_s: float = 0) -> int:
    """As the C library decides: by a zone file under the process's own root, then as a rule, then UTC."""
    name = "/etc/localtime" if tz is None else tz.removeprefix(":")
    data = _read(root, Path("/usr/share/zoneinfo") / name) or _NO_TRANSITIONS + os.fsencode(f"\n{name}\n")
    # The parser would look for ever for the end of a file that was cut short.
    if data.endswith(b"\n"):
        with suppress(ValueError, AssertionError, IndexError, struct.error):
            offset = (
                (datetime.now(UTC) - timedelta(seconds=ago_s))
                .astimezone(ZoneInfo.from_file(io.BytesIO(data)))
                .utcoffset()
            )
            return round(offset.total_seconds()) if offset else 0
    return 0


def _read(root: Path, inner: Path) -> bytes:
    with suppress(OSError, ValueError):
        # An absolute link in a container would otherwise lead to the host's file.
        for _ in range(8):
            path = root / str(inner).lstrip("/")
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    return file.read(_MAX_BYTES)
            inner = inner.parent / path.readlink()
    return b""
