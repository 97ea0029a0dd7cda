"""Folded stacks, as flamegraph.pl and speedscope read them: frames from the outermost, a space and a weight."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from tgcview.analysis.profile.calls import NEW, Path, routes
from tgcview.analysis.snapshot import Snapshot
from tgcview.errors import TgcviewError
from tgcview.panels.profile import WORDS
from tgcview.widgets.line import safe

_SEPARATOR = re.compile(r"[;\s]")


def pieces(snapshot: Snapshot, kind: str | None) -> Iterable[str]:
    """Without a kind, it is allocation if there is any."""
    kinds = [each for each in WORDS if each in snapshot.profiles and kind in (None, each)]
    if not kinds:
        raise TgcviewError(_why_none(snapshot, kind))
    frame = cache(lambda name: safe(_SEPARATOR.sub("_", name.removeprefix(NEW))))
    weights: Counter[Path] = Counter()
    for path, weight, _ in routes(snapshot.profiles[kinds[0]]):
        weights[path] += weight
    return (f"{';'.join(map(frame, path))} {weight}\n" for path, weight in sorted(weights.items()))


def _why_none(snapshot: Snapshot, kind: str | None) -> str:
    if other := next(iter(snapshot.profiles), None):
        return f"There are no {kind} samples to write. --profile {other} writes those that there are."
    where = "this span of time" if snapshot.limited or snapshot.zoomed else "this input"
    return (
        f"Folded stacks need samples, and {where} has none. Give a flight recording (.jfr), or sample a running JVM"
        " with tgcview diagnose PID --format collapsed."
    )
