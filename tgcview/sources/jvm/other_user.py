"""Watches a JVM that may not be touched, through those of its logs that anyone may read."""

from collections.abc import Sequence

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.vm import Notice
from tgcview.sources.jvm.contract import Jvm, Watcher
from tgcview.sources.jvm.logs import Logs


class OtherUserWatcher(Watcher):
    def __init__(self, jvm: Jvm, reason: str) -> None:
        self._reason = reason
        self._untold = [Notice(jvm.now_s(), reason)]
        self._logs = Logs(jvm)

    def poll(self) -> Sequence[Event]:
        untold, self._untold = self._untold, []
        events = self._logs.poll()
        self.behind = self._logs.behind
        return [*untold, *events]

    def act(self, name: str) -> Sequence[Event]:
        raise TgcviewError(self._reason)

    def close(self) -> None:
        self._logs.close()
