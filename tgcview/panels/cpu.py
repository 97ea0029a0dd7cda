"""The process's CPU load and memory sizes or, from a log, the CPU time of the collector."""

from dataclasses import replace

from tgcview import units
from tgcview.analysis.snapshot import Snapshot
from tgcview.panels.pane import Pane, figures, history
from tgcview.widgets.blocks import Bar, Bars, Block, Content, Note, Role, nothing

_THROTTLED_PERCENT = 25
_NEARLY_FULL = 0.9


def build(snapshot: Snapshot) -> Content:
    if snapshot.process:
        return _process(snapshot)
    cpu, vm = snapshot.totals.cpu, snapshot.vm
    machine = figures(
        ("CPUs", units.count(vm.cpus if vm else None)),
        ("GC threads", units.count(vm.gc_threads if vm else None)),
        ("memory", units.size(vm.physical_memory_bytes if vm else None)),
        ("container memory", units.size(vm.container_limit_bytes if vm else None)),
        ("container CPUs", f"{vm.container_cpus:g}" if vm and vm.container_cpus else units.ABSENT),
    )
    if snapshot.status.traits.sampled:
        return nothing("No reading yet.", "CPU load takes two samples to work out.")
    absent = Note("A log has no process or system load.")
    if not cpu.timed_ms:
        return replace(nothing(absent.text, "tgcview PID reads it from a running JVM."), more=[machine])
    parts: list[tuple[str, float | None, Role]] = [
        ("user", cpu.user_ms, "first"),
        ("system", cpu.system_ms, "second"),
        ("stalled", cpu.stall_ms, "third"),
    ]
    busy = figures(("CPUs busy during GC", f"{(cpu.user_ms + cpu.system_ms) / cpu.timed_ms:.1f}"))
    bars = [Bar(name, ms, units.millis(ms), role) for name, ms, role in parts if ms is not None]
    return Content([machine, Bars("Time of the GC threads", bars), busy, absent])


def _process(snapshot: Snapshot) -> Content:
    latest = snapshot.process[-1]
    recent = units.plural(min(120, len(snapshot.process)), "reading")
    own = [sample.cpu_percent for sample in snapshot.process if sample.cpu_percent is not None]
    system = [
        sample.system_cpu_percent for sample in snapshot.process if sample.system_cpu_percent is not None
    ]
    loads: list[tuple[str, list[float], Role]] = [("process", own, "first"), ("system", system, "second")]
    gauges = [
        Bar(name, values[-1], f"{units.percent(values[-1])} of all CPUs", role, 100)
        for name, values, role in loads
        if values
    ]
    overview: list[Block] = [
        Bars("", [*gauges, *_against_the_limits(snapshot)]),
        figures(
            ("resident", units.size(latest.rss_bytes)),
            ("virtual", units.size(latest.virtual_bytes)),
            ("private virtual" if snapshot.simulated else "private", units.size(latest.private_bytes)),
            ("free RAM", units.size(latest.free_physical_bytes)),
        ),
        history(f"Load, {recent}", own[-120:], units.percent),
    ]
    samples, limit = snapshot.process[-120:], snapshot.vm.container_limit_bytes if snapshot.vm else None
    resident = [sample.rss_bytes for sample in snapshot.process if sample.rss_bytes is not None]
    throttled = [sample.throttled_percent for sample in samples]
    container = [sample.container_used_bytes for sample in samples]
    detail: list[Block] = [
        history(f"System load, {recent}", system[-120:], units.percent, "second"),
        history(f"Resident, {recent}", resident[-120:], units.size),
        history(f"CPU periods throttled, {recent}", throttled, units.percent, "third", 100),
        history(f"Container memory, {recent}", container, units.size, "third", limit),
    ]
    if snapshot.simulated:
        detail.append(
            Note(
                "These are real readings of the process that runs the simulation, not of the heap that it models."
            )
        )
    return Content(overview, detail, caption="the simulator's own process" if snapshot.simulated else "")


def _against_the_limits(snapshot: Snapshot) -> list[Bar]:
    latest, vm, bars = snapshot.process[-1], snapshot.vm, []
    if vm and vm.container_cpus and vm.cpus and latest.cpu_percent is not None:
        busy = latest.cpu_percent * vm.cpus / 100
        bars.append(Bar("CPU limit", busy, f"{busy:.2f} / {vm.container_cpus:g}", "first", vm.container_cpus))
    if (throttled := latest.throttled_percent) is not None:
        role: Role = "critical" if throttled >= _THROTTLED_PERCENT else "third"
        bars.append(
            Bar("throttled", throttled, "▲ " * (role == "critical") + units.percent(throttled), role, 100)
        )
    if vm and (limit := vm.container_limit_bytes) and (used := latest.container_used_bytes) is not None:
        role = "critical" if used >= _NEARLY_FULL * limit else "third"
        text = "▲ " * (role == "critical") + f"{units.size(used)} / {units.size(limit)}"
        bars.append(Bar("container", used, text, role, limit))
    return bars


PANE = Pane(
    "cpu",
    "CPU",
    build,
    "Loads are shares of all the machine's CPUs. Resident is the memory that the process holds in RAM. Private is"
    " that minus the pages shared with other processes; the simulated VM, like OpenJ9's tooling interface,"
    " subtracts them from the virtual size. In a container with limits,"
    " throttled is the share of CPU periods in which it was"
    " made to wait, which lengthens pauses; container is its memory use without the file cache that can be dropped, and"
    " at the limit the kernel kills the JVM. A log has none of these, and shows the time of the"
    " GC threads instead: much system time means paging, and fewer busy CPUs than GC threads means that they"
    " waited for work or for a CPU.",
)
