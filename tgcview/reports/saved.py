"""Reads a JSON report back. Every report of schema 1 must open, whichever version wrote it."""

import json
import re
from typing import Any, NamedTuple

import msgspec

from tgcview.analysis.finding import Finding
from tgcview.analysis.summary import Summary
from tgcview.errors import TgcviewError
from tgcview.events.base import Record
from tgcview.events.heap_contents import ClassSize, HeapContents
from tgcview.events.masking import mask_argument
from tgcview.reports.as_json import SCHEMA

MAX_BYTES = 64 << 20
HEAD_BYTES = 1 << 16
_OPENING = re.compile(r'^\s{0,200}?(?=\{\s*"[a-z_]+"\s*:)', re.MULTILINE)
_OUR_KEYS = re.compile(r'"(?:schema|pause_p99_ms|longest_pauses)"\s*:')
_REMEDY = "Write it again with: tgcview report SOURCE -o FILE.json"


class Vm(Record, frozen=True):
    """Unlike in a VmInfo, any of these may be null or missing."""

    family: str | None = None
    version: str | None = None
    policy: str | None = None
    max_heap_bytes: int | None = None
    initial_heap_bytes: int | None = None
    gc_threads: int | None = None
    cpus: int | None = None
    container_limit_bytes: int | None = None
    region_bytes: int | None = None
    arguments: tuple[str, ...] | None = None


class _Incident(Record, frozen=True):
    kind: str
    title: str


class HeapTotals(Record, frozen=True):
    objects: int
    held_bytes: int
    classes: tuple[ClassSize, ...]
    complete: bool = True


class _Fields(Record, frozen=True):
    summary: Summary
    vm: Vm | None = None
    findings: tuple[Finding, ...] | None = None
    rules: tuple[str, ...] = ()
    incidents: tuple[_Incident, ...] | None = None
    heap: HeapTotals | None = None


class Report(NamedTuple):
    name: str
    data: dict[str, Any]
    summary: Summary
    vm: Vm
    findings: tuple[Finding, ...]
    judged: bool
    """False for a report from before there were rules, whose empty findings say nothing."""
    crash: str | None = None
    heap: HeapTotals | None = None
    contents: HeapContents | None = None
    """The heap with its tree, which JSON does not keep."""


def looks_like_one(head: bytes) -> bool:
    text = _text(head)
    return bool(_OPENING.search(text) and _OUR_KEYS.search(text))


def parse(name: str, content: bytes) -> Report:
    """Lines above and below are passed over, since `2>&1` puts messages there."""
    if len(content) > MAX_BYTES:
        raise TgcviewError(f"{name} is over {MAX_BYTES >> 20} MiB, which is too large for a JSON report.")
    text = _text(content)
    opening = _OPENING.search(text)
    try:
        data, end = json.JSONDecoder().raw_decode(text, opening.end() if opening else 0)
    except json.JSONDecodeError as error:
        fault = "is cut short" if not text[error.pos :].count("}") else f"is damaged at line {error.lineno}"
        raise TgcviewError(f"The JSON report {name} {fault}. {_REMEDY}") from None
    except (RecursionError, ValueError):
        raise TgcviewError(f"{name} is nested too deeply or has too long a number. {_REMEDY}") from None
    if _OUR_KEYS.search(text, end):
        raise TgcviewError(f"{name} holds more than one report. Give each a file of its own.")
    _mask_arguments(data)
    return checked(name, data)


def _mask_arguments(data: Any) -> None:
    """An earlier tgcview masked fewer secrets."""
    runs = data.get("runs") if isinstance(data, dict) else None
    for part in (data, *(runs if isinstance(runs, list) else ())):
        match part:
            case {"vm": {"arguments": list(arguments)} as vm}:
                vm["arguments"] = [mask_argument(a) if isinstance(a, str) else a for a in arguments]


def checked(name: str, data: Any) -> Report:
    if not isinstance(data, dict) or "schema" not in data:
        raise TgcviewError(f"{name} is JSON, but not a whole tgcview report. {_REMEDY}")
    if data["schema"] not in (SCHEMA, str(SCHEMA)):
        raise TgcviewError(
            f"{name} has schema {data['schema']!r:.20}, and this tgcview reads {SCHEMA}. Upgrade it."
        )
    if "before" in data:
        raise TgcviewError(f"{name} is a comparison, not a report. Give one of the two that it came from.")
    try:
        # Some tools write 36 as 36.0.
        fields = msgspec.convert(data, _Fields, strict=False)
    except msgspec.ValidationError as error:
        raise TgcviewError(f"The JSON report {name} is damaged: {error}. {_REMEDY}") from None
    vm = fields.vm or Vm()
    figures = msgspec.structs.asdict(fields.summary) | msgspec.structs.asdict(vm)
    sizes = [
        pair
        for each in ((fields.heap, *fields.heap.classes) if fields.heap else ())
        for pair in msgspec.structs.asdict(each).items()
    ]
    for field, value in (*figures.items(), *(fields.summary.collections or {}).items(), *sizes):
        if isinstance(value, int | float) and not (value == 0 or 1e-9 < value < 1e20):
            raise TgcviewError(f"The JSON report {name} is damaged: {field:.40} is out of range. {_REMEDY}")
    crash = next((each.title for each in fields.incidents or () if each.kind == "crash"), None)
    judged = bool(fields.rules or fields.findings)
    return Report(name, data, fields.summary, vm, fields.findings or (), judged, crash, fields.heap)


def _text(content: bytes) -> str:
    """PowerShell's > writes UTF-16."""
    return content.decode(json.detect_encoding(content), errors="replace")
