"""The starts of real -Xtgc files, and a way to read text."""

from functools import cache

from tests.corpus import DATA, read
from tgcview.formats.tgc.reader import TgcReader

SAMPLES = DATA / "tgc"
NAMES = sorted(path.name.removesuffix(".tgc.gz") for path in SAMPLES.glob("*.tgc.gz"))


def lines_in(path):
    return read(path).decode(errors="replace").split("\n")[:-1]


@cache
def lines_of(name):
    return tuple(lines_in(SAMPLES / f"{name}.tgc.gz"))


def parse(lines):
    """The records, and the lines that were refused."""
    reader = TgcReader()
    refused = [line for line in lines if not reader.feed(line)]
    reader.flush()
    return reader.take(), refused


def records_in(text):
    records, refused = parse(text.split("\n"))
    assert not refused
    return records


@cache
def records_of(name, kind=object):
    return [record for record in parse(lines_of(name))[0] if isinstance(record, kind)]
