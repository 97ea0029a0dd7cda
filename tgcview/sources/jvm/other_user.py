"""Watches a JVM that may not be touched, through those of its logs that anyone may read."""

from collections.abc import Sequence

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.vm import Notice
from tgcview.sources.jvm import remedies
from tgcview.sources.jvm.contract import Jvm, Watcher
from tgcview.sources.jvm.logs import Logs
from tgcview.sources.jvm.system import user_name


def why_closed(jvm: Jvm) -> str:
    return (
        f"JVM {jvm.pid} runs as {user_name(jvm.uid)} and is closed to you, so only its process and any log that you"
        f" may read are shown. For the rest, {remedies.for_closed(jvm)}"
    )


class OtherUserWatcher(Watcher):
    def __init__(self, jvm: Jvm, reason: str) -> None:
        super().__init__(jvm)
        self._reason = self.why_not_attachable = reason
        self._pending = [Notice(jvm.now_s(), reason)]
        self._logs = Logs(jvm)

    def poll(self) -> Sequence[Event]:
        pending, self._pending = self._pending, []
        events = self._logs.poll()
        self.behind = self._logs.behind
        return [*pending, *events]

    def probe(self, name: str, duration_s: float | None = None) -> Sequence[Event]:
        raise TgcviewError(self._reason)

    def _release(self) -> None:
        self._logs.close()
