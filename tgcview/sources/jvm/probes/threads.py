"""A thread dump: names, states, stacks, and who blocks whom."""

from functools import partial
from typing import TYPE_CHECKING

from tgcview.errors import TgcviewError
from tgcview.events.base import Event
from tgcview.events.threads import ThreadDump
from tgcview.sources.jvm.probes.javacore import take_javacore
from tgcview.sources.jvm.probes.probe import Method

if TYPE_CHECKING:
    from tgcview.sources.jvm.hotspot.watch import HotSpotWatcher

_ANSWER_S = 10.0


def _hotspot(watcher: "HotSpotWatcher") -> list[Event]:
    from tgcview.formats.threads.text import read_thread_print
    from tgcview.sources.jvm.hotspot.lock_owners import find_owner

    jvm = watcher.jvm
    # Not -l, which walks the heap.
    text = watcher.command("Thread.print", _ANSWER_S)
    if not (dump := read_thread_print(text, jvm.now_s(), partial(find_owner, jvm.pid))):
        raise TgcviewError(f"JVM {jvm.pid} gave no thread dump. It said: {text.strip()[:200]}")
    return [dump]


HOTSPOT = Method("Dump the threads", "The JVM stops for a few milliseconds for each 100 threads.", _hotspot)
OPENJ9 = Method(
    "Dump the threads",
    "The JVM writes a javacore, which is then removed. It stops for about 10 ms for each 100 threads, and notes"
    " the dump on its standard error.",
    partial(take_javacore, needed=ThreadDump, what="threads"),
)
