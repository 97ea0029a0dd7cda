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
"""An empty zone file. Appending a POSIX rule such as JST-9 lets ZoneInfo parse that rule."""


def utc_offset_s(tz: str | None, root: Path, ago_s: float = 0) -> int:
    """Reads TZ as the C library does: as a zone file under the process's root, else a POSIX rule, else UTC."""
    name = "/etc/localtime" if tz is None else tz.removeprefix(":")
    data = _read(root, Path("/usr/share/zoneinfo") / name) or _NO_TRANSITIONS + os.fsencode(f"\n{name}\n")
    # ZoneInfo loops for ever on a truncated file.
    if data.endswith(b"\n"):
        with suppress(ValueError, AssertionError, IndexError, struct.error):
            moment = datetime.now(UTC) - timedelta(seconds=ago_s)
            offset = moment.astimezone(ZoneInfo.from_file(io.BytesIO(data))).utcoffset()
            return round(offset.total_seconds()) if offset else 0
    return 0


def _read(root: Path, inner: Path) -> bytes:
    with suppress(OSError, ValueError):
        # Follow links by hand: an absolute link in a container would lead to the host's file.
        for _ in range(8):
            path = root / str(inner).lstrip("/")
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    return file.read(_MAX_BYTES)
            inner = inner.parent / path.readlink()
    return b""
