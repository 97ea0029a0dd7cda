import errno
import os
import re
import signal
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tgcview import signals
from tgcview.commands.common import NOT_PIPED, SETTINGS, live_options, say
from tgcview.errors import TgcviewError

if TYPE_CHECKING:
    from tgcview.session.request import Request

MAX_SOURCES = 200
_CHECK_S = 1
_ADDRESS = re.compile(r"(?:(?:\[([0-9a-fA-F:.]+)\]|([\w.-]{1,253})):)?(\d{1,5})", re.ASCII)
_REMEDIES = {
    errno.EADDRINUSE: "Stop what is using the port, or choose another with --listen.",
    errno.EACCES: "Choose a port above 1023.",
}


@click.command(context_settings=SETTINGS)
@live_options
@click.option(
    "--listen",
    default="127.0.0.1:19404",
    show_default=True,
    metavar="HOST:PORT",
    help="0.0.0.0:PORT lets other machines in, with no password. Port 0 takes any that is free.",
)
@click.pass_obj
def command(vm_options: Sequence[str], /, listen: str, **asked: Any) -> None:
    """Serve figures and findings to Prometheus. Each SOURCE is a log, a folder, -, a pid or sim:WORKLOAD."""
    from prometheus_client import CollectorRegistry, start_http_server

    from tgcview.commands.fleet import Fleet
    from tgcview.session.request import Request

    host, port = _address(listen)
    fleet = Fleet(_requests(Request(**asked, vm_options=vm_options)))
    registry = CollectorRegistry()
    registry.register(fleet)
    signals.handle(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), closing(fleet):
        # Until the sources are open, a scrape waits, so that it does not take them for failed.
        with fleet.scraping:
            try:
                server, _ = start_http_server(port, host, registry)
            except (OSError, UnicodeError) as error:
                reason = (getattr(error, "strerror", None) or "not a host's name").lower()
                remedy = _REMEDIES.get(getattr(error, "errno", 0), "Give an address of this machine.")
                raise TgcviewError(f"Cannot listen on {listen}: {reason}. {remedy}") from None
            fleet.open()
        say(f"Serving http://{f'[{host}]' if ':' in host else host}:{server.server_port}/metrics")
        while True:
            for source in fleet.sources:
                source.check()
            time.sleep(_CHECK_S)


def _address(listen: str) -> tuple[str, int]:
    match = _ADDRESS.fullmatch(listen)
    if not match or int(match[3]) > 65_535:
        raise TgcviewError(
            f"'{listen}' is not an address. Try 127.0.0.1:19404, [::1]:19404 or 0.0.0.0:19404."
        )
    return match[1] or match[2] or "127.0.0.1", int(match[3])


def _requests(asked: "Request") -> dict[str, "Request"]:
    """One for each source, by its label. The files of a rotated set are one source."""
    from tgcview.sources.files.siblings import rotated_set
    from tgcview.widgets.line import safe

    if not asked.sources:
        raise click.UsageError("Give a source: a log, a folder, - for standard input, a pid, or sim.")
    if "-" in asked.sources and os.isatty(0):
        raise TgcviewError(NOT_PIPED)
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys(asked.sources):
        path, is_file = Path(name), os.path.isfile(name)  # noqa: PTH113
        groups.setdefault(str(path.parent / rotated_set(path).name) if is_file else name, []).append(name)
    if len(groups) > MAX_SOURCES:
        raise TgcviewError(f"One tgcview serves up to {MAX_SOURCES} sources. Start another for the rest.")
    simulated = [name for name in groups if name.partition(":")[0] == "sim"]
    real = replace(asked, seed=None, speed=None, vm_options=()) if simulated else asked
    return {
        safe(names[0] if len(names) == 1 else label): replace(
            asked if label in simulated else real, sources=names, agent=asked.agent and label.isdecimal()
        )
        for label, names in groups.items()
    }
