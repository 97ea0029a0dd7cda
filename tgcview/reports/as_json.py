"""A report for programs. docs/reports.md defines each field; none is ever removed or renamed."""

import json
from typing import Any

import msgspec

from tgcview.analysis.caveats import latest_diagnosis, not_seen, other_notices
from tgcview.analysis.columns import describe
from tgcview.analysis.rules import IDS
from tgcview.analysis.snapshot import Snapshot
from tgcview.analysis.summary import rounded
from tgcview.analysis.totals.sums import SumsByName
from tgcview.events.heap_contents import HeapContents
from tgcview.events.vm import VmInfo

SCHEMA = 1
_MAX_NAMES = 50
_FINDING = ("id", "severity", "run", "start", "end", "title", "evidence", "advice", "options")
_READINGS = {
    "class_histogram": "ClassHistogram",
    "heap_survey": "HeapSurvey",
    "hot_methods": "HotMethods",
    "locks": "Locks",
    "agent_output": "AgentOutput",
}
"""Classes are given by name, so that a report of a log need not import them."""
_PROCESS = (
    "cpu_percent",
    "system_cpu_percent",
    "rss_bytes",
    "virtual_bytes",
    "private_bytes",
    "free_physical_bytes",
)


def render(snapshot: Snapshot) -> str:
    return json.dumps(data(snapshot), indent=2) + "\n"


def data(snapshot: Snapshot) -> dict[str, Any]:
    traces = snapshot.totals.traces.recent
    # An export from a zoomed dashboard holds what is on the screen.
    runs = (
        [(snapshot.vm, snapshot.summary)]
        if snapshot.zoomed
        else [(run.vm, run.summary) for run in snapshot.runs]
    )
    counts = snapshot.totals.traces.counts if snapshot.zoomed else snapshot.trace_counts
    process = snapshot.process[-1] if snapshot.process else None
    report = {
        "schema": SCHEMA,
        "source": {
            "kind": snapshot.status.kind,
            "name": snapshot.status.name,
            "error": snapshot.status.error,
        },
        "vm": _vm(runs[-1][0] if runs else None),
        "summary": snapshot.summary if snapshot.zoomed else snapshot.overall,
        "logged_pauses": snapshot.logged_pauses,
        "runs": [{"vm": _vm(vm), "summary": summary} for vm, summary in runs],
        "trace": {
            name: {"records": count, "latest": _untagged(traces[name][-1]) if traces.get(name) else None}
            for name, count in counts.items()
        },
        "process": {name: getattr(process, name, None) for name in _PROCESS},
        "memory_categories": snapshot.memory.roots if snapshot.memory else (),
        "findings": _findings(snapshot),
        "culprits": snapshot.culprits,
        "threads": snapshot.threads.as_json() if snapshot.threads else None,
        "heap": next(map(_heap, snapshot.heaps[-1:]), None),
        "profile": _profile(snapshot),
        "diagnosis": _diagnosis(snapshot),
        "off_heap": snapshot.off_heap.as_json() if snapshot.off_heap else None,
        "rules": IDS,
        "not_seen": not_seen(snapshot),
        "notices": [{"text": notice.text, "warning": notice.warning} for notice in other_notices(snapshot)],
        **_readings(snapshot),
        "incidents": [
            {
                "run": number,
                "time": None if at is None or i.time_s is None else run.clock.dated(at),
                "kind": i.kind,
                "title": i.title,
                "paths": i.paths,
            }
            for number, run in enumerate(
                [run for run in snapshot.runs if run.key == snapshot.run or not snapshot.zoomed]
            )
            for at, i in run.incidents
        ],
        "detail": _detail(snapshot),
        "skipped": {
            "lines": snapshot.skipped_lines,
            "examples": [{"file": s.file, "line": s.line, "reason": s.reason} for s in snapshot.skipped],
        },
    }
    built: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(report))
    return built


def _findings(snapshot: Snapshot) -> list[dict[str, object]]:
    findings = snapshot.findings
    if snapshot.zoomed:
        findings = tuple(
            msgspec.structs.replace(f, run=0) for f in findings if f.run + 1 == snapshot.run_number
        )
    return [{name: getattr(finding, name) for name in _FINDING} for finding in findings]


