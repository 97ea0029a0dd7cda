"""The list of JVMs, for `tgcview ps` and the picker."""

from collections.abc import Sequence

from tgcview import units
from tgcview.events.vm import RunningJvm
from tgcview.widgets.line import cells, fit, safe

NONE = "No JVM is running here. One in a container is seen from inside it, or from its host."
_HEADERS = ("PID", "USER", "VM", "UPTIME", "% OF 1 CPU", "RSS", "HEAP LIMIT", "MAIN")
_ON_THE_LEFT = ("USER", "VM")
_FAMILIES = {"hotspot": "HotSpot", "openj9": "OpenJ9"}


def rows(jvms: Sequence[RunningJvm], width: int | None) -> list[str]:
    """A header and one line for each. Only the last column is cut to fit."""
    table = [_HEADERS, *map(_cells, jvms)]
    widths = [max(cells(row[column]) for row in table) for column in range(len(_HEADERS) - 1)]
    lines = []
    for *figures, main in table:
        start = "".join(
            fit(cell, room, right=header not in _ON_THE_LEFT) + "  "
            for cell, room, header in zip(figures, widths, _HEADERS, strict=False)
        )
        line = start + safe(main)
        lines.append(line if width is None else fit(line, width).rstrip())
    return lines


def _cells(jvm: RunningJvm) -> tuple[str, ...]:
    return (
        str(jvm.pid),
        fit(jvm.user, 10).rstrip(),
        _FAMILIES[jvm.family],
        units.span(jvm.uptime_s),
        units.ABSENT if jvm.cpu_percent is None else f"{jvm.cpu_percent:.0f}%",
        units.size(jvm.rss_bytes),
        units.size(jvm.max_heap_bytes),
        " ".join(filter(None, ("[container]" * jvm.container, jvm.main or units.ABSENT, jvm.arguments))),
    )
