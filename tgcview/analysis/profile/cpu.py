"""What the samples add to the culprit `cpu`."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from tgcview import units
from tgcview.analysis.culprit import Culprit
from tgcview.analysis.profile.summary import ENOUGH_SAMPLES, NO_STACK, Group, Profile
from tgcview.analysis.profile.tracker import ProfileTracker
from tgcview.analysis.threads.cpu import BURNS_PERCENT, MAX_CULPRITS, RECENT_S, RUNS_IN, WINDOW_S
from tgcview.analysis.threads.summary import ThreadSummary
from tgcview.events.frames import blamed_frame, is_blamable, is_native, short_method
from tgcview.events.samples import SampleKind
from tgcview.events.thread_names import COMM_LENGTH, kind_of

_LEAST_SAMPLES = 5
"""With fewer for a thread, its dumps say as much."""
_HARD_BYTES_PER_S = 50 << 20
"""For each second on a core. From about this rate, allocating takes a visible part of a thread's time."""
_LEAST_RIVAL_SHARE = 0.2
"""Of a thread's samples, for a method that computes to be named before one that allocates."""


def with_samples(threads: ThreadSummary, trackers: Mapping[SampleKind, ProfileTracker]) -> ThreadSummary:
    """Samples from before the time that the threads are judged by say nothing of what they do now."""
    if not (busy := [each for each in threads.culprits if each.kind == "cpu"]):
        return threads
    since = threads.counts[-1][0] - WINDOW_S if threads.counts else 0
    cpu, allocation = (
        tracker.recent() if tracker and tracker.latest_s >= since else None
        for tracker in (trackers.get("cpu"), trackers.get("allocation"))
    )
    named = iter(busy_threads(busy, cpu, allocation))
    return replace(threads, culprits=tuple(next(named) if c.kind == "cpu" else c for c in threads.culprits))


def busy_threads(
    measured: Sequence[Culprit], cpu: Profile | None, allocation: Profile | None
) -> list[Culprit]:
    """With their sampled stacks. Those that are busy allocating come last, since that fault has its own culprit."""
    found = [_with_samples(each, cpu, allocation) for each in measured]
    return [culprit for culprit, _ in sorted(found, key=lambda each: each[1])]


def by_samples_alone(cpu: Profile) -> list[Culprit]:
    """A sampler can miss a running thread but never counts a resting one, so the share is a lower bound."""
    if not cpu.interval_s or cpu.seconds < RECENT_S:
        return []
    found = []
    for thread in cpu.all.threads:
        share = min(1, thread.samples * cpu.interval_s / cpu.seconds)
        busy = 100 * share >= BURNS_PERCENT and thread.samples >= ENOUGH_SAMPLES
        if busy and kind_of(thread.name) == "application":
            evidence = (
                f"Samples found it running, or waiting for a core, for {units.percent(100 * share)} of"
                f" {units.span(cpu.seconds)}."
            )
            found.append(Culprit("cpu", thread.name, round(share, 4), thread=thread.name, evidence=evidence))
    return found[:MAX_CULPRITS]


def _with_samples(culprit: Culprit, cpu: Profile | None, allocation: Profile | None) -> tuple[Culprit, bool]:
    """Also says whether the thread is busy because it allocates."""
    allocating, made = set(), _thread_in(allocation, culprit.name)
    rate = (allocation.per_second(made.weight) or 0) if allocation and made else 0
    hard = _HARD_BYTES_PER_S * (culprit.share or 1)
    if made and rate >= hard:
        allocating = {each.name for each in made.methods if each.weight * rate >= hard * made.weight}
        allocating.add(made.methods[0].name)
    also = f" It allocates ≈{units.rate(rate)}." if allocating else ""
    ran = _thread_in(cpu, culprit.name)
    methods = [each for each in ran.methods if each.name != NO_STACK] if ran else []
    if not (cpu and ran and methods) or _dumps_say_more(culprit, cpu, ran, methods[0].typical_stack):
        return replace(culprit, evidence=culprit.evidence + also), bool(allocating)
    rivals = (
        m for m in methods if m.name not in allocating and m.samples >= _LEAST_RIVAL_SHARE * ran.samples
    )
    method = next(rivals, methods[0])
    evidence = (
        f"{culprit.evidence.partition(RUNS_IN)[0]}{RUNS_IN}{blamed_frame(method.typical_stack)}, by"
        f" {method.samples:,} of its {units.plural(ran.samples, 'sample')}."
    )
    if method is not methods[0]:
        evidence += (
            f" Another {methods[0].samples:,} are in {short_method(methods[0].name)}, which allocates."
        )
    named = replace(
        culprit, name=ran.name, thread=ran.name, stack=method.typical_stack, evidence=evidence + also
    )
    return named, not allocating.isdisjoint((method.name, NO_STACK))


def _dumps_say_more(culprit: Culprit, cpu: Profile, ran: Group, sampled: Sequence[str]) -> bool:
    if not culprit.stack:
        return False
    # A sample keeps only its innermost frames, and a deep recursion in the JDK fills them all.
    cut_short = not any(map(is_blamable, sampled)) and any(map(is_blamable, culprit.stack))
    # Samplers leave out native calls that may be waits, so of a loop around one they see only the rest.
    seen = ran.samples * (cpu.interval_s or 0) >= (culprit.share or 0) * cpu.seconds / 2
    return ran.samples < _LEAST_SAMPLES or cut_short or (is_native(culprit.stack[0]) and not seen)


def _thread_in(profile: Profile | None, name: str) -> Group | None:
    """Linux may have cut the name short."""
    threads = profile.all.threads if profile else []
    same = [each for each in threads if each.name == name]
    same = same or [each for each in threads if each.name[:COMM_LENGTH] == name]
    return same[0] if len(same) == 1 else None