def _heap(heap: HeapContents) -> dict[str, object]:
    return {
        "objects": heap.objects,
        "bytes": heap.size_bytes,
        "held_bytes": heap.held_bytes,
        "complete": heap.complete,
        "classes": heap.classes,
    }


def _profile(snapshot: Snapshot) -> dict[str, object] | None:
    if not snapshot.profiles:
        return None
    from tgcview.analysis.profile.as_json import as_json

    kinds: dict[str, object] = {kind: as_json(profile) for kind, profile in snapshot.profiles.items()}
    return {"allocation": None, "cpu": None, **kinds, "simulated": snapshot.simulated}


def _diagnosis(snapshot: Snapshot) -> dict[str, object] | None:
    if not (found := latest_diagnosis(snapshot)):
        return None
    return {"watched_s": found.watched_s, "cut_short": found.cut_short, "probes": found.probes}


def _vm(vm: VmInfo | None) -> dict[str, object]:
    names = (
        "family",
        "version",
        "policy",
        "max_heap_bytes",
        "initial_heap_bytes",
        "gc_threads",
        "cpus",
        "container_limit_bytes",
        "container_cpus",
        "region_bytes",
        "arguments",
    )
    return {name: getattr(vm, name, None) for name in names}


def _untagged(record: object) -> dict[str, Any]:
    return {name: value for name, value in msgspec.to_builtins(record).items() if name != "event"}


def _readings(snapshot: Snapshot) -> dict[str, object]:
    latest = {kind.__name__: kept[-1] for kind, kept in snapshot.readings.items() if kept}
    return {
        field: {
            name: value for name, value in _untagged(latest[kind]).items() if name not in ("time_s", "maps")
        }
        if kind in latest
        else None
        for field, kind in _READINGS.items()
    }


def _detail(snapshot: Snapshot) -> dict[str, object]:
    totals, clock = snapshot.totals, snapshot.clock
    latest = totals.heap.latest
    sample = snapshot.heap_samples[-1][1] if snapshot.heap_samples else None
    heap, counters = latest or sample, snapshot.counters
    return {
        "run": None if snapshot.run_number is None else 0 if snapshot.zoomed else snapshot.run_number - 1,
        "heap_used_bytes": heap.used_bytes if heap else None,
        "heap_committed_bytes": heap.total_bytes if heap else counters.committed_bytes if counters else None,
        "tenure_free_bytes": latest.tenure_free_bytes if latest else None,
        "dark_matter_bytes": totals.heap.swept[1].dark_matter_bytes if totals.heap.swept else None,
        "tlh_bytes": totals.allocation.tlh_bytes,
        "flipped_bytes": totals.young.flipped_bytes if totals.young.count else None,
        "longest_pauses": [
            {
                "time": clock.dated(at),
                "pause_ms": rounded(ms),
                "what": describe(pause)[1],
                "cause": pause.cause,
            }
            for ms, _, at, pause in sorted(totals.pauses.longest, reverse=True)
        ],
        "causes": _sums(totals.pauses.ms_by_cause, "pause_ms"),
        "stopped": [
            {
                "cause": cause.value,
                "count": each.count,
                "total_ms": rounded(each.total_ms),
                "max_ms": rounded(each.most_ms),
            }
            for cause, each in totals.stopped.ranked()
        ],
        "allocating_threads": _sums(
            totals.traces.bytes_by_thread or totals.allocation.bytes_by_top_thread, "bytes"
        ),
        "percolations": _sums(totals.young.percolations),
        "compactions": _sums(totals.compaction.bytes_by_reason, "moved_bytes"),
        "last_responders": _sums(totals.safepoints.ms_by_last_thread, "time_to_stop_ms"),
        "resizes": _sums(totals.heap.resized_bytes, "bytes"),
        "warnings": _sums(totals.pauses.warnings),
    }


def _sums(sums: SumsByName, amount: str | None = None) -> list[dict[str, object]]:
    return [
        {"name": name, "count": count, **({amount: rounded(total)} if amount else {})}
        for name, count, total, _ in sums.by_total()[:_MAX_NAMES]
    ]
