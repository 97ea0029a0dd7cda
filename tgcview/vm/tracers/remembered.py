"""References between regions: interRegionReferences, rememberedSetCardList and rememberedSetDemographics."""

import numpy as np
from msgspec.structs import astuple

from tgcview.events import trace_regions
from tgcview.formats.tgc.grammar import TOP_ROWS
from tgcview.formats.tgc.writing import regions as text
from tgcview.ti.hooks import HookEvent
from tgcview.vm.collectors.balanced import MARK_PHASE, PARTIAL, Balanced
from tgcview.vm.heap.objects import Array
from tgcview.vm.spaces.card_lists import CARD_BYTES
from tgcview.vm.spaces.regions import OBJECTS, UNCOMMITTED
from tgcview.vm.tracers.regions import AGES
from tgcview.vm.tracers.view import Report, Reports, VmView
from tgcview.vm.tracers.walks import NAMES

_BUCKETS = 16
_TOP_CLASSES = 10


def _slots(view: VmView[Balanced]) -> tuple[Array, Array, Array]:
    """For each reference that is not null: the row that holds it, that row's region, and the region it refers to."""
    objects, regions = view.objects, view.collector.regions
    holders = np.arange(1, objects.top).repeat(np.diff(objects.slot_start[1 : objects.top + 1]))
    values = objects.slots[objects.slot_start[1] : objects.slot_start[objects.top]]
    holders, values = holders[values != 0], values[values != 0]
    return holders, regions.of(objects.address[holders]), regions.of(objects.address[values])


def _distinct(values: Array) -> Array:
    ordered = np.sort(values, kind="stable")
    distinct: Array = ordered[np.diff(ordered, prepend=-1) != 0]
    return distinct


def references(view: VmView[Balanced], _: HookEvent) -> Reports:
    if view.collector.increment.type != PARTIAL:
        return
    addresses, regions = view.objects.address, view.collector.regions
    holders, homes, targets = _slots(view)
    groups, inside = regions.groups, homes == targets
    beyond = groups[homes] != groups[targets]
    out = ~inside & ~beyond
    counted = (
        regions.of(addresses[1 : view.objects.top]),
        homes[inside],
        homes[out],
        regions.of(addresses[_distinct(holders[out])]),
        homes[beyond],
        regions.of(addresses[_distinct(holders[beyond])]),
        regions.of(_distinct(addresses[holders[~inside]] // CARD_BYTES) * CARD_BYTES),
    )
    table = np.column_stack([np.bincount(each, minlength=regions.count) for each in counted])
    rows = [
        trace_regions.RegionReferences(
            regions.base + region * regions.region_bytes,
            groups.item(region),
            trace_regions.References(*table[region].tolist()),
        )
        for region in np.flatnonzero(regions.state == OBJECTS).tolist()
    ]
    top = sorted(rows, key=lambda row: (astuple(row.references)[-1], row.address), reverse=True)[:TOP_ROWS]
    total = trace_regions.References(*table.sum(axis=0).tolist())
    yield Report(
        trace_regions.RegionReferencesTrace(total, len(rows), tuple(top)), text.region_references(total, rows)
    )


def card_lists(view: VmView[Balanced], _: HookEvent) -> Reports:
    """Capacity follows OpenJ9: a card list may take 4% of a region on average, and eight times that at most."""
    increment, regions, cards = view.collector.increment, view.collector.regions, view.collector.cards
    if increment.type == MARK_PHASE:
        return
    usual = regions.region_bytes // 100
    bounds = np.arange(_BUCKETS + 1) * -(-8 * usual // _BUCKETS)
    committed = regions.state != UNCOMMITTED
    buckets = bounds.searchsorted(np.bincount(cards.targets, minlength=regions.count)).clip(0, _BUCKETS)
    cells = np.where(regions.state == OBJECTS, regions.age, 0) * len(bounds) + buckets
    by_age = np.bincount(cells[committed], minlength=AGES * len(bounds)).reshape(AGES, -1)
    record = trace_regions.CardListTrace(
        cards=len(cards.cards),
        capacity_percent=round(100 * len(cards.cards) / (usual * regions.count), 2),
        region_limit_cards=8 * usual,
        after="Compact" if increment.compaction else "CopyForward",
        bounds=tuple(bounds.tolist()),
        regions=tuple(by_age.sum(axis=0).tolist()),
        # The lists here grow as needed, and hold a card once.
        overflowed_regions=0,
        duplicate_percent=0,
    )
    yield Report(record, text.card_lists(record, by_age.tolist()))


def demographics(view: VmView[Balanced], _: HookEvent) -> Reports:
    objects, cards = view.objects, view.collector.cards
    holders, homes, targets = _slots(view)
    rows = _distinct(holders[homes != targets])
    rows = rows[np.isin(cards.card_of(objects.address[rows]), cards.cards)]
    remembered, every = (
        np.bincount(objects.java_class[among], minlength=len(NAMES)).tolist()
        for among in (rows, slice(1, objects.top))
    )
    numbers = sorted(
        (n for n, name in enumerate(NAMES) if name and remembered[n]), key=lambda n: -remembered[n]
    )
    classes = tuple(
        trace_regions.RememberedClass(
            NAMES[n],
            remembered[n],
            round(100 * remembered[n] / every[n]),
            round(100 * remembered[n] / len(rows)),
        )
        for n in numbers[:_TOP_CLASSES]
    )
    record = trace_regions.DemographicsTrace(view.gc_count, classes)
    yield Report(record, text.demographics(record, [n << 8 for n in numbers[:_TOP_CLASSES]]))
