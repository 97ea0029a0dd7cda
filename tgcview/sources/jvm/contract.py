"""What the watching of a process needs from each family of JVM."""

import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import psutil

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.commands import Activity, ProbeOffer, Use
from tgcview.events.vm import Probing
from tgcview.sources.jvm import namespaces
from tgcview.sources.jvm.dumping.state import DumpState
from tgcview.sources.jvm.probes import PROBES
from tgcview.sources.jvm.probes.probe import Method, Probe
from tgcview.sources.jvm.sampling.control import SamplingControl
from tgcview.sources.jvm.system import opened

_MAX_LINKS = 40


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
    """Its working directory, as a path in its own file system."""
    library: Path | None = None
    """Its libjvm or libj9vm, in its own file system. None for another user's JVM, which must not be touched."""

    @property
    def pid(self) -> int:
        return self.process.pid

    def path(self, inner: str | Path) -> Path:
        """Where a path of the JVM's is found from here. Its last part may still be a link."""
        path = self.directory / inner
        if self.root != Path("/"):
            path = self.resolved(path.parent) / path.name
        return self.root / str(path).lstrip("/")

    def resolved(self, inner: str | Path) -> Path:
        """Follows links as the JVM would. The kernel would follow an absolute one into tgcview's own root."""
        done, left, links = Path("/"), list((self.directory / inner).parts), 0
        while left:
            path = Path(os.path.normpath(done / left.pop(0)))
            try:
                target = (self.root / str(path).lstrip("/")).readlink() if path.name else None
            except (OSError, ValueError):
                target = None
            if target and (links := links + 1) <= _MAX_LINKS:
                left[:0] = target.parts
            else:
                done = path
        return done

    @contextmanager
    def entered(self, folder: Path) -> Iterator[int]:
        """Opens a resolved folder. It follows no link, since one in a container would lead to the host's files."""
        with ExitStack() as stack:
            step = stack.enter_context(opened(self.root, os.O_PATH))
            for name in folder.parts[1:]:
                step = stack.enter_context(opened(name, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, step))
            yield step

    def is_read_only(self, folder: Path) -> bool:
        """If it does not exist, whether the file system on which it would be made is."""
        for path in (folder, *folder.parents):
            with suppress(OSError, ValueError):
                return bool(os.statvfs(self.path(self.resolved(path))).f_flag & os.ST_RDONLY)
        return False

    def creating_files(self) -> AbstractContextManager[None]:
        """Needed around the making of any file in its folders. Import nothing within it."""
        return namespaces.creating_as(self.pid, self.uid, self.gid)

    def now_s(self) -> float:
        """On the JVM's wall clock, as events count time."""
        return time.time() + self.utc_offset_s


class Watcher(ABC):
    """Making one must not touch the JVM. `poll` runs in the source's thread, and commands in one other.

    A command may block, within its own time limit. Its failure is a TgcviewError that names the remedy.
    """

    attachable: bool = False
    why_not_attachable: str | None = None
    traceable: frozenset[str] = frozenset()
    behind: bool = False
    """There is a backlog, so `poll` should be called again at once."""

    def __init__(self, jvm: Jvm) -> None:
        self.jvm = jvm
        self._cancelled = threading.Event()
        self._closing = False
        self.busy_s = 0.0
        """How long the JVM has taken over all its commands."""
        self.activity: Activity | None = None
        self.dumps = DumpState()
        self.sampling = SamplingControl(jvm)
        self.announce: Callable[[Probing], None] = lambda _: None
        """For a probe that goes on long after the JVM has answered: which pauses are tgcview's own."""
        self._undo: dict[str, Callable[[Any], None]] = {}

    @property
    def probes(self) -> tuple[ProbeOffer, ...]:
        return tuple(
            _offer(probe, method, self._use(probe, method))._replace(is_on=method.is_on(self))
            for probe in PROBES
            if self.attachable and (method := self._method(probe)) and method.offered(self)
        )

    def diagnostic_probes(self) -> tuple[ProbeOffer, ...]:
        """Each with its obstacle. If the JVM takes no requests, only those that would name a culprit."""
        methods = {probe.name: method for probe in PROBES if (method := self._method(probe))}
        if self.attachable:
            return tuple(self._as_it_is_now(offer, methods[offer.name]) for offer in self.probes)
        return tuple(
            _offer(probe, methods[probe.name], probe.use)._replace(obstacle=self.why_not_attachable)
            for probe in PROBES
            if probe.name in methods and probe.level != "lasting"
            if probe.use and probe.use.explains and not probe.use.only_if_found
        )

    def _use(self, probe: Probe, method: Method[Any]) -> Use | None:
        if not (probe.use and method.useful(self)):
            return None
        return probe.use._replace(adds=method.adds(self) or probe.use.adds)

    def _as_it_is_now(self, offer: ProbeOffer, method: Method[Any]) -> ProbeOffer:
        cost = method.estimate(self) if method.estimate else offer.cost
        return offer._replace(cost=cost, obstacle=method.obstacle(self))

    @property
    def is_cancelled(self) -> bool:
        return self._cancelled.is_set() or not threading.main_thread().is_alive()

    @abstractmethod
    def poll(self) -> Sequence[Event]:
        """What is new about the heap and its collections. Called four times a second, and after the JVM's exit."""

    def probe(self, name: str, duration_s: float | None = None) -> Sequence[Event]:
        methods = {probe.name: method for probe in PROBES if (method := self._method(probe))}
        if name not in methods:
            raise TgcviewError(f"This JVM has no probe {name!r}. It has: {', '.join(methods)}.")
        # Register the undo before running, since a request that timed out may still take effect.
        if undo := methods[name].undo:
            self._undo[name] = undo
        if duration_s is not None and (run_for := methods[name].run_for):
            return run_for(self, duration_s)
        return methods[name].run(self)

    @contextmanager
    def own_pause(self, *, recorder: bool = False) -> Iterator[None]:
        """Around a request that stops the JVM, where the source has not announced the whole probe as one."""
        self.announce(Probing(self.jvm.now_s(), recorder=recorder))
        try:
            yield
        finally:
            self.announce(Probing(self.jvm.now_s(), done=True, recorder=recorder))

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Around the wait for a command's answer."""
        began = time.monotonic()
        try:
            yield
        finally:
            self.busy_s += time.monotonic() - began

    def set_trace(self, options: Mapping[str, bool]) -> Sequence[Event]:
        raise NotImplementedError

    def cancel(self) -> None:
        """From any thread, without blocking: make a command that is under way give up."""
        if not self._closing:
            self._cancelled.set()

    def close(self) -> None:
        """Put back whatever was changed in the JVM, and release everything."""
        # Undoing may need a command of its own, which must not be cancelled.
        self._closing = True
        self._cancelled.clear()
        with ExitStack() as steps:
            steps.callback(self._release)
            while self._undo:
                steps.callback(self._undo.popitem()[1], self)

    @abstractmethod
    def _release(self) -> None: ...

    def _method(self, probe: Probe) -> Method[Any] | None:
        return probe.hotspot if self.jvm.family == "hotspot" else probe.openj9


def _offer(probe: Probe, method: Method[Any], use: Use | None) -> ProbeOffer:
    return ProbeOffer(
        probe.name, probe.key, probe.level, method.title, method.cost, use, by_key=method.by_key
    )
