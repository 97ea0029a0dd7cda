"""What there is to read at a path: the file itself, or the files in it if it is an archive."""

from collections.abc import Sequence
from pathlib import Path

from tgcview.errors import TgcviewError
from tgcview.sources.files.head import FileHead, read_head
from tgcview.sources.files.names import display_name

PROGRAMS = (".jar", ".war", ".ear", ".jmod", ".class")
"""These are zips, or fill them, and hold no logs."""


def heads_at(path: Path, identity: tuple[int, int], encoding: str | None, named: bool) -> list[FileHead]:
    """At least one. Only for a file that the user named is trouble an error."""
    try:
        return opened(read_head(path, identity, encoding), named)
    except TgcviewError as error:
        if named:
            raise
        return [FileHead(path, "unusable", f"was passed over: {error}")]


def opened(head: FileHead, named: bool) -> list[FileHead]:
    if head.kind != "archive":
        return [head]
    if not named and head.path.suffix in PROGRAMS:
        return [FileHead(head.path, "unusable", "is a Java program, not a GC log.")]
    from tgcview.sources.files.archives import heads_in  # Slow to load.

    return heads_in(head, named)


def nothing_in(path: Path, heads: Sequence[FileHead]) -> TgcviewError:
    """The error for a file or an archive in which nothing can be read."""
    found = next((each for each in heads if each.lost), heads[0] if len(heads) == 1 else None)
    if found:
        return TgcviewError(f"{display_name(found.path)} {found.problem}")
    return TgcviewError(
        f"None of the {len(heads):,} files in {display_name(path)} is a GC log, -Xtgc file or dump."
        " If they are text in another encoding, name it with --encoding."
    )
