"""What the dashboard's keys ask of a source, and what to say in answer."""

from collections.abc import Sequence
from typing import NoReturn

from tgcview.analysis.snapshot import Snapshot
from tgcview.errors import TgcviewError
from tgcview.events.options import OPTIONS, options_for_key
from tgcview.events.vm import Notice
from tgcview.panels.catalogue import pane_of
from tgcview.panels.pane import flag
from tgcview.session.session import Session
from tgcview.sources.base import Action, Can

SPEEDS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32)
_NOT_OFFERED = {
    "collect": "A log cannot be asked for a collection.",
    "memory": "Only a live JVM is asked for its memory categories. Press p to pick one.",
    "histogram": "Only a live JVM is asked for a class histogram. Press p to pick one.",
    "agent": "The agent is for a live OpenJ9 that does not have it yet.",
}


class Controls:
    """Each method gives the words to show, or refuses with a TgcviewError. None of them blocks."""

    def __init__(self, session: Session) -> None:
        self._session, self._source = session, session.source
        self.hidden: frozenset[str] = frozenset()
        self._asked: dict[str, bool] = {}
        self._notices: Sequence[Notice] = ()

    def keys(self) -> tuple[tuple[str, str], ...]:
        """For the footer."""
        offered = {
            ("A", "agent"): any(action.name == "agent" for action in self._source.actions),
            ("a", "ask"): bool(self._source.actions),
            ("g", "collect"): Can.COLLECT in self._source.can,
            ("m", "methods"): self._source.kind == "simulated",
            ("l", "locks"): self._source.kind == "simulated",
            ("< >", "speed"): Can.SET_SPEED in self._source.can,
        }
        return tuple(key for key, there in offered.items() if there)

    def saw(self, snapshot: Snapshot) -> None:
        """What the source has not confirmed yet is remembered, so that two quick presses cancel."""
        if (notices := snapshot.readings_of(Notice)) != self._notices:
            # It may have refused.
            self._notices, self._asked = notices, {}
        self._asked = {
            name: on for name, on in self._asked.items() if on != (name in (snapshot.enabled or ()))
        }

    def switch(self, names: Sequence[str], snapshot: Snapshot) -> str | None:
        key, live = OPTIONS[names[0]].key, self._source.kind == "jvm"
        group = frozenset(options_for_key(key) if key else ())
        able = [name for name in names if name in self._source.traceable]
        if not able and key and (live or not self._source.traceable):
            self.hidden ^= group
            return None
        if not able:
            raise TgcviewError(
                f"This VM does not have {flag(*names)}."
                if self._source.traceable
                else f"That cannot be turned on from here. Start the JVM with {flag(*names)}."
            )
        self._require(Can.SET_TRACE, "This source cannot change what is traced.")
        enabled = snapshot.enabled
        on = not any(self._asked.get(name, not live if enabled is None else name in enabled) for name in able)
        self._asked |= dict.fromkeys(able, on)
        self._source.set_trace(dict.fromkeys(able, on))
        if not live:
            return f"{flag(*able)} is {'on' if on else 'off'}"
        self.hidden = self.hidden - group if on else self.hidden | group
        return (
            f"Asked the JVM to {'start' if on else 'stop'} logging for {pane_of(able[0]).of(snapshot).title}"
        )

    def collect(self) -> str:
        self._require(Can.COLLECT, _NOT_OFFERED["collect"])
        self._source.collect()
        return "Asked the VM for a global collection"

    def change_speed(self, step: int) -> str:
        self._require(Can.SET_SPEED, "Only the simulated VM has a speed.")
        now = self._source.speed or SPEEDS[-1]
        speed = next((each for each in SPEEDS[::step] if (each - now) * step > 0), now)
        self._source.set_speed(speed)
        return f"Speed ×{speed:g}, or as near as this machine can manage"

    def action(self, name: str) -> Action:
        if found := next((action for action in self._source.actions if action.name == name), None):
            return found
        if self._source.kind != "jvm" or (name == "agent" and self._source.actions):
            raise TgcviewError(_NOT_OFFERED[name])
        raise self._closed_to_requests()

    def refuse_actions(self) -> NoReturn:
        if self._source.kind != "jvm":
            raise TgcviewError("Only a live JVM has requests to choose from. Press p to pick one.")
        raise self._closed_to_requests()

    def _closed_to_requests(self) -> TgcviewError:
        self._require_running()
        return TgcviewError("This JVM cannot be asked for that. Press i for the reason.")

    def act(self, action: Action) -> str:
        self._require_running()
        self._source.act(action.name)
        return f"Asked the JVM: {action.title}"

    def _require(self, what: Can, otherwise: str) -> None:
        if what not in self._source.can:
            raise TgcviewError(otherwise)
        self._require_running()

    def _require_running(self) -> None:
        if self._session.status.state != "running":
            raise TgcviewError("The VM has stopped. Its data is still here, and e exports it.")
