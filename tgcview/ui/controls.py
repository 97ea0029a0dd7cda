"""What the dashboard's keys ask of a source, and what to say in answer."""

from collections.abc import Sequence
from typing import NoReturn

from tgcview.analysis.snapshot import Snapshot
from tgcview.errors import TgcviewError
from tgcview.events.commands import Can, ProbeOffer
from tgcview.events.options import OPTIONS, options_for_key
from tgcview.events.vm import Notice
from tgcview.panels.pane import flag
from tgcview.panels.table import pane_of
from tgcview.session.session import Session

SPEEDS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32)


class Controls:
    """Each method returns a message to show, or raises a TgcviewError. None of them blocks."""

    def __init__(self, session: Session) -> None:
        self._session, self._source = session, session.source
        self.hidden: frozenset[str] = frozenset()
        self._asked: dict[str, bool] = {}
        self._notices: Sequence[Notice] = ()

    def keys(self) -> tuple[tuple[str, str], ...]:
        """For the footer."""
        commands = self._source.commands
        offered = {
            ("A", "agent"): commands.probe("agent"),
            ("a", "ask"): commands.probes and self._session.status.traits.attached,
            ("g", "collect"): Can.COLLECT in commands.can,
            ("l", "locks"): Can.PROFILE in commands.can,
            ("< >", "speed"): Can.SET_SPEED in commands.can,
        }
        return tuple(key for key, there in offered.items() if there)

    def note_snapshot(self, snapshot: Snapshot) -> None:
        """Drops the confirmed trace switches. Pending ones are kept, so that a second press reverses the first."""
        if (notices := snapshot.readings_of(Notice)) != self._notices:
            # A new notice may be the refusal of a pending switch.
            self._notices, self._asked = notices, {}
        self._asked = {
            name: on for name, on in self._asked.items() if on != (name in (snapshot.enabled or ()))
        }

    def switch(self, names: Sequence[str], snapshot: Snapshot) -> str | None:
        key, live = OPTIONS[names[0]].key, self._session.status.traits.attached
        traceable = self._source.commands.traceable
        group = frozenset(options_for_key(key) if key else ())
        able = [name for name in names if name in traceable]
        if not able and key and (live or not traceable):
            self.hidden ^= group
            return None
        if not able:
            raise TgcviewError(
                f"This VM does not have {flag(*names)}."
                if traceable
                else f"That cannot be turned on from here. Start the JVM with {flag(*names)}."
            )
        self.require_running()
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
        self.require_running()
        self._source.collect()
        return "Asked the VM for a global collection"

    def change_speed(self, step: int) -> str:
        if Can.SET_SPEED not in self._source.commands.can:
            raise TgcviewError("Only the simulated VM has a speed.")
        self.require_running()
        now = self._source.speed or SPEEDS[-1]
        speed = next((each for each in SPEEDS[::step] if (each - now) * step > 0), now)
        self._source.set_speed(speed)
        return f"Speed ×{speed:g}, or as near as this machine can manage"

    def probe(self, offer: ProbeOffer) -> str:
        self.require_running()
        self._source.probe(offer.name)
        return f"{'Switching off' if offer.is_on else 'Asked the JVM'}: {offer.title}"

    def refuse_probe(self) -> NoReturn:
        if not self._session.status.traits.attached:
            raise TgcviewError("Only a live JVM can be asked for that. Press p to pick one.")
        self.require_running()
        way = "a for what it can be asked" if self._source.commands.probes else "i for the reason"
        raise TgcviewError(f"This JVM cannot be asked for that. Press {way}.")

    def require_running(self) -> None:
        if self._session.status.state != "running":
            raise TgcviewError("The VM has stopped. Its data is still here, and e exports it.")
