"""A live HotSpot JVM: its counters, its logs and its attach protocol."""

from tgcview.sources.jvm.contract import Jvm, Watcher
from tgcview.sources.jvm.hotspot.perf_file import read_once
from tgcview.sources.jvm.hotspot.state import State
from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher


def watcher(jvm: Jvm) -> Watcher:
    return HotSpotWatcher(jvm)


def max_heap_bytes(jvm: Jvm) -> int | None:
    """From the counters, which have the limit even if no -Xmx was given."""
    if counters := read_once(jvm):
        return State(counters, jvm.now_s(), jvm.started_s).vm_info().max_heap_bytes
    return None
