"""Sampling of allocations and CPU. Its key switches it on for a while, and off again."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from tgcview.events.base import Event
from tgcview.sources.jvm.probes.probe import Method

if TYPE_CHECKING:
    from tgcview.sources.jvm.contract import Watcher
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher
    from tgcview.sources.jvm.openj9.watch import OpenJ9Watcher
    from tgcview.sources.jvm.sampling.sampler import Sampler

W = TypeVar("W", bound="Watcher")
BY_KEY_S = 120.0
_BY_KEY = "Key S samples for 2 minutes, or until it is pressed again."
_TITLE = "Sample allocations and CPU"


def _hotspot(watcher: "HotSpotWatcher", diagnosing: bool, _: float) -> "Sampler":
    from tgcview.sources.jvm.sampling.choice import for_hotspot

    return for_hotspot(watcher, diagnosing)


def _openj9(watcher: "OpenJ9Watcher", diagnosing: bool, duration_s: float) -> "Sampler":
    from tgcview.sources.jvm.sampling.choice import for_openj9

    return for_openj9(watcher, diagnosing, duration_s)


def _method(
    cost: str, start: Callable[[W, bool, float], "Sampler"], estimate: Callable[[W], str] | None = None
) -> Method[W]:
    def run_for(watcher: W, duration_s: float, diagnosing: bool = True) -> list[Event]:
        watcher.sampling.run_for(duration_s, partial(start, watcher, diagnosing))
        return []

    return Method(
        _TITLE,
        cost,
        lambda watcher: run_for(watcher, 0 if watcher.sampling.sampler else BY_KEY_S, diagnosing=False),
        undo=lambda watcher: watcher.sampling.close(),
        estimate=estimate,
        by_key=_BY_KEY,
        run_for=run_for,
        is_on=lambda watcher: watcher.sampling.sampler is not None,
    )


_WITH_AGENT = "About 1% of the JVM's throughput. Its trace settings are put back afterwards."
_WITHOUT_AGENT = (
    "Without the agent (key A), only the threads that allocate are named, from a javacore every few seconds."
    " Each stops the JVM for about 10 ms for each 100 threads."
)
HOTSPOT = _method(
    "A flight recording takes about 1% of the JVM's throughput. Its first start takes a second or two of CPU,"
    " and about 35 MiB of memory that the JVM keeps.",
    _hotspot,
)
OPENJ9 = _method(
    f"{_WITH_AGENT} {_WITHOUT_AGENT}",
    _openj9,
    estimate=lambda watcher: _WITH_AGENT if watcher.has_agent else _WITHOUT_AGENT,
)
