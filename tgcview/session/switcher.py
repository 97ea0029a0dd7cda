"""The sessions of one dashboard, as the user goes from one JVM to another."""

import threading

from tgcview.session.session import Session
from tgcview.sources.base import Source


class SessionSwitcher:
    def __init__(self, first: Session, keep_first: bool) -> None:
        self._sources = [first.source]
        self._kept_open = first if keep_first else None
        self._current = first
        self._before_temporary: Session | None = None

    def of_jvm(self, pid: int) -> Session:
        """Switches to that JVM. The previous session is closed, unless it is kept open."""
        from tgcview.sources.jvm.source import JvmSource

        for session in (self._current, self._kept_open, self._before_temporary):
            if session and _watches(session, pid):
                return self._switch_to(session)
        return self._switch_to(self._start(JvmSource(pid)))

    def start_temporary(self, source: Source) -> Session:
        """Switches to a what-if replica or a heap dump. The session before it keeps running meanwhile."""
        self._before_temporary = self._before_temporary or self._current
        return self._switch_to(self._start(source))

    def end_temporary(self) -> Session | None:
        previous, self._before_temporary = self._before_temporary, None
        return previous and self._switch_to(previous)

    def _start(self, source: Source) -> Session:
        session = Session(source, detail=True)
        session.start()
        self._sources.append(source)
        return session

    def _switch_to(self, session: Session) -> Session:
        if self._current not in (session, self._kept_open, self._before_temporary):
            threading.Thread(target=self._current.close).start()
        self._current = session
        return session

    def close(self) -> list[str]:
        """Returns the sources' closing messages."""
        for source in self._sources:
            source.close()
        for session in filter(None, {self._current, self._kept_open, self._before_temporary}):
            session.close()
        return [words for source in self._sources if (words := source.closing_message)]


def _watches(session: Session, pid: int) -> bool:
    vm, status = session.snapshot().vm, session.status
    return status.traits.attached and status.state == "running" and vm is not None and vm.pid == pid
