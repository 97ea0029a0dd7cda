"""The parts of a sampled culprit's evidence."""

import re
from collections.abc import Sequence

from tgcview import units
from tgcview.analysis.profile.summary import ENOUGH_SAMPLES, Group, Profile
from tgcview.events.frames import blamed_frame, is_own, method_of, short_method

_NEARLY_ALL = 0.9
_GENERATED = re.compile(r"\$\$Lambda|^java\.lang\.invoke\.")


def on_threads(group: Group) -> str:
    pool = group.pools[0]
    if not pool.name:
        return ""
    count = len(pool.threads)
    which = f"{count:,} threads named “{pool.name}”" if count > 1 else f"thread “{pool.name}”"
    if pool.weight >= _NEARLY_ALL * group.weight:
        return f"on {which}"
    return f"with {units.share(pool.weight, group.weight)} of that on {which}"


def route(stack: Sequence[str]) -> str:
    """Who calls the blamed frame, and what it calls. The blamed frame may still be a framework's."""
    if not stack:
        return ""
    site = stack.index(blamed_frame(stack))
    called = next((frame for frame in reversed(stack[:site]) if not _GENERATED.search(frame)), None)
    callers = [frame for frame in stack[site + 1 :] if is_own(frame) and "lambda$" not in frame]
    callers = [frame for frame in callers if method_of(frame) != method_of(stack[site])]
    foreign = (frame for frame in callers if _vendor(frame) != _vendor(stack[site]))
    caller = next(foreign, next(iter(callers), None))
    parts = [
        f"does so through {short_method(called)}" if called else "",
        f"is called from {short_method(caller)}" if caller else "",
    ]
    return f"It {' and '.join(filter(None, parts))}." if any(parts) else ""


def basis(profile: Profile, group: Group) -> str:
    over = f" in {units.span(profile.seconds)}" if profile.seconds > 0 else ""
    if not profile.all.samples:
        return f"That is by {profile.method}{over}."
    seen = f"That rests on {group.samples:,} of {units.plural(profile.all.samples, 'sample')}{over}"
    return (
        f"{seen}: too few to trust the share, which takes {ENOUGH_SAMPLES}."
        if profile.too_few
        else f"{seen}."
    )


def _vendor(frame: str) -> list[str]:
    """The start of its package, such as com and example."""
    return method_of(frame).split(".")[:-2][:2]
