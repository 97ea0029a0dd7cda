"""Reads the dumps in a text file, which may hold the lines of several programs."""

from collections.abc import Iterator

from msgspec.structs import replace

from tgcview.formats import wrapping
from tgcview.formats.base import Dump
from tgcview.formats.lines import Lines
from tgcview.formats.origins import MAX_ORIGINS
from tgcview.formats.table import TextDump
from tgcview.sources.files.head import HEAD
from tgcview.sources.files.inputs import Input

_MAX_HELD = 32 << 20
"""Characters, of all programs but the first together."""


class _Programs:
    """Streams the lines of the first program, and holds those of the others."""

    def __init__(self, source: Input) -> None:
        self.first_head = ""
        self.others: dict[str, list[str]] = {}
        self.overflowed = False
        self._source = source

    def first_lines(self) -> Iterator[str]:
        """A last line with no line end is left out, because it may be cut short."""
        lines, first, held = Lines(self._source.name), None, 0
        for data in self._source.to_the_end():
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


def read_dumps(source: Input, row: TextDump) -> list[Dump]:
    programs = _Programs(source)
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
    return dumps
