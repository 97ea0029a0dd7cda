"""What the watching of a process needs from each family of JVM."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.sources.base import Action


@dataclass(frozen=True)
class Jvm:
    """A process that has a JVM's library mapped."""

    process: psutil.Process
    family: Literal["openj9", "hotspot"]
    inner_pid: int
    """Its pid in its own namespace."""
    uid: int
    gid: int
    root: Path
    """Its file system, as seen from here."""
    foreign: bool
    """It is in a container that this process is not in."""
    arguments: tuple[str, ...]
    """The VM's options, with those from the environment. Secrets are not masked."""
    environment: Mapping[str, str]
    utc_offset_s: int
    started_s: float = 0
    """On its own wall clock, to about 10 ms."""
    command: tuple[str, ...] = ()
    """The main class, jar or module, and its arguments. Secrets are not masked."""
    directory: Path = Path("/")
    """Where it resolves relative paths, as it sees that."""
    library: Path | None = None
    """Its libjvm or libj9vm, as it sees that. None for another user's JVM, which must not be touched."""

    @property
    def pid(self) -> int:
        return self.process.pid

    def path(self, inner: str | Path) -> Path:
        """Where a path of the JVM's is found from here."""
        return self.root / str(self.directory / inner).lstrip("/")

    def now_s(self) -> float:
        """On the JVM's wall clock, as events count time."""
        return time.time() + self.utc_offset_s


class Watcher(ABC):
    """Making one must not touch the JVM. `poll` runs in the source's thread, and commands in one other.

    A command may block, within its own time limit. Its failure is a TgcviewError that names the remedy.
    """

    actions: Sequence[Action] = ()
    traceable: frozenset[str] = frozenset()
    behind: bool = False
    """There is a backlog, so `poll` should be called again at once."""

    @abstractmethod
    def poll(self) -> Sequence[Event]:
        """What is new about the heap and its collections. Called four times a second, and after the JVM's exit."""

    @abstractmethod
    def act(self, name: str) -> Sequence[Event]: ...

    def set_trace(self, options: Mapping[str, bool]) -> Sequence[Event]:
        raise NotImplementedError

    def cancel(self) -> None:  # noqa: B027
        """From any thread, without blocking: make a command that is under way give up."""

    @abstractmethod
    def close(self) -> None:
        """Put back whatever was changed in the JVM, and release everything."""


def unknown_action(name: str, actions: Sequence[Action]) -> TgcviewError:
    known = ", ".join(action.name for action in actions)
    return TgcviewError(f"This JVM has no action {name!r}. It has: {known}.")
