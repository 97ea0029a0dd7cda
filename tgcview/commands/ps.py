import os
import shutil

import click

from tgcview.commands.common import SETTINGS, print_out
from tgcview.sources.jvm import require_linux


@click.command(context_settings=SETTINGS)
@click.option("-f", "--format", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(format: str) -> None:
    """List the JVMs on this machine, without touching them. Watch one with: tgcview PID

    CPU is counted as top counts it: 100% is one core. IN GC is the share of the last few seconds spent in
    GC pauses. It and HEAP USED come from HotSpot's counters or OpenJ9's GC log; ≈ marks the use at the
    latest collection.
    """
    require_linux()
    import msgspec

    from tgcview.panels import jvms
    from tgcview.sources.jvm.listing import listing

    found = listing()
    if format == "json":
        print_out([msgspec.json.format(msgspec.json.encode({"schema": 1, "jvms": found})).decode(), "\n"])
        return
    width = shutil.get_terminal_size().columns if os.isatty(1) else None
    print_out(f"{row}\n" for row in jvms.rows(found, width))
    if not found:
        click.echo(jvms.NONE, err=True)
