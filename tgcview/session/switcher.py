"""The sessions of one dashboard, as the user goes from one JVM to another."""

import threading

from tgcview.session.session import Session
from tgcview.sources.base import Source


class SessionSwitcher:
    def __init__(self, first: Session, keep_first: bool) -> None:
        self._sources = [first.source]
        self._kept = first if keep_first else None
        self._current = first
        self._behind: Session | None = None

    def of_jvm(self, pid: int) -> Session:
        """The JVM that was watched until now is let go of, and put back as it was."""
        from tgcview.sources.jvm.source import JvmSource

        session = next(
            (each for each in (self._current, self._kept, self._behind) if each and _watches(each, pid)), None
        )
        if session is None:
            session = self._start(JvmSource(pid))
        return self._turn_to(session)

    def beside(self, source: Source) -> Session:
        """The present session goes on, for `back`, unless it is itself one of these."""
        self._behind = self._behind or self._current
        return self._turn_to(self._start(source))

    def back(self) -> Session | None:
        behind, self._behind = self._behind, None
        return behind and self._turn_to(behind)

    def _start(self, source: Source) -> Session:
        session = Session(source, detail=True)
        session.start()
        self._sources.append(source)
        return session

    def _turn_to(self, session: Session) -> Session:
        if self._current not in (session, self._kept, self._behind):
            threading.Thread(target=self._current.close).start()
        self._current = session
        return session

    def close(self) -> list[str]:
        """Gives what could not be put back."""
        for source in self._sources:
            source.close()
        for session in filter(None, {self._current, self._kept, self._behind}):
            session.close()
        return [words for source in self._sources if (words := source.closing_message)]


def _watches(session: Session, pid: int) -> bool:
    vm = session.snapshot().vm
    return (
        session.status.traits.attached
        and session.status.state == "running"
        and vm is not None
        and vm.pid == pid
    )
