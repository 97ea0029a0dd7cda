"""Which of a source's notices are on the screen now."""

from tgcview.analysis.snapshot import Snapshot
from tgcview.events.vm import Notice

_WARNING_S = 20.0
_OTHER_S = 6.0


class Notices:
    def __init__(self) -> None:
        self._until: dict[Notice, float] = {}

    def shown(self, snapshot: Snapshot, now: float) -> tuple[Notice, ...]:
        """A notice shows for some seconds from when it is first seen. Repeats show once."""
        # A recording's notices are about an earlier watch, so only key i shows them.
        notices = () if snapshot.status.traits.replayed else snapshot.readings_of(Notice)
        self._until = {
            notice: self._until.get(notice, now + (_WARNING_S if notice.warning else _OTHER_S))
            for notice in notices
        }
        return tuple({notice.text: notice for notice, until in self._until.items() if now < until}.values())

    def dismiss(self) -> None:
        self._until = dict.fromkeys(self._until, 0)
