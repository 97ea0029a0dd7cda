"""Looks for a JVM's output in a text whose head showed no log."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

from tgcview.errors import TgcviewError
from tgcview.formats import hs_err
from tgcview.formats.collection_search import CollectionSearch
from tgcview.sources.files.head import FileHead
from tgcview.sources.files.inputs import Input

SEARCHED = 64 << 20
"""Of a text in which nothing is recognised. A dump is searched to its end, as all of it would be read anyway."""
_DUMP_STARTS = (b"0SECTION       TITLE subcomponent", *(banner.encode() for banner in hs_err.BANNERS))


def with_late_output(found: FileHead) -> FileHead:
    """The same head, unless the rest of the file has collections, a javacore or a crash report."""
    is_dump = found.kind == "dump"
    if found.whole or not (is_dump or (found.kind == "text" and not found.lost)):
        return found
    search = CollectionSearch(even_one=is_dump)
    with suppress(TgcviewError), closing(found.open_text() if is_dump else found.open_bytes()) as source:
        for data in source.to_the_end() if is_dump else _without_nuls(source):
            if search.finds_in(data) or (not is_dump and any(map(search.latest.__contains__, _DUMP_STARTS))):
                return replace(found, kind="mixed", dump_format=None, problem="")
    return found


def _without_nuls(source: Input) -> Iterator[bytes]:
    """UTF-16 then has the same words."""
    while source.plain_bytes < SEARCHED and (data := source.read()) is not None:
        yield data.replace(b"\0", b"") if b"\0" in data else data
