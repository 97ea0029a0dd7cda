"""The keys that ask something of the VM: traces, its speed and probes."""

from collections.abc import Sequence
from functools import partial

from tgcview.events.commands import Can, ProbeOffer
from tgcview.events.options import options_for_key
from tgcview.panels import table
from tgcview.sources.jvm.probes import PROBES
from tgcview.ui.navigation import Navigation
from tgcview.ui.screens.confirm import Confirm
from tgcview.ui.screens.live import Probes
from tgcview.ui.screens.pickers import Options
from tgcview.ui.screens.zoom import Zoom


class Requesting(Navigation):
    def action_trace(self, key: str) -> None:
        self._switch_trace(options_for_key(key))

    def action_options(self) -> None:
        self._open(Options(self.view, self._switch_trace))

    def _switch_trace(self, names: Sequence[str]) -> None:
        self._run_command(partial(self._controls.switch, names, self.view.snapshot))

    def action_speed(self, step: int) -> None:
        self._run_command(partial(self._controls.change_speed, step))

    def action_probes(self) -> None:
        if offers := self.session.status.commands.probes:
            self._open(Probes(self.view, offers, self.action_probe))
        else:
            self._run_command(self._controls.refuse_probe)

    def action_probe(self, name: str) -> None:
        commands = self.session.status.commands
        if name == "collect" and Can.COLLECT in commands.can:
            self._run_command(self._controls.collect)
        elif (offer := commands.probe(name)) and offer.is_on:
            self._run_command(partial(self._controls.probe, offer))
        elif offer:
            # That list has the cost for the JVM as it is now.
            offer = next(
                (each for each in self.session.source.diagnostic_probes() if each.name == name), offer
            )
            cost = f"{offer.cost} {offer.by_key}".strip()
            self.push_screen(Confirm(f"{offer.title}?", cost, "go ahead", partial(self._probe, offer)))
        else:
            self._run_command(self._controls.refuse_probe)

    def _probe(self, offer: ProbeOffer) -> None:
        if self.view.frozen:
            self.action_freeze()
        self._run_command(partial(self._controls.probe, offer))
        self._reveal_answer(offer.name)

    def _reveal_answer(self, probe: str) -> None:
        if name := next(row.pane for row in PROBES if row.name == probe):
            self._reveal(table.named(name))

    def on_zoom_probe_due(self, message: Zoom.ProbeDue) -> None:
        self.session.source.probe(message.offer.name)
