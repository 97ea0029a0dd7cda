import os
import sys
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tgcview.commands.common import (
    SETTINGS,
    Output,
    fail_on_option,
    keep_dumps_option,
    output_options,
    profile_option,
    record_option,
    say,
)
from tgcview.commands.ending import SIGNALS, exit_status, parse_gates, signals_received

if TYPE_CHECKING:
    from tgcview.commands.prompt import Prompt
    from tgcview.diagnose.diagnosis import Diagnosis

_LAST_SAMPLES_S = 4.0
_STEP_S = 0.2
_STEP_WHILE_ASKING_S = 0.05


@click.command(context_settings=SETTINGS)
@click.argument("source", metavar="PID|sim[:WORKLOAD] [-- VM-OPTIONS]", required=False)
@click.option("--duration", metavar="T", default="30s", show_default=True, help="How long to watch.")
@click.option("--yes", is_flag=True, help="Allow heavy probes, which walk the heap, without asking.")
@click.option("--agent", is_flag=True, help="Allow loading the native agent into OpenJ9 without asking.")
@keep_dumps_option
@output_options("text, markdown, html, json, csv or collapsed")
@profile_option
@record_option
@fail_on_option
@click.pass_obj
def command(
    vm_options: Sequence[str],
    /,
    source: str | None,
    duration: str,
    yes: bool,
    agent: bool,
    keep_dumps: Path | None,
    format: str | None,
    output: Path | None,
    profile: str | None,
    record: Path | None,
    fail_on: Sequence[str],
) -> None:
    """Watch a JVM, probe it, and name the culprits: who allocates, a busy thread, a lock's owner, a leak.

    It takes light probes, such as thread dumps and samples, and asks before anything that costs more.
    Ctrl-C ends it early, with the report so far.
    """
    from tgcview import reports
    from tgcview.commands.prompt import Prompt
    from tgcview.diagnose.consent import Consent
    from tgcview.diagnose.diagnosis import Diagnosis
    from tgcview.session.request import Request, seconds_of

    if not source:
        raise click.UsageError("Give a JVM's pid, which tgcview ps shows, or sim.")
    request = Request(
        [source], vm_options=vm_options, record=record, agent_for_dumps=agent, keep_dumps=keep_dumps
    )
    if not request.is_running_vm:
        way = (
            f"For files, use: tgcview report {source}"
            if os.path.lexists(source)
            else "tgcview ps lists the pids"
        )
        raise click.UsageError(f"'{source}' is neither a pid nor sim. {way}.")
    duration_s, gates = seconds_of(duration), parse_gates(fail_on)
    target = Output.checked(output, format, request.sources, record)
    reports.check_format(target.format, profile)
    prompt = Prompt()
    with signals_received(SIGNALS) as signals, closing(request.session(live=True, detail=False)) as session:
        session.start()
        diagnosis = Diagnosis(session, duration_s, Consent(heavy=yes, lasting=agent, can_ask=prompt.can_ask))
        with closing(prompt):
            _run(diagnosis, prompt, signals)
        deadline, received = time.monotonic() + _LAST_SAMPLES_S, len(signals)
        while diagnosis.is_collecting and len(signals) == received and time.monotonic() < deadline:
            time.sleep(_STEP_WHILE_ASKING_S)
        session.finish(lambda: bool(signals))
        snapshot = request.result(session)
        target.write(reports.diagnosis_pieces(snapshot, target.format, target.width, profile))
    with suppress(OSError):
        for line in (session.source.closing_message or "").splitlines():
            say(line)
        # These formats are read by programs, so whoever runs the command would not see it.
        if target.path or target.format in ("json", "csv", "collapsed"):
            for line in reports.diagnosis_remarks(snapshot):
                say(line)
    sys.exit(2 if snapshot.status.error else exit_status(gates, snapshot, signals, watching=True))


def _run(diagnosis: "Diagnosis", prompt: "Prompt", signals: Sequence[int]) -> None:
    while not diagnosis.result:
        if signals:
            diagnosis.stop("It was interrupted.")
        diagnosis.step()
        prompt.show(diagnosis)
        time.sleep(_STEP_WHILE_ASKING_S if diagnosis.taking or diagnosis.result else _STEP_S)
