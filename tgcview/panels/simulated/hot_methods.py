"""Where the application's threads spend their time."""

from collections import defaultdict
from collections.abc import Sequence

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.profile import CallPath, HotMethods, MethodSamples
from tgcview.panels.pane import Pane, figures
from tgcview.panels.simulated.profiles import unavailable
from tgcview.widgets.blocks import Bar, Bars, Content, Node, Role, Table, Tree, nothing

_ROLES: dict[str | None, Role] = {"interpreted": "warning", "native": "second"}
_TOP = 10
_RECENT_READINGS = 10


def build(snapshot: Snapshot) -> Content:
    readings = snapshot.readings_of(HotMethods)
    if not readings:
        return unavailable(snapshot, "method samples", "async-profiler or Java Flight Recorder")
    latest = readings[-1]
    running = _running(latest)
    if not running:
        return nothing("No sample has found a thread running yet.", "It fills as the workload runs.")
    hottest = [method for method in latest.methods if method.own]
    everything = running + sum(thread.resting for thread in latest.threads)
    interpreted = sum(method.own for method in hottest if method.mode == "interpreted")
    bars = [
        Bar(_label(method), method.own, units.share(method.own, running), _ROLES.get(method.mode, "first"))
        for method in hottest[:_TOP]
    ]
    headers = ["Method", "Own", "With callees", "Samples", "Code"]
    rows = [
        [m.name, units.share(m.own, running), units.share(m.total, running), units.count(m.own), m.mode or ""]
        for m in hottest
    ]
    # While the VM runs, a column compares the latest reading with one from a few seconds ago.
    before = next(iter(readings[1:][-_RECENT_READINGS - 1 :]), latest)
    live = snapshot.status.state == "running" and before.time_s < latest.time_s
    if live and (since := running - _running(before)):
        known = {method.name: method.own for method in before.methods}
        headers.insert(2, f"Last {units.span(latest.time_s - before.time_s)}")
        for row, method in zip(rows, hottest, strict=True):
            row.insert(2, units.share(method.own - known.get(method.name, 0), since))
    threads = sorted(latest.threads, key=lambda thread: -thread.running)
    busy = [(thread.name, thread.running, thread.running + thread.resting) for thread in threads]
    return Content(
        [
            figures(
                ("samples", units.count(running)),
                ("threads busy", units.share(running, everything)),
                ("in code still interpreted", units.share(interpreted, running)),
            ),
            Bars("Time in the method itself", bars),
        ],
        [
            Tree(("Calls", "With callees", "Own"), _nodes(latest.paths, 0, running)),
            Bars(
                "Time that each thread is busy",
                [Bar(n, some, units.share(some, whole), "third", whole) for n, some, whole in busy],
            ),
            Table("Every sampled method", headers, rows),
        ],
        caption="since the VM started",
    )


def _running(reading: HotMethods) -> int:
    return sum(thread.running for thread in reading.threads)


def _label(method: MethodSamples) -> str:
    return _short(method.name) + (f" ({method.mode})" if method.mode in _ROLES else "")


def _short(name: str) -> str:
    return ".".join(name.split(".")[-2:])


def _nodes(paths: Sequence[CallPath], depth: int, running: int) -> list[Node]:
    below: defaultdict[str, list[CallPath]] = defaultdict(list)
    for path in paths:
        if depth < len(path.methods):
            below[path.methods[depth]].append(path)
    nodes = []
    for name, through in below.items():
        total = sum(path.samples for path in through)
        own = sum(path.samples for path in through if len(path.methods) == depth + 1)
        cells = units.share(total, running), units.share(own, running) if own else ""
        nodes.append(Node(_short(name), total, cells, _nodes(through, depth + 1, running)))
    return sorted(nodes, key=lambda node: -node.weight)


PANE = Pane(
    "hot-methods",
    "Hot methods",
    build,
    "Every thread is sampled at a fixed interval. A method's own time is the share of the running samples that"
    " found a thread in it, allocating included; the tree shows who called it. Interpreted code is about ten times"
    " slower than compiled code, so a hot method that stays interpreted is worth a look.",
    "m",
)
