"""Interprets one reading of HotSpot's hsperfdata counters, for each collector."""

from dataclasses import dataclass
from functools import cached_property

from tgcview.events.counters import Allocated, Classes, CounterSample, EarlierPauses, PauseTotal, Space, Tlabs
from tgcview.events.vm import HeapSample, VmInfo
from tgcview.formats.perfdata import Counters
from tgcview.units import last_size

_POLICIES = {
    "Copy:MSC": "Serial",
    "ParNew:MSC": "Serial",
    "ParScav:MSC": "Parallel",
    "GarbageFirst": "G1",
    "ParNew:CMS": "CMS",
    "Copy:CMS": "CMS",
}
_KINDS = ("young", "full", "concurrent")
_YOUNG, _OLD = "sun.gc.generation.0", "sun.gc.generation.1"
_CMS_PHASES = ("CMS Initial Mark", "CMS Final Remark")


@dataclass(frozen=True)
class Collector:
    """One collector's finished pauses. Times count from the JVM's start."""

    kind: str
    count: int
    total_ms: float
    last_start_ms: float | None = None
    last_ms: float | None = None
    """None while a pause is in progress."""


@dataclass(frozen=True)
class State:
    counters: Counters
    time_s: float
    started_s: float

    @cached_property
    def policy(self) -> str | None:
        texts = self.counters.texts
        names = [texts.get(f"sun.gc.collector.{number}.name", "") for number in range(3)]
        for start, policy in (("Z", "ZGC"), ("Shenandoah", "Shenandoah")):
            if any(name.startswith(start) for name in names):
                return policy
        return _POLICIES.get(texts.get("sun.gc.policy.name", ""))

    @property
    def has_eden(self) -> bool:
        return self._number(f"{_YOUNG}.spaces") == 3

    @property
    def java(self) -> int | None:
        """8, 11, 17 and so on."""
        version = self.counters.texts.get("java.property.java.vm.specification.version", "")
        return int(major) if (major := version.removeprefix("1.")).isdecimal() else None

    @property
    def attachable(self) -> bool:
        return not self.counters.texts.get("sun.rt.jvmCapabilities", "").startswith("0")

    @property
    def collecting(self) -> bool:
        return self.counters.texts.get("sun.gc.cause", "No GC") != "No GC"

    @property
    def cause(self) -> str | None:
        """Of the latest collection that has ended."""
        cause = self.counters.texts.get("sun.gc.lastCause")
        return None if cause in ("No GC", "unknown GCCause", "") else cause

    @property
    def in_collection(self) -> bool:
        """A collection is in progress, so the spaces' sizes are inconsistent."""
        return self.has_eden and (self.collecting or any(each.last_ms is None for each in self.collectors))

    @property
    def in_cms_cycle(self) -> bool:
        """CMS on Java 8 counts the pauses of its cycles among its full collections."""
        return self.cause in _CMS_PHASES

    @property
    def collected_s(self) -> float:
        """When the latest pause ended, or else when the JVM started."""
        ends_ms = ((each.last_start_ms or 0) + (each.last_ms or 0) for each in self.collectors)
        return self.started_s + max(ends_ms, default=0) / 1000

    @property
    def sizes_are_stale(self) -> bool:
        """ZGC updates sizes only in pauses. So do Serial and Parallel from Java 25, which has no periodic sampler."""
        sampled = (self.java or 0) < 25 or "sun.os.hrt.ticks" in self.counters.numbers
        return self.policy == "ZGC" or (self.policy in ("Serial", "Parallel") and not sampled)

    @property
    def eden_holds_live_data(self) -> bool:
        """The latest collection was a full one that had no room in the old generation for what is in eden."""
        if not self.has_eden or self.policy == "G1" or self.in_cms_cycle:
            return False
        latest = max(self.collectors, key=lambda each: each.last_start_ms or 0, default=None)
        old = self.spaces["old"]
        nearly_full = old.used_bytes > 0.95 * (old.max_bytes or self.committed_bytes)
        return latest is not None and latest.kind == "full" and nearly_full

    @cached_property
    def collectors(self) -> tuple[Collector, ...]:
        if self.policy == "Shenandoah":
            # Shenandoah's collector counters include concurrent phases, so count safepoints instead.
            count = max(0, self._number("sun.rt.safepoints") - self.in_shenandoah_pause)
            return (Collector("concurrent", count, self._at_safepoints_ms),)
        found = []
        for number, kind in enumerate(_KINDS):
            name = f"sun.gc.collector.{number}"
            if f"{name}.invocations" in self.counters.numbers:
                start_ms, end_ms = self._ms(f"{name}.lastEntryTime"), self._ms(f"{name}.lastExitTime")
                # A pause is counted as it begins, and timed as it ends.
                running = start_ms > end_ms
                found.append(
                    Collector(
                        "concurrent" if self.policy == "ZGC" else kind,
                        self._number(f"{name}.invocations") - running,
                        self._ms(f"{name}.time"),
                        *(() if running else (start_ms, end_ms - start_ms)),
                    )
                )
        return tuple(found)

    @property
    def in_shenandoah_pause(self) -> bool:
        """While this is true, the latest safepoint may be counted but not yet timed."""
        entered, left = (self._number(f"sun.gc.collector.1.last{when}Time") for when in ("Entry", "Exit"))
        return self.policy == "Shenandoah" and entered > left

    @property
    def invocations(self) -> int:
        """Of all collectors, including concurrent phases and a pause in progress."""
        return sum(self._number(f"sun.gc.collector.{number}.invocations") for number in range(3))

    @property
    def marking_invocations(self) -> int:
        """Of the collectors that trace the whole heap, and so can unload classes."""
        return self.invocations - self._number("sun.gc.collector.0.invocations") * self._first_is_young

    @property
    def freeing_invocations(self) -> int:
        """Of the collectors that can free a direct buffer. ZGC's minor collections leave references alone."""
        return self.marking_invocations if self.policy == "ZGC" else self.invocations

    @property
    def since_marking_s(self) -> float | None:
        numbers = range(self._first_is_young, 3)
        ended_ms = max(self._ms(f"sun.gc.collector.{number}.lastExitTime") for number in numbers)
        return max(0, self.time_s - self.started_s - ended_ms / 1000) if ended_ms else None

    @property
    def _first_is_young(self) -> bool:
        return self.policy != "ZGC" or "minor" in self.counters.texts.get("sun.gc.collector.0.name", "")

    @property
    def classes(self) -> Classes | None:
        loaded, unloaded = (
            self._number(f"java.cls.{way}Classes") + self._number(f"java.cls.shared{way.title()}Classes")
            for way in ("loaded", "unloaded")
        )
        # The bytes of methods are never taken off, so assume that unloaded classes had their share.
        ever, gone = self._number("sun.cls.loadedBytes"), self._number("sun.cls.unloadedBytes")
        size = (ever + self._number("sun.cls.methodBytes")) * max(0, ever - gone) // max(1, ever)
        return Classes(max(0, loaded - unloaded), unloaded, size) if loaded else None

    @cached_property
    def spaces(self) -> dict[str, Space]:
        if self.has_eden:
            halves = [self._space("survivor", f"{_YOUNG}.space.{number}") for number in (1, 2)]
            # Objects are in one half at a time, and the JVM leaves the other out of the heap's size.
            survivor = max(halves, key=lambda half: (half.used_bytes, half.committed_bytes))
            found = [
                self._space("eden", f"{_YOUNG}.space.0"),
                survivor,
                self._space("old", f"{_OLD}.space.0"),
            ]
        elif self._number(f"{_YOUNG}.spaces"):
            found = [self._space("young", f"{_YOUNG}.space.0"), self._space("old", f"{_OLD}.space.0")]
        else:
            found = [self._space("heap", f"{_OLD}.space.0")] if self._number(f"{_OLD}.spaces") else []
        return {space.name: space for space in found}

    @property
    def used_bytes(self) -> int:
        return sum(space.used_bytes for space in self.spaces.values())

    @property
    def committed_bytes(self) -> int:
        return sum(space.committed_bytes for space in self.spaces.values())

    @cached_property
    def tlabs(self) -> Tlabs | None:
        if not self._number("sun.gc.tlab.alloc"):
            return None
        word = 8 if "64-Bit" in self.counters.texts.get("java.property.java.vm.name", "64-Bit") else 4
        wasted = sum(self._number(f"sun.gc.tlab.{how}Waste") for how in ("gc", "refill", "slow", "fast"))
        return Tlabs(
            max(0, self._number("sun.gc.tlab.alloc") - wasted) * word,
            wasted * word,
            self._number("sun.gc.tlab.allocThreads"),
            self._number("sun.gc.tlab.fills"),
            self._number("sun.gc.tlab.slowAlloc"),
        )

    @property
    def tenure_age(self) -> int | None:
        return self.counters.numbers.get("sun.gc.policy.tenuringThreshold") if self.has_eden else None

    def totals(self) -> tuple[PauseTotal, ...]:
        return tuple(
            PauseTotal(kind, sum(c.count for c in own), sum(c.total_ms for c in own))
            for kind in _KINDS
            if (own := [collector for collector in self.collectors if collector.kind == kind])
        )

    def earlier_pauses(self) -> EarlierPauses:
        never_collected = self.has_eden and not self.invocations and not self.sizes_are_stale
        return EarlierPauses(self.started_s, self.totals(), self.used_bytes if never_collected else None)

    def vm_info(self) -> VmInfo:
        young, old = (self._size(f"{generation}.maxCapacity") for generation in (_YOUNG, _OLD))
        # Generations made of regions can each grow to the whole heap.
        limit = young + old if self.policy in ("Serial", "Parallel", "CMS") else max(young, old)
        version = self.counters.texts.get("java.property.java.version")
        return VmInfo("hotspot", version=version, policy=self.policy, max_heap_bytes=limit or None)

    def heap_sample(self) -> HeapSample:
        if self.policy == "ZGC":
            # ZGC's generations have no meaningful capacity: the old one's always equals its use.
            return HeapSample(self.time_s, self.used_bytes, self.committed_bytes)
        young, old = self.spaces.get("eden") or self.spaces.get("young"), self.spaces.get("old")
        parts = [
            size for space in (young, old) if space for size in (space.used_bytes, space.committed_bytes)
        ]
        return HeapSample(self.time_s, self.used_bytes, self.committed_bytes, *parts)

    def sample(self, allocated: Allocated | None = None) -> CounterSample:
        numbers = self.counters.numbers
        ages = range(1, min(64, self._number(f"{_YOUNG}.agetable.size")))
        metaspace = self._space("metaspace", "sun.gc.metaspace")
        return CounterSample(
            self.time_s,
            self.time_s - self.started_s,
            self.totals(),
            tuple(self.spaces.values()),
            Space("metaspace", metaspace.used_bytes, metaspace.committed_bytes, self._metaspace_limit_bytes)
            if metaspace.used_bytes
            else None,
            tuple(self._number(f"{_YOUNG}.agetable.bytes.{age:02}") for age in ages),
            self.tenure_age,
            numbers.get("sun.gc.policy.maxTenuringThreshold"),
            numbers.get("sun.gc.policy.desiredSurvivorSize"),
            self.tlabs,
            self._number("sun.rt.safepoints"),
            self._ms("sun.rt.safepointSyncTime"),
            self._ms("sun.rt.safepointSyncTime") + self._at_safepoints_ms,
            allocated,
            self.sizes_are_stale,
            numbers.get("java.threads.live"),
            self.classes,
        )

    @property
    def _metaspace_limit_bytes(self) -> int | None:
        """From the options. The counter maxCapacity is what is reserved so far, which is no limit."""
        options = " ".join(self.counters.texts.get(f"java.rt.vm{kind}", "") for kind in ("Flags", "Args"))
        return last_size(options.split(), "-XX:MaxMetaspaceSize=", "MaxMetaspaceSize=")

    @property
    def _at_safepoints_ms(self) -> float:
        """Before Java 13, safepointTime includes the time to reach the safepoint."""
        stopping_ms = self._ms("sun.rt.safepointSyncTime") if (self.java or 0) < 13 else 0
        return max(0, self._ms("sun.rt.safepointTime") - stopping_ms)

    def _space(self, name: str, prefix: str) -> Space:
        used = self._number(f"{prefix}.used")
        committed = max(used, self._size(f"{prefix}.capacity"))
        return Space(name, used, committed, self._size(f"{prefix}.maxCapacity") or None)

    def _number(self, name: str) -> int:
        return max(0, self.counters.numbers.get(name, 0))

    def _size(self, name: str) -> int:
        """G1 adds a few bytes to each capacity, so that jstat never divides by zero."""
        return self._number(name) & ~1023

    def _ms(self, name: str) -> float:
        return self._number(name) * 1000 / (self._number("sun.os.hrt.frequency") or 10**9)
