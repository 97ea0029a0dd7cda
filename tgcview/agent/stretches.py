"""Gathers the samplers' records into stretches of time, and makes the events that a real JVM gives."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from tgcview.events.samples import SampledStack, SampleKind, Samples
from tgcview.ti.jvmti import AllocationSample, StackSample

_Key = tuple[str, tuple[int, ...], str | None]
"""The thread, its methods, and the allocated class."""


@dataclass
class Stretch:
    start_s: float
    end_s: float = 0
    _samples: Counter[_Key] = field(default_factory=Counter)
    _bytes: Counter[_Key] = field(default_factory=Counter)
    _largest: dict[_Key, int] = field(default_factory=dict)

    @property
    def methods(self) -> set[int]:
        return {method for _, stack, _ in self._samples for method in stack}

    def add(self, sample: StackSample | AllocationSample) -> None:
        if isinstance(sample, StackSample):
            self._samples[sample.thread.name, sample.methods, None] += sample.samples
            return
        key = sample.thread.name, sample.methods, sample.class_name
        self._samples[key] += sample.samples
        self._bytes[key] += sample.total_bytes
        self._largest[key] = max(self._largest.get(key, 0), sample.size_bytes)

    def events(self, epoch_s: float, name_of: Callable[[int], str]) -> Iterator[Samples]:
        places = {method: place for place, method in enumerate(sorted(self.methods))}
        frames = tuple(f"{name_of(method)}(simulated)" for method in places)
        stacks: dict[SampleKind, list[SampledStack]] = {"allocation": [], "cpu": []}
        for key, samples in self._samples.items():
            thread, methods, made = key
            stack = tuple(places[method] for method in methods)
            stacks["allocation" if made else "cpu"].append(
                SampledStack(thread, stack, samples, self._bytes[key], made, self._largest.get(key))
            )
        for kind, found in stacks.items():
            yield Samples(
                epoch_s + self.end_s,
                self.end_s - self.start_s,
                kind,
                frames,
                tuple(found),
                "the simulated VM",
            )
