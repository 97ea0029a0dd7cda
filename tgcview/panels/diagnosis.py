"""What a diagnosis took, and what it left out."""

from tgcview import units
from tgcview.analysis.caveats import latest_diagnosis
from tgcview.analysis.snapshot import Snapshot
from tgcview.events.diagnosis import ProbeRecord
from tgcview.widgets.blocks import Note


def account(snapshot: Snapshot) -> list[Note]:
    if not (diagnosed := latest_diagnosis(snapshot)):
        return []
    taken = [_taken(probe) for probe in diagnosed.probes if probe.taken]
    return [*([Note(f"Probes: {'; '.join(taken)}.")] if taken else []), *shortcomings(snapshot)]


def shortcomings(snapshot: Snapshot) -> list[Note]:
    if not (diagnosed := latest_diagnosis(snapshot)):
        return []
    texts = []
    if diagnosed.cut_short:
        texts.append(
            f"The diagnosis ended early, after {units.span(diagnosed.watched_s)}. {diagnosed.cut_short}"
        )
    by_problem: dict[str, list[ProbeRecord]] = {}
    for probe in diagnosed.probes:
        if probe.problem and probe.taken:
            texts.append(f"{probe.title}: a request failed. {probe.problem}")
        elif probe.problem:
            by_problem.setdefault(probe.problem, []).append(probe)
    for problem, probes in by_problem.items():
        titles, adds = "; ".join(_title(probe) for probe in probes), "; ".join(probe.adds for probe in probes)
        texts.append(f"Left out: {titles}. That would have added {adds}. {problem}")
    return [Note(text, "warning") for text in texts]


def _title(probe: ProbeRecord) -> str:
    return probe.title[:1].lower() + probe.title[1:]


def _taken(probe: ProbeRecord) -> str:
    if probe.lasted_s is not None:
        return f"{_title(probe)}, for {units.span(probe.lasted_s)}"
    times = "once" if probe.taken == 1 else f"{probe.taken} times"
    slowed = ", less often than usual because of its cost" * probe.slowed
    return f"{_title(probe)}, {times} in {units.millis(probe.took_ms)}{slowed}"
