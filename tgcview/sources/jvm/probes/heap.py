"""A heap dump, analysed on the spot: what holds the heap and, from two, what grew."""

from typing import TYPE_CHECKING

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.sources.jvm.probes import histogram
from tgcview.sources.jvm.probes.probe import Method

if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher
    from tgcview.sources.jvm.openj9.watch import OpenJ9Watcher

_TITLE = "Dump and analyse the heap"
_COST = (
    "A full collection and a dump, with the application stopped for seconds on each live GiB. The file is private,"
    " and is removed. Where disk or memory is short, it takes a class histogram instead."
)


def _hotspot(watcher: "HotSpotWatcher") -> list[Event]:
    from tgcview.sources.jvm.dumping import commands, take

    return take.HeapProbe(watcher, watcher.java, commands.hotspot, histogram.of_hotspot).take()


def _openj9(watcher: "OpenJ9Watcher") -> list[Event]:
    from tgcview.sources.jvm.dumping import commands, take

    if obstacle := _openj9_obstacle(watcher):
        raise TgcviewError(obstacle)
    return take.HeapProbe(watcher, None, commands.openj9, histogram.live_of_openj9).take()


def _hotspot_cost(watcher: "HotSpotWatcher") -> str:
    from tgcview.sources.jvm.dumping.cost import describe

    return describe(watcher, watcher.java)


def _openj9_cost(watcher: "OpenJ9Watcher") -> str:
    from tgcview.sources.jvm.dumping.cost import describe

    return describe(watcher, None) + " The agent names the static fields." * watcher.may_name_fields


def _openj9_obstacle(watcher: "OpenJ9Watcher") -> str | None:
    if watcher.policy == "nogc":
        return "This JVM never collects, and its dump would not tell garbage from live objects."
    return None


HOTSPOT = Method(_TITLE, _COST, _hotspot, estimate=_hotspot_cost)
OPENJ9 = Method(_TITLE, _COST, _openj9, obstacle=_openj9_obstacle, estimate=_openj9_cost)
