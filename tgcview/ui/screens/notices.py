"""Which of a source's notices are on the screen now."""

from pathlib import Path

from msgspec.structs import replace

from tgcview.analysis.snapshot import Snapshot
from tgcview.events.vm import Notice

_WARNING_S = 20.0
_OTHER_S = 6.0


def offered_dump(snapshot: Snapshot) -> Path | None:
    """The latest heap dump that the source has offered."""
    notices = () if snapshot.status.traits.replayed else snapshot.readings_of(Notice)
    return next((Path(notice.heap_dump) for notice in reversed(notices) if notice.heap_dump), None)


def _with_key(notice: Notice) -> Notice:
    """A report gives the command, and the dashboard has a key for it."""
    if not notice.heap_dump:
        return notice
    what = notice.text.partition(" To see ")[0]
    return replace(notice, text=f"{what} Press U to see what holds the heap.")


class Notices:
    def __init__(self) -> None:
        self._until: dict[Notice, float] = {}
        self._own: list[Notice] = []

    def add(self, text: str, now: float) -> None:
        """One of the screen's own, which no report or recording gets."""
        self._own.append(Notice(0, text, warning=False))
        self._until[self._own[-1]] = now + _WARNING_S

    def shown(self, snapshot: Snapshot, now: float) -> tuple[Notice, ...]:
        """A notice shows for some seconds from when it is first seen. Of repeats, offers of dumps, and those
        about one probe, only the latest shows.
        """
        # A recording's notices are about an earlier watch, so only key i shows them.
        notices = () if snapshot.status.traits.replayed else snapshot.readings_of(Notice)
        self._until = {
            notice: self._until.get(notice, now + (_WARNING_S if notice.warning else _OTHER_S))
            for notice in (*self._own, *notices)
        }
        due = (_with_key(notice) for notice, until in self._until.items() if now < until)
        return tuple(
            {notice.heap_dump is None and (notice.probe or notice.text): notice for notice in due}.values()
        )

    def dismiss(self) -> None:
        self._until = dict.fromkeys(self._until, 0)
