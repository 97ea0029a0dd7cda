"""What a bare `tgcview` says of the real JVMs beside its simulated one."""

from contextlib import suppress
from pathlib import PurePosixPath

from tgcview.errors import TgcviewError
from tgcview.sources import jvm

_NAMED = 3
_NAME_LENGTH = 24


def mention() -> str | None:
    with suppress(TgcviewError):
        return words_for(jvm.names_by_pid())
    return None


def words_for(names: dict[int, str]) -> str | None:
    if not names:
        return None
    listed = [f"{pid} {_short(name)}".strip() for pid, name in list(names.items())[:_NAMED]]
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    found, which = ("1 real JVM runs", "it") if len(names) == 1 else (f"{len(names)} real JVMs run", "one")
    return (
        f"This VM is simulated. {found} on this machine: {', '.join(listed)}{more}. Press p to watch {which}."
    )


def _short(main: str) -> str:
    name = PurePosixPath(main).name
    return (name if name.endswith((".jar", ".war", ".java")) else name.rpartition(".")[2])[:_NAME_LENGTH]
