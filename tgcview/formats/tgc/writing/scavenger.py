"""scavengerSurvivalStats, scavengerMemoryStats and the object histogram of scavenger."""

from collections.abc import Sequence

from tgcview.events.trace import ScavengerMemoryTrace, SurvivalTrace
from tgcview.events.trace_heap import ObjectHistogramTrace
from tgcview.formats.tgc.writing import Lines, percent

HISTORY = 15
"""Scavenges in the table of survival."""
_RULE = "_" * 178


def survival(history: Sequence[SurvivalTrace]) -> Lines:
    """The latest scavenge comes first. A row's copies are the cohorts of the row above, a column to the left."""
    ages = len(history[0].ages)
    yield "Scavenger Copy Bytes by Object Age:"
    yield " " + "".join(f"{age:10} " for age in range(-1, ages))
    yield _RULE
    for back in range(HISTORY + 1):
        own = history[back] if back < len(history) else None
        above = history[back - 1] if 0 < back <= len(history) else None
        flipped = [age.flipped_bytes for age in own.ages] if own else [0] * ages
        tenured = [age.tenured_bytes for age in own.ages] if own else [0] * ages
        cohorts = [age.cohort_bytes or 0 for age in above.ages] if above else [0, *flipped[:-1]]
        ripe = own.tenure_age if own and own.tenure_age is not None else ages
        marked = (
            f"{size:10}{'*' if age >= ripe else ' '}" for age, size in enumerate([*cohorts[1:], flipped[-1]])
        )
        yield f" {cohorts[0] if back else '':10} {''.join(marked)}"
        yield f" {0 if back else '':10} {''.join(f'{size:10} ' for size in tenured)}"
        if back < HISTORY:
            shares = (
                [percent(a.flipped_bytes + a.tenured_bytes, a.cohort_bytes or 0) for a in own.ages]
                if own
                else []
            )
            yield "_" * 12 + "".join(f"{share:_>10.3f}%" for share in shares or [0.0] * ages) + "_"
    yield _RULE


def memory(record: ScavengerMemoryTrace) -> Lines:
    yield (
        f"\nScavenger flipped={record.flipped_bytes} discard={record.flip_discarded_bytes}"
        f" TLHRemainderReuse={record.flip_remainder_reuses}"
    )
    yield (
        f"Scavenger tenured={record.tenured_bytes} discard={record.tenure_discarded_bytes}"
        f" TLHRemainderReuse={record.tenure_remainder_reuses}\n"
    )
    yield (
        f"Scavenger semi space allocation path:   large={record.survivor_large_allocations},"
        f" small={record.survivor_small_allocations}"
    )
    yield (
        f"Scavenger tenure space allocation path: large={record.tenure_large_allocations},"
        f" small={record.tenure_small_allocations}\n"
    )


def histogram(record: ObjectHistogramTrace) -> Lines:
    yield "\n{SCAV: tgcScavenger OBJECT HISTOGRAM}\n"
    yield f"{{SCAV: | class | instances of age 0-{len(record.objects_by_age) - 1} in semi-space |"
    for each in record.classes:
        yield f"{{SCAV: {each.name} {' '.join(map(str, each.objects_by_age))}"
    yield f'{{SCAV: Total objects in semispace = "{sum(record.objects_by_age)}"'
