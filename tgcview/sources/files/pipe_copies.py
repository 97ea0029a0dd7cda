"""A pipe as a file."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tgcview.sources.files.names import STDIN, unreadable


@contextmanager
def as_file(path: Path) -> Iterator[Path]:
    """Copies a pipe to a temporary file, for a reader that must seek or read twice."""
    try:
        if path != STDIN and not path.is_fifo():
            yield path
            return
        with (
            os.fdopen(os.dup(0), "rb") if path == STDIN else path.open("rb") as pipe,
            tempfile.NamedTemporaryFile(prefix="tgcview-") as copy,
        ):
            shutil.copyfileobj(pipe, copy)
            copy.flush()
            yield Path(copy.name)
    except OSError as error:
        raise unreadable(path, error) from None
