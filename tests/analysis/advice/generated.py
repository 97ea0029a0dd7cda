"""JVMs with options as people write them, what tgcview would know of each, and what findings might want."""

import re
from collections.abc import Iterable, Sequence
from random import Random
from typing import Literal, NamedTuple, get_args

from tests.analysis.advice import hotspot_vm, openj9_vm
from tests.analysis.advice.settings import GIB, MIB, Machine, Refused, Settings
from tgcview.analysis.advice import edits
from tgcview.analysis.advice.intents import (
    Area,
    FewerGcThreads,
    Intent,
    LargerRegions,
    MoreRoom,
    Sizes,
    Switch,
)
from tgcview.analysis.advice.setup import Setup
from tgcview.analysis.finding import OptionEdit
from tgcview.events.vm import VmInfo

Sight = Literal["options", "detailed log", "short log"]
"""A HotSpot log does not list the options, and a short one gives only the collector."""
SIGHTS: tuple[Sight, ...] = get_args(Sight)
_OFF = {Switch.NO_IDLE_GC: ("periodic", "idle"), Switch.NO_BIASED_LOCKING: ("biased",)}


class Trial(NamedTuple):
    machine: Machine
    options: list[str]
    sight: Sight
    wishes: list[tuple[Intent, ...]]
    """Those of each finding."""

    @property
    def before(self) -> Settings:
        return settings(self.machine, self.options)

    @property
    def edits(self) -> list[OptionEdit]:
        return [each for each in edits(self.setup, self.wishes) if each]

    @property
    def setup(self) -> Setup:
        machine, now = self.machine, self.before
        facts: dict[str, object] = {}
        # The header of the log dates from Java 15.
        if self.sight == "options" or (self.sight == "detailed log" and machine.release >= 15):
            facts = {"version": f"{machine.release}.0.1", "cpus": machine.cpus}
            facts |= {"physical_memory_bytes": machine.memory_bytes}
        if facts and (self.sight != "options" or machine.family == "openj9"):
            facts |= {"gc_threads": now.threads, "concurrent_threads": now.concurrent_threads}
            facts |= {"initial_heap_bytes": now.initial, "region_bytes": now.others.get("region")}
            facts |= {"concurrent_scavenge": now.others.get("concurrent scavenge")}
        step = 2 * MIB if machine.family == "hotspot" else 1
        if self.sight != "short log":
            facts["max_heap_bytes"] = -(-now.heap // step) * step
        arguments = tuple(self.options) if self.sight == "options" else ()
        vm = VmInfo(machine.family, policy=now.collector, arguments=arguments, **facts)  # type: ignore[arg-type]
        return Setup(
            vm, young_bytes=now.young[1] or now.heap // 3, committed_bytes=-(-now.heap // step) * step
        )


def settings(machine: Machine, options: Sequence[str]) -> Settings:
    return (hotspot_vm if machine.family == "hotspot" else openj9_vm).settings(machine, options)


def refusal(machine: Machine, options: Sequence[str]) -> str | None:
    try:
        settings(machine, options)
    except Refused as why:
        return str(why)
    return None


def applied(options: Sequence[str], changes: Iterable[OptionEdit]) -> list[str]:
    """As docs/findings.md says to."""
    result = list(options)
    for change in changes:
        result = [each for each in result if each not in change.remove]
        result += [each for each in change.add if each not in result[len(options) :]]
    return result


def every_setting(heap: int) -> list[Intent]:
    rooms = [MoreRoom(area, 40 * MIB) for area in Area]
    return [*Switch, *rooms, FewerGcThreads(1), LargerRegions(None), LargerRegions(heap // 40)]


def could_be_wanted(trial: Trial, intent: Intent) -> bool:
    """A rule needs evidence, which a JVM gives only of what it does."""
    if intent is Switch.MORE_GCLOCKER_RETRIES:
        return trial.machine.release < 25
    if isinstance(intent, MoreRoom) and intent.area is Area.CLASS_SPACE:
        # Otherwise there is no class space, or metaspace as a whole runs out first.
        return "MaxMetaspaceSize=48m" not in " ".join(trial.options) and (
            trial.before.collector != "ZGC" or trial.machine.release >= 15
        )
    return intent not in _OFF or any(map(trial.before.others.get, _OFF[intent]))  # type: ignore[index]


def unseen(trial: Trial) -> bool:
    """Whether it has an option that matters, of which its log shows nothing. docs/findings.md states this limit."""
    if trial.sight == "options":
        return False
    given, collector = " ".join(trial.options), trial.before.collector
    if collector in ("Serial", "Parallel", "CMS") and re.search("ConcGC|GCPauseInterval|G1HeapRegion", given):
        return True
    if "CodeHeapSize" in given:
        return True
    if collector == "G1" and trial.before.young != (None, None):
        return trial.sight == "short log" or max(filter(None, trial.before.young)) > trial.before.heap / 4
    return trial.sight == "short log" and bool(re.search("ParallelOld|SoftMax|G1HeapRegion", given))


def trial(random: Random, machine: Machine) -> Trial:
    while refusal(machine, options := any_options(random, machine)):
        pass
    sight = random.choice(SIGHTS) if machine.family == "hotspot" and machine.release > 8 else "options"
    result = Trial(machine, options, sight, [])
    if unseen(result):
        result = Trial(machine, options, "options", [])
    heap = result.before.heap

    def share(*factors: float) -> int | None:
        return int(heap * random.choice(factors)) // MIB * MIB or None

    for _ in range(random.randint(1, 4)):
        sizes = Sizes(share(0, 0, 0.3, 0.7, 1.5, 2), share(0, 0, 0, 0.5, 1), share(0, 0, 0.1, 0.3, 0.6, 0.9))
        wishes = [sizes] * (random.random() < 0.5) + random.sample(every_setting(heap), random.randint(0, 2))
        result.wishes.append(tuple(each for each in wishes if could_be_wanted(result, each)))
    return result


def any_options(random: Random, machine: Machine) -> list[str]:
    """Some of these sets are refused."""
    heap = random.choice([64, 101, 256]) * max(1, machine.memory_bytes // (2 * GIB))

    def part(*names: str) -> list[str]:
        return [f"{name}{int(heap * f) // 4 * 4}m" for name in names for f in (0.2, 0.4, 0.8, 1, 1.2)]

    limits = [f"-Xmx{heap}m", f"-Xmx{heap << 10}K", f"-XX:MaxHeapSize={heap << 20}", f"-Xmx1g -Xmx{heap}m"]
    groups = [
        (0.8, [*limits, "-XX:MaxRAMPercentage=10.0"]),
        (0.6, [*part("-Xms", "-XX:InitialHeapSize="), f"-Xms{heap}m", f"-Xms{heap}m"]),
        (0.2, ["-XX:+DisableExplicitGC", "-XX:-DisableExplicitGC"]),
        (0.2, ["-XX:MaxDirectMemorySize=16m", "-XX:MaxDirectMemorySize=1g"]),
        (0.1, ["-Dsun.rmi.dgc.server.gcInterval=60000"]),
    ]
    if machine.family == "openj9":
        groups += [(0.6, [f"-Xgcpolicy:{name}" for name in openj9_vm.POLICIES]), *_OPENJ9]
        groups += [(0.2, part(name)) for name in ("-Xmn", "-Xmns", "-Xmnx", "-Xsoftmx")]
        groups += [(0.1, part(name)) for name in ("-Xmo", "-Xmos", "-Xmox")]
    else:
        soft = [
            f"-XX:+Use{name}GC {each}"
            for name in ("Z", "Shenandoah")
            for each in part("-XX:SoftMaxHeapSize=")
        ]
        groups += [(0.9, [*COLLECTORS * 3, *soft]), *_HOTSPOT]
        groups += [(0.4, part("-Xmn", "-Xmn", "-XX:NewSize=", "-XX:MaxNewSize="))]
        groups += [(0.1, part("-XX:MinHeapSize=", "-XX:OldSize="))]
    chosen = [random.choice(choices) for chance, choices in groups if random.random() < chance]
    random.shuffle(chosen)
    return ["-Dapp=1", *" ".join(chosen).split()]


COLLECTORS = [
    *(f"-XX:+Use{name}GC" for name in ("Serial", "Parallel", "G1", "G1", "G1", "Shenandoah", "ParallelOld")),
    "-XX:+UnlockExperimentalVMOptions -XX:+UseZGC",
    "-XX:+UseConcMarkSweepGC -XX:CMSInitiatingOccupancyFraction=70",
    "-XX:+UseConcMarkSweepGC -XX:+UseParNewGC",
]
_HOTSPOT = [
    (0.3, [f"-XX:ParallelGCThreads={n}" for n in (1, 2, 6, 12)]),
    (0.3, [f"-XX:ConcGCThreads={n}" for n in (1, 2, 6)]),
    (0.2, ["-XX:MaxGCPauseMillis=10", "-XX:MaxGCPauseMillis=20 -XX:GCPauseIntervalMillis=30"]),
    (0.15, [f"-XX:G1HeapRegionSize={n}m" for n in (1, 4, 16, 64)]),
    (0.15, ["-XX:MaxMetaspaceSize=48m", "-XX:MaxMetaspaceSize=512m -XX:MetaspaceSize=300m"]),
    (0.1, [f"-XX:CompressedClassSpaceSize={size}" for size in ("16m", "2g", "3g")]),
    (0.15, [f"-XX:ReservedCodeCacheSize={size}" for size in ("16m", "1500m", "2g", "3g")]),
    (0.05, ["-XX:NonNMethodCodeHeapSize=10m -XX:ProfiledCodeHeapSize=100m -XX:NonProfiledCodeHeapSize=130m"]),
    (
        0.1,
        [
            "-XX:+UnlockDiagnosticVMOptions -XX:GCLockerRetryAllocationCount=50",
            "-XX:+UnlockDiagnosticVMOptions",
        ],
    ),
    (0.5, ["-Xlog:gc:file=/dev/null::filecount=0", "-Xlog:async -Xlog:gc:file=/dev/null::filecount=0"]),
    (0.2, ["-XX:G1PeriodicGCInterval=60000", "-XX:+UseBiasedLocking", "-XX:NewRatio=3"]),
    *(
        (0.08, [f"-XX:+{flag}", f"-XX:-{flag}"])
        for flag in ("ParallelRefProcEnabled", "UseCountedLoopSafepoints", "ExplicitGCInvokesConcurrent")
    ),
]
_OPENJ9 = [
    (0.3, ["-Xgcthreads1", "-Xgcthreads12", "-XX:ParallelGCThreads=6"]),
    (
        0.3,
        ["-Xgc:concurrentScavenge", "-Xgc:noConcurrentScavenge", "-Xgc:bufferedLogging,noConcurrentScavenge"],
    ),
    (0.5, ["-Xverbosegclog:/dev/null"]),
    (0.2, ["-Xdisableexplicitgc", "-Xconcurrentlevel0", "-Xconcurrentlevel4", "-XX:+IdleTuningGcOnIdle"]),
]
