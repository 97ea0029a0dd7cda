"""Puts the entries of an export in order, on disk."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from tgcview.errors import TgcviewError
from tgcview.formats.exports.entries import Entry
from tgcview.formats.exports.order import Order, Pages, Places

_PIECE = 1 << 17
_IN_ORDER = """
    select text, origin, partial, channel, plain from entries join pages using (page)
    order by seconds, page, key, case when newest_first then number else abs(number) end
"""


class Reorderer:
    """A database with no name is a private temporary file, which SQLite sorts in bounded memory."""

    def __init__(self, name: str, order: Order) -> None:
        self._name, self._places, self._pages = name, Places(order), Pages(order)
        self._sorted: sqlite3.Cursor | None = None
        with self._reporting():
            self._database = sqlite3.connect("", check_same_thread=False)
            self._database.execute(
                "create table entries (page, key, number, text, origin, partial, channel, plain)"
            )
            self._database.execute("create table pages (page integer primary key, seconds, newest_first)")

    def add(self, entries: Iterable[Entry]) -> None:
        rows, pages = [], {}
        for each in map(self._places.turned, entries):
            page = self._pages.of(each)
            pages[page.number] = page
            text, origin, channel = map(_stored, (each.text, each.origin, each.channel))
            rows.append(
                (page.number, *self._places.of(each), text, origin, each.partial, channel, each.plain)
            )
        with self._reporting():
            self._database.executemany("insert into entries values (?, ?, ?, ?, ?, ?, ?, ?)", rows)
            self._database.executemany("replace into pages values (?, ?, ?)", pages.values())

    def take(self) -> list[Entry]:
        """The next few in order. When it gives none, it is empty and can be filled again."""
        entries: list[Entry] = []
        size = 0
        with self._reporting():
            self._sorted = self._sorted or self._database.execute(_IN_ORDER)
            for text, origin, partial, channel, plain in self._sorted:
                entries.append(Entry(_loaded(text), _loaded(origin), None, partial, _loaded(channel), plain))
                if (size := size + len(text) + 1) >= _PIECE:
                    break
            if not entries:
                self._database.execute("delete from entries")
                self._sorted = None
        return entries

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise TgcviewError(
                f"{self._name} is not in the order of time, and sorting it failed: {error}."
                " Set TMPDIR to a disk with room for it."
            ) from None


def _stored(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _loaded(data: bytes) -> str:
    return data.decode(errors="surrogatepass")
