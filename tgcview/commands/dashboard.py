"""`tgcview [SOURCE...]`."""

import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import click

from tgcview import __version__
from tgcview.commands.common import NOT_PIPED, SETTINGS, keep_dumps_option, source_options
from tgcview.errors import TgcviewError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

    from tgcview.app import Dashboard
    from tgcview.session.session import Session
    from tgcview.widgets.palette import Palette

theme_option = click.option(
    "--theme",
    envvar="TGCVIEW_THEME",
    metavar="NAME",
    help="dark, light, high-contrast, colour-blind or a .toml file.",
)


@click.command(context_settings=SETTINGS)
@source_options
@keep_dumps_option
@theme_option
@click.version_option(__version__, prog_name="tgcview")
@click.pass_obj
def command(vm_options: Sequence[str], /, theme: str | None, **asked: Any) -> None:
    """top for a garbage collector. Press ? in it for the keys.

    \b
      tgcview                            a simulated VM, live
      tgcview sim:leak -- -Xmx128m       another workload, with OpenJ9's options
      tgcview ps                         the JVMs on this machine
      tgcview 4711                       a live JVM, by its pid
      tgcview diagnose 4711              probe it for 30 s, and name the culprits
      tgcview run -- java -jar app.jar   start a JVM with tracing on, and watch it
      tgcview gc.xml gc.tgc javacore*    logs, traces, javacores and recordings, or their folder
      kubectl logs -f pod | tgcview -    standard input
      tgcview report gc.xml -o gc.html   a report, with no terminal
      tgcview compare old.log new.log    two runs side by side
      tgcview whatif gc.xml -- -Xmn160m  predict what a setting would do
      tgcview serve 4711                 metrics for Prometheus
      tgcview completion bash            completion for the shell; also zsh and fish

    Each command has its own --help.

    Workloads: service, steady, leak, warmup, midlife, fragment, explicit, batch.
    """
    from tgcview.session.request import Request
    from tgcview.ui import themes

    palette = themes.load(theme or themes.DEFAULT)
    request = Request(**asked, vm_options=vm_options)
    if request.record:
        # Checked first, or a refusal would leave a recording that blocks its file name.
        _check_terminal("-" in request.sources)
    watch(
        request.session(live=True),
        palette,
        "-" in request.sources,
        request.run,
        keep_open=request.record is not None,
        mention_jvms=not request.sources,
    )


def watch(
    session: "Session",
    palette: "Palette",
    piped: bool,
    run: int | None = None,
    *,
    keep_open: bool = False,
    mention_jvms: bool = False,
) -> NoReturn:
    """Shows the session until the user leaves, and then closes it and exits."""
    with closing(session), terminal(piped):
        from tgcview.app import Dashboard

        app = Dashboard(session, palette, run, keep_open=keep_open, mention_jvms=mention_jvms)
        closing_message = show(app)
    for words in closing_message:
        click.echo(words)
    if app.session.status.error:
        raise TgcviewError(app.session.status.error)
    sys.exit(app.return_code)


def show(app: "Dashboard") -> list[str]:
    """Runs the app and closes its sources. Returns the lines to print afterwards."""
    from tgcview.widgets.line import safe

    try:
        app.run()
    finally:
        # SIGHUP comes twice, from the terminal and the shell. The second must not interrupt the clean-up.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        problems = app.sessions.close()
    return [
        *(f"Wrote {path}" for path in app.written),
        *(f"tgcview: {safe(line)}" for text in problems for line in text.splitlines()),
    ]


def _check_terminal(piped: bool) -> None:
    if piped and os.isatty(0):
        raise TgcviewError(NOT_PIPED)
    if not os.isatty(1):
        raise TgcviewError("The dashboard needs a terminal. Without one, use: tgcview report SOURCE")
    if not piped and not os.isatty(0):
        raise TgcviewError("Standard input is not a terminal. To read a log from it, use: tgcview -")
    if os.environ.get("TERM") == "dumb":
        raise TgcviewError("The dashboard cannot draw with TERM=dumb. Use: tgcview report SOURCE")
    if not sys.stderr.encoding.lower().startswith("utf"):
        raise TgcviewError("The dashboard needs a UTF-8 locale. Try: LC_ALL=C.UTF-8 tgcview")


class _Screen(io.FileIO):
    """If a write fails, Textual's writer dies and the app then blocks for ever, with its sources open."""

    _gone = False

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError:
            if not self._gone:
                self._gone = True
                os.kill(os.getpid(), signal.SIGHUP)
            return memoryview(data).nbytes


@contextmanager
def terminal(piped: bool) -> Iterator[None]:
    """Textual draws on standard error and reads keys from standard input, wherever those were sent."""
    _check_terminal(piped)
    # The source already has its own copy of a pipe.
    if piped:
        os.dup2(1, 0)
    errors = os.dup(2)
    os.dup2(1, 2)
    usual = sys.__stderr__
    vars(sys)["__stderr__"] = io.TextIOWrapper(
        io.BufferedWriter(_Screen(2, "w", closefd=False)), "utf-8", "replace"
    )
    try:
        yield
    finally:
        vars(sys)["__stderr__"] = usual
        os.dup2(errors, 2)
        os.close(errors)
