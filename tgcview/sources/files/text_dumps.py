"""Reads the dumps in a text file, which may hold the lines of several programs."""

from collections.abc import Iterable, Iterator
from contextlib import closing

from msgspec.structs import replace

from tgcview.formats import wrapping
from tgcview.formats.lines import Lines
from tgcview.formats.origins import MAX_ORIGINS
from tgcview.formats.table import TextDump
from tgcview.sources.files.head import HEAD, FileHead
from tgcview.sources.files.inputs import Input
from tgcview.sources.files.undated import FoundDump

_MAX_HELD = 32 << 20
"""Characters, of all programs but the first together."""


class _Programs:
    """Streams the lines of the first program, and holds those of the others."""

    def __init__(self, name: str, pieces: Iterable[bytes]) -> None:
        self.first_head = ""
        self.others: dict[str, list[str]] = {}
        self.overflowed = False
        self._name, self._pieces = name, pieces

    def first_lines(self) -> Iterator[str]:
        """A last line with no line end is left out, because it may be cut short."""
        lines, first, held = Lines(self._name), None, 0
        for data in self._pieces:
            for wrapped in lines.feed(data).split("\n")[:-1]:
                line = wrapping.without_prefixes(wrapped)
                origin = wrapping.origin(wrapped) if len(line) < len(wrapped) else ""
                if origin == (first := origin if first is None else first):
                    self.first_head += f"{line}\n" if len(self.first_head) < HEAD // 4 else ""
                    yield line
                elif (held := held + len(line) + 1) < _MAX_HELD and len(self.others) <= MAX_ORIGINS:
                    self.others.setdefault(origin, []).append(line)
                else:
                    self.overflowed = True


def dumps_of(head: FileHead) -> list[FoundDump]:
    assert isinstance(head.dump_format, TextDump)
    with closing(head.open_text()) as source:
        return read_dumps(source, source.to_the_end(), head.dump_format)


def read_dumps(source: Input, pieces: Iterable[bytes], row: TextDump) -> list[FoundDump]:
    """The `pieces` are all the text of the `source`."""
    programs = _Programs(source.name, pieces)
    first = row.read(lines := programs.first_lines())
    for _ in lines:
        pass
    dumps = [
        row.read(iter(own)) for own in programs.others.values() if row.matches("\n".join(own)[:HEAD].encode())
    ]
    dumps = [first, *dumps] if not dumps or row.matches(programs.first_head.encode()) else dumps
    problem = "the other programs in this file have too many lines" if programs.overflowed else source.problem
    if problem:
        dumps[-1] = replace(dumps[-1], problems=(*dumps[-1].problems, (1, problem)))
    return [FoundDump(dump, source.name, source.written_s) for dump in dumps]
