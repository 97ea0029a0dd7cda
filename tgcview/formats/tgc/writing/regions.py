"""The balanced policy's tables of contexts, ages, references and cards."""

from collections.abc import Iterable, Mapping, Sequence

from tgcview.events import trace_regions
from tgcview.formats.tgc.writing import Lines


def allocation_contexts(record: trace_regions.AllocationContextTrace) -> Lines:
    moment = "GCEND  " if record.at_end else "GCSTART"
    for each in record.contexts:
        yield (
            f"AC {each.index:3} {moment} MPAOL regionCount {each.regions:5} (AO {each.unmarked_regions:5}"
            f" AO_IDLE {each.idle_regions:5} AO_MARKED {each.marked_regions:5}) mutatorCount {each.threads:3}"
            f" numaNode {each.numa_node} ({each.local_regions} local, {each.foreign_regions} foreign)"
        )
    yield f"AC sum {moment} MPAOL regionCount {record.regions:5} (total {record.heap_regions}) "


def short_size(size: int) -> str:
    """Three digits and a unit, as in 4.95m."""
    power = max(0, size.bit_length() - 1) // 10
    value = size / (1 << 10 * power)
    decimals = 0 if not power or value >= 99.95 else 1 if value >= 9.995 else 2
    return f"{value:.{decimals}f}{'bkmgt'[power]}" if size else "0"


def _row(label: str, cells: Iterable[object], width: int) -> str:
    return f"{label:{width}}{''.join(f' {cell:>5}' for cell in cells)}"


def _header(label: str, ages: int, width: int, *more: str) -> Lines:
    yield "\n" + _row(label, [*range(ages), *more], width)
    yield " " * width + "-" * 6 * ages


def collection_set(record: trace_regions.CollectionSetTrace, rows: Mapping[str, Sequence[int]]) -> Lines:
    """`rows` follow that of the regions by age, under their labels. The last two are of bytes."""
    yield from _header("", len(record.regions_by_age), 8)
    yield _row("RegCnt", record.regions_by_age, 8)
    for label, values in rows.items():
        yield _row(label, map(short_size, values) if "Bc" in label else values, 8)


def projected_stats(
    record: trace_regions.ProjectedStatsTrace, contexts: int, survival: Sequence[int]
) -> Lines:
    """`survival` is a percentage for each age."""
    groups, ages = {(each.context, each.age): each for each in record.groups}, range(len(survival))
    rows = [[groups.get((context, age)) for age in ages] for context in range(contexts)]
    labels = [f"AC{context:2}" if contexts > 1 else "" for context in range(contexts)]

    def deviation(error: float | None) -> str:
        return "NoRgn" if error is None else f"{error:.3f}"

    yield from _header("", len(ages), 12)
    for label, row in zip(labels, rows, strict=True):
        yield _row(f"PrLvB  {label}", (short_size(each.live_bytes if each else 0) for each in row), 12)
    for label in labels:
        yield _row(f"PrISR  {label}", (f"{share}%" for share in survival), 12)
    yield from _header("Cmpt Grp", len(ages), 12, "all")
    for label, row in zip(labels, rows, strict=True):
        errors = [each.error_regions if each else None for each in row]
        errors += [record.error_regions] if row is rows[-1] else []
        yield _row(f"AvAbDv {label}", map(deviation, errors), 12)


def region_references(
    total: trace_regions.References, regions: Iterable[trace_regions.RegionReferences]
) -> Lines:
    def slots(each: trace_regions.References) -> str:
        return (
            f'has {each.objects} objects.  {each.in_slots} "in" slots, {each.out_slots} "out" slots'
            f' ({each.out_objects} objects), {each.beyond_slots} "beyond" slots ({each.beyond_objects} objects).'
            f"  Creates {each.cards} out/beyond cards"
        )

    for region in regions:
        yield f"Region based {region.address:016X} (group {region.group}) {slots(region.references)}"
    yield f"Total heap {slots(total)}"


def card_lists(record: trace_regions.CardListTrace, by_age: Sequence[Sequence[int]]) -> Lines:
    yield (
        f"{{RSCL: {record.cards} ({record.capacity_percent:.2f}%) total reference cards to regions;"
        f" max {record.region_limit_cards} per region}}"
    )
    yield (
        f"{{RSCL: Histogram of reference cards TO regions after {record.after}."
        " Duplicates percentage in brackets left to the region count. }"
    )
    yield f"{{RSCL: Refs       =    0{''.join(f' <={bound:5}' for bound in record.bounds[1:])}      OF }}"
    for age, counts in enumerate(by_age):
        yield f"{{RSCL: age {age:2}   {''.join(f' {count:7}' for count in (*counts, 0))} }}"
    yield f"{{RSCL: Total duplicates: {record.duplicate_percent}% }}"


def demographics(record: trace_regions.DemographicsTrace, class_addresses: Sequence[int]) -> Lines:
    yield f'<rememberedSetDemographics increment="{record.increment}">'
    for each, address in zip(record.classes, class_addresses, strict=True):
        shares = f"{each.percent_of_class / 100:.2f} {each.percent_of_remembered / 100:.2f}"
        yield f"{each.objects:8} {shares} {address:016X} {each.name}"
    yield "<rememberedSetDemographics/>"
