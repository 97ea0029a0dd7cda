"""OpenJ9's options, apart from the heap's sizes. The simulated VM takes some of them."""

from tgcview.analysis.advice.common import EXPLICIT_GC, ignores_system_gc, raise_limit, rare_rmi_collections
from tgcview.analysis.advice.intents import NEW_COLLECTOR, Area, FewerGcThreads, MoreRoom, Setting, Switch
from tgcview.analysis.advice.options import GIB, Editor
from tgcview.analysis.advice.setup import Setup
from tgcview.analysis.advice.sizing import OLD, YOUNG

_THREADS = "-Xgcthreads|-Xgcmaxthreads|-XX:ParallelGC(?:Max)?Threads="
_FLAT = ("optthruput", "optavgpause")
_SIMULATED = (*NEW_COLLECTOR, Switch.IGNORE_SYSTEM_GC)


def apply(setup: Setup, editor: Editor, intent: Setting) -> None:
    policy, vm = setup.collector, setup.vm
    if vm.family == "simulated" and intent not in _SIMULATED:
        return
    match intent:
        case FewerGcThreads(most) if (vm.gc_threads or editor.number(_THREADS) or 0) > most:
            editor.set(f"-Xgcthreads{most}", _THREADS)
        case MoreRoom(Area.DIRECT_BUFFERS, seen_bytes):
            raise_limit(editor, "MaxDirectMemorySize", seen_bytes)
        case Switch.SHORTER_PAUSE_COLLECTOR | Switch.GENERATIONAL_COLLECTOR if policy in _FLAT:
            _change_policy(editor, "gencon")
        case Switch.SHORTER_PAUSE_COLLECTOR if policy == "gencon":
            _change_policy(editor, "balanced")
        case Switch.SPLIT_ARRAYS if policy in ("gencon", *_FLAT):
            _change_policy(editor, "balanced")
        case Switch.CONCURRENT_COPYING if policy == "gencon" and not vm.concurrent_scavenge:
            if (setup.cpus or 2) > 1:
                editor.set("-Xgc:concurrentScavenge", "-Xgc:noConcurrentScavenge$")
        case Switch.IGNORE_SYSTEM_GC if not ignores_system_gc(editor):
            editor.set("-Xdisableexplicitgc", EXPLICIT_GC)
        case Switch.HEED_SYSTEM_GC if ignores_system_gc(editor):
            editor.remove(EXPLICIT_GC)
        case Switch.RARE_RMI_GC:
            rare_rmi_collections(editor)
        case Switch.NO_IDLE_GC:
            editor.set_flag("IdleTuningGcOnIdle", False)
        case Switch.NO_EARLY_CYCLES if policy == "gencon":
            editor.set("-Xconcurrentlevel0", "-Xconcurrentlevel")
        case Switch.BUFFERED_LOG if not editor.given("-Xgc:.*bufferedLogging"):
            if editor.given("-Xverbosegclog|-Xloggc") or not editor.known:
                editor.set("-Xgc:bufferedLogging")
        # A larger heap is up there already.
        case Switch.HEAP_ABOVE_4_GIB if (vm.max_heap_bytes or 0) <= 4 * GIB:
            if not editor.given("-Xgc:.*preferredHeapBase|-Xnocompressedrefs|-XX:-UseCompressedOops"):
                editor.set("-Xgc:preferredHeapBase=0x100000000")


def _change_policy(editor: Editor, policy: str) -> None:
    """Sizes that suited one policy's generations do not suit another's."""
    editor.remove(f"{YOUNG}|{OLD}|-Xloa|-Xgc:concurrentScavenge$")
    editor.set(f"-Xgcpolicy:{policy}", "-Xgcpolicy:")
