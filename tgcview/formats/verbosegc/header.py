"""The <initialized> stanza."""

from contextlib import suppress

from tgcview.events.masking import COMMAND, mask_argument
from tgcview.events.vm import VmInfo
from tgcview.formats.starts import LogStart
from tgcview.formats.verbosegc.elements import Element
from tgcview.formats.verbosegc.slots import seconds

SIMULATED = "tgcview-simulated-"
"""How the version of a log from the simulated VM begins."""


def read_header(stanza: Element, version: str | None) -> LogStart:
    everything = list(stanza.walk())
    values = {e.get("name"): e.get("value") for e in everything if e.name == "attribute"}
    arguments = tuple(mask_argument(e.get("name") or "") for e in everything if e.name == "vmarg")
    time_s = None
    with suppress(ValueError):
        time_s = seconds(stanza.get("timestamp") or "")
    memory = _number(values.get("physicalMemory"))
    # In a container with a limit, the VM reports that limit as its physical memory.
    limited = values.get("container memory limit set") == "true"
    vm = VmInfo(
        family="simulated" if (version or "").startswith(SIMULATED) else "openj9",
        time_s=time_s,
        version=version and version.removeprefix(SIMULATED),
        policy=(values.get("gcPolicy") or "").removeprefix("-Xgcpolicy:") or None,
        max_heap_bytes=_number(values.get("maxHeapSize")),
        initial_heap_bytes=_number(values.get("initialHeapSize")),
        gc_threads=_number(values.get("gcthreads")),
        cpus=_number(values.get("numCPUs active") or values.get("numCPUs")),
        physical_memory_bytes=None if limited else memory,
        container_limit_bytes=memory if limited else None,
        numa_nodes=_number(values.get("numaNodes")),
        concurrent_scavenge=(values.get("concurrentScavenger") or "disabled").startswith(("enabled", "true")),
        arguments=arguments,
        workload=next((a.removeprefix(COMMAND) for a in arguments if a.startswith(COMMAND)), None),
    )
    return LogStart(vm, _number(stanza.get("id")), time_s)


def _number(text: str | None) -> int | None:
    try:
        value = int(text or "", 0)
    except ValueError:
        return None
    return value if 0 <= value < 2**63 else None
