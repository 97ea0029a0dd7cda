"""How the balanced policy chooses regions: dynamicCollectionSet, projectedStats and intelligentCompact."""

import numpy as np

from tgcview.events import trace_regions
from tgcview.formats.tgc.writing import regions as text
from tgcview.formats.tgc.writing.collector import compact_scores as scores_text
from tgcview.vm.collectors.balanced import Balanced
from tgcview.vm.heap.objects import Array
from tgcview.vm.hooks import CompactStart, RegionsTraced
from tgcview.vm.spaces.regions import LEAF, MAX_REGION_AGE, OBJECTS
from tgcview.vm.tracers.view import Report, Reports, VmView

AGES = MAX_REGION_AGE + 1


def _by_group(view: VmView[Balanced], chosen: Array, weights: Array | None = None) -> Array:
    groups = view.collector.regions.groups[chosen]
    return np.bincount(
        groups, None if weights is None else weights[chosen], view.runtime.options.numa_nodes * AGES
    )


def _averaged(view: VmView[Balanced], name: str, sample: Array, weight: float) -> Array:
    """A sample of NaN leaves its average as it was."""
    old = view.state.get(name, sample)
    view.state[name] = np.where(
        np.isnan(sample), old, np.where(np.isnan(old), sample, old + weight * (sample - old))
    )
    average: Array = np.nan_to_num(view.state[name])
    return average


def collection_set(view: VmView[Balanced], event: RegionsTraced) -> Reports:
    regions, chosen = view.collector.regions, event.chosen
    in_use, leaves = regions.state == OBJECTS, _by_group(view, regions.state == LEAF)
    by_age = np.bincount(regions.age[in_use], minlength=AGES)
    before, taken = _by_group(view, in_use), _by_group(view, chosen)
    bytes_before, bytes_after = (_by_group(view, chosen, sizes) for sizes in (regions.top, event.live_bytes))
    needed, none = np.ceil(bytes_after / regions.region_bytes), np.zeros(len(taken))
    returned = np.where(bytes_before > 0, 1 - bytes_after / np.maximum(bytes_before, 1), np.nan)
    reports = view.state["reports"] = view.state.get("reports", 0) + 1
    # Leaves are never in a collection set, and no region's card list overflows.
    columns = {
        " AvgHis": _averaged(view, "whole run", by_age, 1 / reports),
        " AvgH10": _averaged(view, "recent", by_age, 0.5),
        "ROR": 1000 * _averaged(view, "returned", returned, 0.3),
        " RgCtB": before + leaves,
        "  RgLfB": leaves,
        " RgCtA": before - taken + needed + leaves,
        "  RgLfA": leaves,
        " RgOv": none,
        "  RgLfOv": none,
        " RcRgB": taken,
        "  RcLfB": none,
        " RcRgA": needed,
        "  RcLfA": none,
        " RcBcB": bytes_before,
        " RcBcA": bytes_after,
    }
    rows = {label: values.astype(np.int64).tolist() for label, values in columns.items()}
    kept = (rows[label] for label in ("ROR", " RcRgB", " RcRgA", " RgOv", " RcBcB", " RcBcA"))
    groups = (
        trace_regions.CollectionSetGroup(group // AGES, group % AGES, per_mille / 10, *counts)
        for group, (per_mille, *counts) in enumerate(zip(*kept, strict=True))
        if per_mille or any(counts)
    )
    record = trace_regions.CollectionSetTrace(tuple(by_age.tolist()), tuple(groups))
    yield Report(record, text.collection_set(record, rows))


def projected_stats(view: VmView[Balanced], event: RegionsTraced) -> Reports:
    regions, chosen = view.collector.regions, event.chosen
    errors = np.abs(regions.projected - event.live_bytes) / regions.region_bytes
    projected = _by_group(view, regions.state == OBJECTS, regions.projected).astype(np.int64).tolist()
    checked, error_sums = _by_group(view, chosen).tolist(), _by_group(view, chosen, errors).tolist()
    survival = [round(100 * share) for share in event.survival.tolist()]
    groups = (
        trace_regions.ProjectedGroup(
            group // AGES,
            group % AGES,
            size,
            survival[group % AGES],
            round(error / count, 3) if count else None,
        )
        for group, (size, count, error) in enumerate(zip(projected, checked, error_sums, strict=True))
        if size or count
    )
    overall = round(sum(error_sums) / sum(checked), 3) if any(checked) else None
    record = trace_regions.ProjectedStatsTrace(tuple(groups), overall)
    yield Report(record, text.projected_stats(record, view.runtime.options.numa_nodes, survival))


def compact_scores(view: VmView[Balanced], event: CompactStart) -> Reports:
    """A region's score is the percentage of it that compacting would free."""
    regions, objects = view.collector.regions, view.objects
    used_bytes = regions.used_bytes(objects)
    buckets = np.searchsorted(trace_regions.SCORE_BOUNDS, 100 * (1 - used_bytes / regions.region_bytes))
    chosen = np.bincount(regions.of(objects.address[event.rows]), minlength=regions.count) > 0
    every, compacted = (
        tuple(np.bincount(buckets[among], minlength=len(trace_regions.SCORE_BOUNDS)).tolist())
        for among in (used_bytes > 0, chosen)
    )
    record = trace_regions.CompactScoresTrace(view.gc_count, every, compacted)
    yield Report(record, scores_text(record))
