"""Finds the logs and dumps in a zip or a tar. No file is ever written by a member's own path."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tarfile import TarInfo

from tgcview.errors import TgcviewError
from tgcview.formats import table
from tgcview.formats.inflate import ExpandsTooFar
from tgcview.sources.files.contents import PROGRAMS
from tgcview.sources.files.head import FileHead, read_member_head
from tgcview.sources.files.inputs import Input
from tgcview.sources.files.late_output import with_late_output
from tgcview.sources.files.members import Budget, Member, Spool, Store
from tgcview.sources.files.names import display_name, unreadable
from tgcview.sources.files.tars import Tar
from tgcview.sources.files.zips import zipped_files

MAX_DEPTH = 3
"""Of archives inside archives, with the outermost."""
MAX_MEMBERS = 10_000
_ENOUGH = 2 << 20
"""Of a member, to tell whether it is worth reading."""


class _Unpacking:
    def __init__(self, archive: FileHead, named: bool) -> None:
        self.heads: list[FileHead] = []
        self._encoding, self._wants_text, self._name = archive.encoding, named, display_name(archive.path)
        self._budget = archive.member.budget if archive.member else Budget(self._name, archive.size)
        self._members = 0
        self._spool: Spool | None = None

    def unpack(self, source: Input, row: table.Archive, depth: int) -> None:
        store = Store(file) if (file := source.plain_file()) else None
        (self._zip if row.name == "zip" else self._tar)(source, store, depth)

    def _zip(self, source: Input, store: Store | None, depth: int) -> None:
        path, store = source.path, store or Spool.of(source)
        for each in zipped_files(store.file):
            if not each.name:
                self._refuse(path, each.refusal)
            elif not (inner := self._path_of(path, each.name)):
                continue
            elif each.refusal:
                self._refuse(inner, each.refusal)
            else:
                member = Member(
                    inner, store, each.offset, each.size, int(each.modified_s * 1e9), self._budget
                )
                problem = "the zip is cut short" if each.cut else None
                self._add(
                    replace(member, before=each.before, after=each.after, crc=each.crc, problem=problem),
                    depth,
                )

    def _tar(self, source: Input, store: Store | None, depth: int) -> None:
        tar = Tar(source.to_the_end())
        for info in tar.files():
            if not (path := self._path_of(source.path, info.name)):
                continue
            if info.issparse():
                self._refuse(path, "is stored as a sparse file, which is not read. Unpack it first.")
            elif store:
                self._add(
                    self._tarred(path, info, store, info.offset_data, source.size - info.offset_data), depth
                )
            else:
                self._copy(path, info, tar.pieces(info.size), depth)
        if problem := source.problem or (not tar.whole and "the tar is cut short or damaged"):
            self._refuse(source.path, f"is not whole: {problem}.")

    def _tarred(self, path: Path, info: TarInfo, store: Store, offset: int, present: int) -> Member:
        problem = "the tar is cut short" if present < info.size else None
        size = min(present, info.size)
        return Member(path, store, offset, size, int(info.mtime) * 10**9, self._budget, problem=problem)

    def _copy(self, path: Path, info: TarInfo, pieces: Iterator[bytes], depth: int) -> None:
        """A compressed tar can be read only in its own order, so what is worth reading is kept in a spool."""
        spool = self._spool = self._spool or Spool()
        start, count, wanted = spool.size, len(self.heads), None
        for _ in spool.add(display_name(path), pieces):
            if wanted is None and _ENOUGH <= spool.size - start < info.size:
                head = self._head(self._tarred(path, info, spool, start, spool.size - start))
                if not (wanted := head.kind != "unusable"):
                    self.heads.append(replace(head, member=None, whole=True, lost=False))
                    break
        else:
            self._add(self._tarred(path, info, spool, start, spool.size - start), depth)
        if not any(head.member for head in self.heads[count:]):
            spool.cut(start)

    def _add(self, member: Member, depth: int) -> None:
        head = with_late_output(self._head(member))
        if not isinstance(head.dump_format, table.Archive):
            self._wants_text &= head.kind in ("text", "unusable")
            self.heads.append(head if self._worth_keeping(head) else replace(head, member=None, whole=True))
        elif depth == MAX_DEPTH:
            self._refuse(
                member.path, f"is an archive inside {MAX_DEPTH} others. Unpack the outer ones first."
            )
        else:
            with closing(head.open_bytes()) as source:
                self.unpack(source, head.dump_format, depth + 1)

    def _head(self, member: Member) -> FileHead:
        try:
            return read_member_head(member, self._encoding)
        except ExpandsTooFar:
            raise
        except TgcviewError as error:
            return FileHead(member.path, "unusable", f"was passed over: {error}")

    def _worth_keeping(self, head: FileHead) -> bool:
        """Text in which nothing was recognised is read to its end only if the archive has nothing else."""
        return head.kind != "unusable" and (head.kind != "text" or (self._wants_text and not head.whole))

    def _path_of(self, archive: Path, name: str) -> Path | None:
        """None for what is passed over in silence."""
        parts = [part for part in name.replace("\\", "/").replace("\0", "").split("/") if part.strip(".")]
        if not parts or parts[-1].startswith(".") or "__MACOSX" in parts or name.lower().endswith(PROGRAMS):
            return None
        self._members += 1
        if self._members > MAX_MEMBERS:
            raise TgcviewError(
                f"{self._name} holds more than {MAX_MEMBERS:,} files. Unpack the logs from it."
            )
        return archive.joinpath(*parts)

    def _refuse(self, path: Path, problem: str) -> None:
        self.heads.append(FileHead(path, "unusable", problem, lost=True))


def heads_in(archive: FileHead, named: bool) -> list[FileHead]:
    """One for each file. Those that are to be read have a member."""
    assert isinstance(archive.dump_format, table.Archive)
    unpacking = _Unpacking(archive, named)
    try:
        with closing(archive.open_bytes()) as source:
            unpacking.unpack(source, archive.dump_format, depth=1)
    except OSError as error:
        raise unreadable(archive.path, error) from None
    if any(head.kind not in ("text", "unusable") for head in unpacking.heads):
        return [replace(h, member=None, whole=True) if h.kind == "text" else h for h in unpacking.heads]
    return unpacking.heads or [FileHead(archive.path, "unusable", "is an archive with no log in it.")]
