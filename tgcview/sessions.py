"""The sessions of one dashboard, as the user goes from one JVM to another."""

from tgcview.session import Session


class Sessions:
    def __init__(self, first: Session, keep_first: bool) -> None:
        self._all = [first]
        self._kept = first if keep_first else None
        self._current = first

    def of_jvm(self, pid: int) -> Session:
        """The JVM that was watched until now is let go of, and put back as it was."""
        from tgcview.sources.jvm.source import JvmSource

        session = next((each for each in (self._current, self._kept) if each and _watches(each, pid)), None)
        if session is None:
            session = Session(JvmSource(pid), detail=True)
            session.start()
            self._all.append(session)
        if self._current not in (session, self._kept):
            self._current.source.close()
        self._current = session
        return session

    def close(self) -> list[str]:
        """Gives what could not be put back."""
        for session in self._all:
            session.source.close()
        for session in self._all:
            session.close()
        return [words for session in self._all if (words := session.source.parting_words)]


def _watches(session: Session, pid: int) -> bool:
    vm = session.snapshot().vm
    return (
        session.status.kind == "jvm"
        and session.status.state == "running"
        and vm is not None
        and vm.pid == pid
    )
