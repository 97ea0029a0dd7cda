"""Adds up the lines that the agent's sampler sends. native/sampler.c describes them."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from tgcview.events.frames import GAP
from tgcview.events.samples import SampledStack, SampleKind, Samples
from tgcview.sources.jvm.sampling.agent_weights import Weights

MAX_DEPTH = 64
"""As in native/running.h."""
_METHOD = "the agent"
_MAX_NAMES = 20_000
_ALLOCATION = re.compile(rb"class=\S+ \((.*)\); object size=(\d{1,18})")
_FRAME = re.compile(rb"\[\d+\] (.*?) \((.*?)\)(?: \(Compiled Code\))?$")
_WAITS = re.compile(r"(?i)(park|sleep|wait|poll|select|accept|read|receive|yield)\w*\(Native Method\)$")
"""A thread that has just been woken is running for the kernel, but has not yet had a core."""
_GENERATED = re.compile(r"(?<=\$\$Lambda).*|/(?:0x)?[0-9a-fA-F]{16}")
"""The number and address of a generated class differ between runs."""


class _Allocation(NamedTuple):
    thread: int
    short_name: bytes
    class_name: bytes
    size: int
    frames: list[str]
    skipped: bool
    """Its stack was not taken."""


class AgentLines:
    def __init__(self, interval_bytes: int) -> None:
        self.samples_allocations: bool | None = None
        """None until the agent has said."""
        self.weights = Weights(interval_bytes)
        self._names: dict[int, str] = {}
        self._open: dict[int, _Allocation] = {}
        """Each thread's latest, to which its frames belong."""
        self._allocations: list[_Allocation] = []
        self._running: Counter[tuple[int, bytes]] = Counter()
        self._lost = 0

    def add(self, line: bytes) -> None:
        """A line that is not understood is skipped."""
        number, _, text = line[2:].partition(b" ")
        if not (number.isdigit() and len(number) < 20):
            return
        kind, thread = line[:1], int(number)
        if kind == b"F":
            if (allocation := self._open.get(thread)) and len(allocation.frames) < MAX_DEPTH:
                allocation.frames.extend(_traced_frame(text.partition(b"j9trc_aux.")[2]))
        elif kind in (b"A", b"S") and (found := _ALLOCATION.search(text)):
            self._open[thread] = _Allocation(
                thread, text.rpartition(b"\t")[2], found[1], int(found[2]), [], kind == b"S"
            )
            self._allocations.append(self._open[thread])
        elif kind == b"C":
            self._running[thread, text] += 1
        elif kind == b"N":
            self._names.pop(thread, None)
            self._names[thread] = _text(text)
        elif kind == b"D" and text.isdigit():
            self._open.clear()
            self._lost += int(text[:9])
        elif kind == b"H":
            self.samples_allocations = text == b"1"

    def take(self, time_s: float, duration_s: float, lacks: str | None) -> list[Samples]:
        """Those since the previous call."""
        allocated, ran = _Table(), _Table()
        weights = self.weights.of([each.size for each in self._allocations])
        for each, weight in self._with_stacks(weights):
            thread = self._names.get(each.thread) or _text(each.short_name)
            allocated.add(thread, each.frames, 1, weight, _class_name(each.class_name), each.size)
        for (number, text), samples in self._running.items():
            frames = [frame for each in text.split(b"\t") for frame in _walked_frame(each)]
            if frames and not _WAITS.search(frames[0]):
                ran.add(self._names.get(number, ""), frames, samples)
        lost, self._lost = self._lost, 0
        self._allocations, self._open, self._running = [], {}, Counter()
        self._names = dict(list(self._names.items())[-_MAX_NAMES:])
        found = [ran.samples(time_s, duration_s, "cpu")]
        if self.samples_allocations:
            found.insert(0, allocated.samples(time_s, duration_s, "allocation", lost, lacks))
        return found

    def _with_stacks(self, weights: list[int]) -> list[tuple[_Allocation, int]]:
        """The bytes of a skipped sample go to the nearest alike: of its thread and class, its class, or its thread."""
        alike: defaultdict[tuple[int, bytes | None], list[int]] = defaultdict(list)
        for place, each in enumerate(self._allocations):
            for key in () if each.skipped else ((each.thread, each.class_name), (each.thread, None)):
                alike[key].append(place)
        skipped = Counter[tuple[int, bytes]]()
        for each, weight in zip(self._allocations, weights, strict=True):
            skipped[each.thread, each.class_name] += weight * each.skipped
        kept = [place for place, each in enumerate(self._allocations) if not each.skipped]
        of_class = {
            name: [p for p in kept if self._allocations[p].class_name == name] for _, name in +skipped
        }
        for (thread, name), weight in (+skipped).items():
            places = alike[thread, name] or of_class[name] or alike[thread, None] or kept
            for place in places:
                weights[place] += weight // len(places)
        return [(self._allocations[place], weights[place]) for place in kept]


class _Table:
    def __init__(self) -> None:
        self._frames: dict[str, int] = {}
        self._sums: dict[tuple[str, tuple[int, ...], str | None], tuple[int, int, int]] = {}

    def add(
        self,
        thread: str,
        frames: list[str],
        samples: int,
        weight: int = 0,
        of: str | None = None,
        size: int = 0,
    ) -> None:
        frames = [*frames, GAP] if len(frames) >= MAX_DEPTH else frames
        key = thread, tuple(self._frames.setdefault(frame, len(self._frames)) for frame in frames), of
        sums = self._sums.get(key, (0, 0, 0))
        self._sums[key] = sums[0] + samples, sums[1] + weight, max(sums[2], size)

    def samples(
        self, time_s: float, duration_s: float, kind: SampleKind, lost: int = 0, lacks: str | None = None
    ) -> Samples:
        stacks = tuple(
            SampledStack(thread, frames, samples, weight, of, size or None)
            for (thread, frames, of), (samples, weight, size) in self._sums.items()
        )
        return Samples(time_s, duration_s, kind, tuple(self._frames), stacks, _METHOD, lost, lacks)


def _text(raw: bytes) -> str:
    return raw[:500].decode(errors="replace")


def _class_name(raw: bytes) -> str:
    name = _text(raw)
    element = name.partition("[")[0]
    return _GENERATED.sub("", element).replace("/", ".") + name[len(element) :]


def _frame(owner: bytes, method: bytes, place: str) -> tuple[str]:
    return (f"{_class_name(owner.replace(b'.', b'/'))}.{_text(method)}({place})",)


@lru_cache(maxsize=1 << 14)
def _traced_frame(text: bytes) -> tuple[str, ...]:
    """From `[2] shop.Cart.add (Cart.java:5) (Compiled Code)`. Empty for the record that begins a stack."""
    if not (found := _FRAME.search(text)):
        return ()
    owner, _, method = found[1].rpartition(b".")
    return _frame(owner, method, "Unknown Source" if found[2].startswith(b"Bytecode PC") else _text(found[2]))


@lru_cache(maxsize=1 << 14)
def _walked_frame(text: bytes) -> tuple[str, ...]:
    """From `Lshop/Cart;add;5;Cart.java`."""
    if len(parts := text.split(b";", 3)) < 4:
        return ()
    owner, method, line, file = parts
    place = _text(file if line == b"0" else file + b":" + line) if file else "Unknown Source"
    return _frame(owner[1:], method, "Native Method" if line == b"-1" else place)
