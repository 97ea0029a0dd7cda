"""Which of the files that were asked for are worth reading, and what to say if none is."""

from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.formats.table import TextDump
from tgcview.sources.files.contents import heads_at, nothing_in
from tgcview.sources.files.head import FileHead
from tgcview.sources.files.late_output import with_late_output
from tgcview.sources.files.names import display_name
from tgcview.sources.files.paths import InputPaths

_RECOGNISED = ("log", "trace", "messages", "mixed", "dump", "heap", "flight")


def is_recognised(found: FileHead) -> bool:
    return found.kind in _RECOGNISED


class Selection:
    def __init__(self, paths: InputPaths, encoding: str | None) -> None:
        self.paths, self.encoding = paths, encoding
        self.stamps = paths.asked_for()
        self.heads = [
            head if head.member else with_late_output(head)
            for path, stamp in self.stamps.items()
            for head in heads_at(path, stamp.identity, encoding, named=path in paths.files)
        ]
        """Of the files that were there at the start, and of those in a piped archive."""
        read = self.to_read(self.heads)
        self.only_heap_dumps = bool(read) and all(map(_is_of_heap, read)) and not paths.pipes

    def worth_reading(self, found: FileHead) -> bool:
        """A file in a folder must be recognised by its head. A named file is read to its end."""
        return is_recognised(found) or (found.kind == "text" and not found.whole and self.is_named(found))

    def to_read(self, heads: list[FileHead]) -> list[FileHead]:
        return list(filter(self.worth_reading, heads))

    def is_named(self, found: FileHead) -> bool:
        """It is a file that the user named, or is in an archive that is named or piped."""
        if not found.member:
            return found.path in self.paths.files
        pipes = (Path(display_name(path)) for path in self.paths.pipes)
        return any(found.path.is_relative_to(path) for path in (*self.paths.files, *pipes))

    def nothing_found(self, name: str) -> TgcviewError:
        for path in self.paths.files:
            if heads := [found for found in self.heads if found.path.is_relative_to(path)]:
                return nothing_in(path, heads)
        if lost := next((found for found in self.heads if found.lost), None):
            return nothing_in(lost.path, [lost])
        return TgcviewError(
            f"{name} holds no GC log, -Xtgc file or dump. Folders inside it are not searched."
        )


def _is_of_heap(found: FileHead) -> bool:
    return found.kind == "heap" or (isinstance(found.dump_format, TextDump) and found.dump_format.of_heap)
