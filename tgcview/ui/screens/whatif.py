"""Tries VM options on the run that is shown."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from tgcview.errors import TgcviewError
from tgcview.ui.screens.base import ListPage
from tgcview.ui.screens.chrome import Key, View
from tgcview.whatif import report as whatif
from tgcview.whatif.prediction import Prediction
from tgcview.whatif.settings import can_try
from tgcview.widgets.blocks import Block, Note
from tgcview.widgets.draw import draw

_TEXT_WIDTH = 104


class WhatIf(ListPage):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("w", "watch"), Binding("tab,shift+tab", "choose")]
    topic = (
        "What if",
        "Estimates the application from the gencon collections in view, and runs that on the simulated VM under"
        " the options that you give: -Xmx, -Xms, -Xmn, -Xgc:scvTenureAge=, -Xgcpolicy:optthruput,"
        " -Xdisableexplicitgc. The real JVM is not touched. Key w runs the simulation on the dashboard, and w there"
        " comes back. tgcview whatif --suggest searches for settings.",
    )

    def __init__(
        self,
        view: View,
        options: Sequence[str],
        predict: Callable[[Sequence[str]], Prediction],
        watch: Callable[[Prediction], None],
        close: Callable[[], None],
    ) -> None:
        super().__init__(view)
        self._predict, self._watch, self._release = predict, watch, close
        self._left_out = [option for option in options if not can_try(option)]
        self._input = Input(
            " ".join(filter(can_try, options)), "VM options, such as -Xmn160m -Xmx512m", id="options"
        )
        self._answer: Prediction | Note = Note("Give the options to try. What is not given stays as it is.")
        self._asked = 0

    def body(self) -> ComposeResult:
        self._input.border_title = "What if the JVM ran with"
        yield self._input
        yield from super().body()

    def keys(self) -> Sequence[Key]:
        if self._input.has_focus:
            return [("esc", "back"), ("enter", "predict")]
        watch = [("w", "watch it run")] if isinstance(self._answer, Prediction) else []
        return [("esc", "back"), ("enter", "other options"), *watch, ("↑ ↓", "scroll")]

    def on_mount(self) -> None:
        self.call_after_refresh(self.on_input_submitted if self._input.value else self.action_choose)

    def on_unmount(self) -> None:
        self._release()

    def on_descendant_focus(self) -> None:
        self.show(self.view)

    def update(self) -> None:
        answer, width = self._answer, min(_TEXT_WIDTH, self.lines.width)
        groups: list[Sequence[Block]] = (
            [[answer]]
            if isinstance(answer, Note)
            else [
                [whatif.verdict(answer)],
                *([block] for block in whatif.comparison(answer, narrow=width < 90)),
                whatif.to_collect(answer.unknown),
                whatif.caveats(answer),
                *([block] for block in whatif.calibrated(answer.workload)),
            ]
        )
        if self._left_out:
            groups.insert(
                0, [Note(f"What-if cannot try this part of the advice: {' '.join(self._left_out)}")]
            )
        lines = [
            line for group in groups if group for line in (*(x for b in group for x in draw([b], width)), [])
        ]
        self.set_title("Prediction", "simulated")
        self.set_heading([])
        self.lines.show(len(lines), lines.__getitem__)

    def action_choose(self) -> None:
        self._input.focus()

    def action_watch(self) -> None:
        if isinstance(self._answer, Prediction):
            self._watch(self._answer)

    def on_input_submitted(self) -> None:
        self._asked += 1
        self._show_answer(self._asked, Note("◌ Simulating…", "warning"))
        self.lines.focus()
        arguments = (self._asked, self._input.value.split(), self.app.call_from_thread)
        threading.Thread(target=self._predict_in_thread, args=arguments, daemon=True).start()

    def _predict_in_thread(self, number: int, options: Sequence[str], call: Callable[..., object]) -> None:
        answer: Prediction | Note
        try:
            answer = self._predict(options)
        except TgcviewError as error:
            answer = Note(f"× {' '.join(str(error).split())}", "critical")
        with suppress(RuntimeError):  # The app has ended.
            call(self._show_answer, number, answer)

    def _show_answer(self, number: int, answer: Prediction | Note) -> None:
        if number == self._asked and self.is_attached:
            self._answer = answer
            self.show(self.view)
