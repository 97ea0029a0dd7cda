"""A thread dump: names, states, stacks, and who blocks whom."""

from functools import partial
from typing import TYPE_CHECKING

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.threads import ThreadDump
from tgcview.sources.jvm.probes.javacore import take_javacore
from tgcview.sources.jvm.probes.probe import HEAP_WALK_S, Method

if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher

_ANSWER_S = 10.0


def _hotspot(watcher: "HotSpotWatcher", walk_heap: bool = False) -> list[Event]:
    from tgcview.formats.threads.text import read_thread_print
    from tgcview.sources.jvm.hotspot.lock_owners import find_owner
    from tgcview.sources.jvm.sampling.by_thread import hotspot_counts

    jvm, sampling = watcher.jvm, watcher.sampling
    line = "Thread.print" + " -l" * walk_heap + " -e" * sampling.needs_counts
    text = watcher.command(line, HEAP_WALK_S if walk_heap else _ANSWER_S)
    sampling.dumped_s = jvm.now_s()
    if sampling.needs_counts:
        sampling.note(hotspot_counts(text, jvm.now_s()))
    if not (dump := read_thread_print(text, jvm.now_s(), partial(find_owner, jvm.pid))):
        raise TgcviewError(f"JVM {jvm.pid} gave no thread dump. It said: {text.strip()[:200]}")
    # A StampedLock records no owner, so not even a heap walk finds one.
    if locks := [lock for lock in dump.locks if not lock.monitor and "Reentrant" in lock.class_name]:
        watcher.finds_owners = watcher.finds_owners or any(lock.owner is not None for lock in locks)
    return [dump]


HOTSPOT = Method("Dump the threads", "The JVM stops for a few milliseconds for each 100 threads.", _hotspot)
HOTSPOT_OWNERS = Method(
    "Find the locks' owners",
    "The JVM stops while it walks the whole heap, roughly half a second for each GiB in use.",
    partial(_hotspot, walk_heap=True),
    useful=lambda watcher: watcher.finds_owners is False,
)
OPENJ9 = Method(
    "Dump the threads",
    "The JVM writes a javacore, which is then removed. It stops for about 10 ms for each 100 threads, and notes"
    " the dump on its standard error.",
    partial(take_javacore, needed=ThreadDump, what="threads"),
)
