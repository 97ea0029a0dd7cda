"""`tgcview whatif`."""

import os
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tgcview import units
from tgcview.commands import dashboard
from tgcview.commands.common import NOT_PIPED, SETTINGS, Output, encoding_option, output_options, span_options
from tgcview.errors import TgcviewError

if TYPE_CHECKING:
    from tgcview.vm_protocol.calibration import Settings, Workload
    from tgcview.whatif.prediction import Predictor
    from tgcview.whatif.suggest import Goal, Suggestion


@click.command(context_settings=SETTINGS)
@click.argument("sources", nargs=-1, metavar="SOURCE... [-- VM-OPTIONS]")
@click.option("--suggest", is_flag=True, help="Try a range of settings, and rank them.")
@click.option(
    "--budget", metavar="SIZE", help="The largest heap to suggest, as in 2g.  [default: the log's -Xmx]"
)
@click.option(
    "--goal", type=click.Choice(["throughput", "pause"]), help="What to rank by.  [default: throughput]"
)
@click.option("--watch", is_flag=True, help="Watch the calibrated workload run, on the dashboard.")
@click.option("--run", type=click.IntRange(1), metavar="N", help="Of several JVMs or restarts, the Nth.")
@span_options
@encoding_option
@output_options("text, markdown, html or json")
@dashboard.theme_option
@click.pass_obj
def command(
    vm_options: Sequence[str],
    /,
    suggest: bool,
    budget: str | None,
    goal: "Goal | None",
    watch: bool,
    format: str | None,
    output: Path | None,
    theme: str | None,
    **asked: Any,
) -> None:
    """Predict what other settings would do to the application behind an OpenJ9 gencon log.

    \b
      tgcview whatif gc.xml -- -Xmn160m
      tgcview whatif gc.xml gc.tgc --suggest --budget 2g --goal pause

    VM-OPTIONS: -Xmx, -Xms, -Xmn, -Xmns, -Xmnx, -Xgc:scvTenureAge=, -Xgcpolicy:gencon or optthruput,
    -Xdisableexplicitgc. What is not given stays as in the log.
    """
    from tgcview.formats.verbosegc.shapes import in_full
    from tgcview.session.request import Request
    from tgcview.whatif import report as whatif
    from tgcview.whatif import settings
    from tgcview.whatif.calibration_input import CalibrationInput
    from tgcview.whatif.observer import Observers
    from tgcview.whatif.prediction import Predictor
    from tgcview.whatif.simulator import Simulator

    request, suggest = Request(**asked), suggest or bool(budget or goal)
    if not request.sources:
        raise click.UsageError("Give a gencon log, and the options to try after --.")
    if "-" in request.sources and os.isatty(0):
        raise TgcviewError(NOT_PIPED)
    if suggest and vm_options:
        raise TgcviewError(
            "--suggest chooses the options itself. Bound it with --budget, and leave out those after --."
        )
    if watch and (format or output):
        raise TgcviewError("--watch opens the dashboard and writes no report. Leave out --format and -o.")
    settings.given(vm_options)
    budget_bytes = None if budget is None else units.parse_size(budget) or 0
    if budget_bytes is not None and not 8 << 20 <= budget_bytes <= settings.MAX_BYTES:
        raise TgcviewError(f"--budget {budget}: give a size from 8m with its unit, such as 512m or 2g.")
    target = Output.checked(output, format, request.sources)
    if target.format not in whatif.FORMATS:
        raise TgcviewError(
            f"A prediction has no {target.format} form. Choose from {', '.join(whatif.FORMATS)}."
        )
    with closing(Simulator()) as simulator:
        observers = Observers(in_full)
        snapshot, _ = request.read(observers)
        logged = CalibrationInput(snapshot, observers.of_run.get(snapshot.run))
        chosen = settings.changed(logged.settings, vm_options) if vm_options else logged.settings
        predictor = Predictor(
            logged, simulator.calibrate(logged.observed, logged.settings), simulator.outcome
        )
        goal = goal or "throughput"
        tried = _search(predictor, budget_bytes or logged.settings.max_heap_bytes, goal) if suggest else []
        chosen = tried[0].settings if tried else chosen
        if not watch:
            target.write([whatif.render(predictor.predict(chosen), target.format, tried, goal)])
            return
    _watch(predictor.workload, chosen, theme, piped="-" in request.sources)


def _search(predictor: "Predictor", budget_bytes: int, goal: "Goal") -> "list[Suggestion]":
    from tgcview.whatif.suggest import candidates, evaluate, ranked

    every = candidates(predictor, budget_bytes)
    hidden = not sys.stderr.isatty()
    with click.progressbar(
        every, label="Trying settings", file=sys.stderr, show_pos=True, hidden=hidden
    ) as bar:
        return ranked([evaluate(predictor, each) for each in bar], goal, predictor.logged.settings)


def _watch(workload: "Workload", settings: "Settings", theme: str | None, piped: bool) -> None:
    from tgcview.session.session import Session
    from tgcview.ui import themes
    from tgcview.whatif.session import replica_source

    palette = themes.load(theme or themes.DEFAULT)
    dashboard.watch(Session(replica_source(workload, settings), detail=True), palette, piped)
