"""The list of JVMs, for `tgcview ps` and the picker."""

import re
from collections.abc import Sequence

from tgcview import units
from tgcview.events.vm import RunningJvm
from tgcview.widgets.line import cells, fit, safe

NONE = "No JVM is running here. One in a container is seen from inside it, or from its host."
_HEADERS = ("PID", "USER", "VM", "UPTIME", "% OF 1 CPU", "IN GC", "RSS", "HEAP USED", "HEAP LIMIT")
_ON_THE_LEFT = ("USER", "VM")
_LEAST_NEEDED = ("UPTIME", "USER", "RSS")
"""The columns that a narrow terminal leaves out, in that order."""
_MAIN_CELLS = 16
_CONCERN_PERCENT = 10
_PACKAGE = re.compile(r"(?<!\S)(?:[a-z]\w*\.)+(?=[A-Z][\w$]*(?!\S))")
_FAMILIES = {"hotspot": "HotSpot", "openj9": "OpenJ9"}


def rows(jvms: Sequence[RunningJvm], width: int | None) -> list[str]:
    """A header and one line for each. Only the last column is cut to fit."""
    table = [(*_HEADERS, "MAIN"), *map(_cells, jvms)]
    widths = {header: max(cells(row[n]) for row in table) for n, header in enumerate(_HEADERS)}
    for header in _LEAST_NEEDED:
        if width is not None and sum(widths.values()) + 2 * len(widths) + _MAIN_CELLS > width:
            del widths[header]
    lines = []
    for *figures, main in table:
        start = "".join(
            fit(cell, widths[header], right=header not in _ON_THE_LEFT) + "  "
            for cell, header in zip(figures, _HEADERS, strict=True)
            if header in widths
        )
        line = start + safe(main)
        if width is not None and cells(line) > width:
            line = start + without_package(safe(main))
        lines.append(line if width is None else fit(line, width).rstrip())
    return lines


def without_package(command: str) -> str:
    """Where there is little room, the end of a main class's name says more than its start."""
    return _PACKAGE.sub("", command, count=1)


def _cells(jvm: RunningJvm) -> tuple[str, ...]:
    return (
        str(jvm.pid),
        fit(jvm.user, 10).rstrip(),
        _FAMILIES[jvm.family],
        units.span(jvm.uptime_s),
        units.ABSENT if jvm.cpu_percent is None else f"{jvm.cpu_percent:.0f}%",
        "▲ " * ((jvm.gc_percent or 0) > _CONCERN_PERCENT) + units.percent(jvm.gc_percent),
        units.size(jvm.rss_bytes),
        "≈" * jvm.heap_used_is_estimate + units.size(jvm.heap_used_bytes),
        units.size(jvm.max_heap_bytes),
        " ".join(filter(None, ("[container]" * jvm.container, jvm.main or units.ABSENT, jvm.arguments))),
    )
