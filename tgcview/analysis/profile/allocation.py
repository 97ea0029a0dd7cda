"""The culprit `allocation`: the code that allocates most, or the threads where no stacks are known."""

from functools import lru_cache

from msgspec.structs import replace

from tgcview import units
from tgcview.analysis.culprit import Culprit
from tgcview.analysis.profile.summary import NO_STACK, UNKNOWN, Group, Profile, Row
from tgcview.analysis.profile.wording import basis, on_threads, route
from tgcview.events.frames import is_own

_MAX_CULPRITS = 5
_LEAST_SHARE = 0.05
_LEAST_SAMPLES = 5
_ALIKE = 1.5
"""Mean weights within this factor may differ by chance."""


@lru_cache(maxsize=2)
def allocation_culprits(profile: Profile) -> tuple[Culprit, ...]:
    """The largest first, and that one whatever its share."""
    groups = profile.by("method" if profile.has_stacks else "thread")
    named = [each for each in groups if each.name != NO_STACK and each.weight and not _is_the_recorder(each)]
    named = named[:_MAX_CULPRITS]
    return tuple(
        _culprit(profile, each)
        for each in named
        if each is named[0] or profile.share(each.weight) >= _LEAST_SHARE
    )


def _is_the_recorder(group: Group) -> bool:
    """In an idle program, a user's own flight recording mostly samples itself."""
    return not is_own(group.name) and any(each.startswith("jdk.jfr.") for each in group.stacks[0][0])


def large_object_culprit(profile: Profile, least_bytes: int) -> Culprit | None:
    """Where the samples give no sizes, it is inferred.

    Only an array can be that large, and a sample stands for no less than its own object.
    """
    rows = [row for row in profile.all.rows if row[0][2] and row[1][0]]
    sized = any(sums[2] for _, sums in rows)
    large = [r for r in rows if (r[1][2] >= least_bytes if sized else _may_be_large(r, least_bytes))]
    if not large or (profile.too_few and not sized):
        return None
    sites = Group("", large).methods
    site = sites[0] if sized else _with_heaviest_samples(sites)
    largest = units.size(max(sums[2] for _, sums in site.rows))
    found = _culprit(profile, site)
    size = (
        f"Its largest sampled object has {largest}."
        if sized
        else "The samples give no sizes, but it allocates arrays, and each of its samples stands for many bytes."
    )
    return replace(found, evidence=f"{found.evidence} {size}", inferred=not sized)


def _with_heaviest_samples(sites: list[Group]) -> Group:
    """HotSpot picks samples among new TLABs and large objects alike, so those of large objects weigh more."""
    known = [
        each
        for each in sites
        if each.samples >= _LEAST_SAMPLES and each.weight >= _LEAST_SHARE * sites[0].weight
    ]
    most = max((each.weight / each.samples for each in known), default=0)
    return next((each for each in known if _ALIKE * each.weight / each.samples >= most), sites[0])


def _may_be_large(row: Row, least_bytes: int) -> bool:
    (_, made, _), (weight, samples, _, _) = row
    return (made or "").endswith("[]") and weight >= least_bytes * samples


def told(site: Culprit) -> str:
    """Its evidence, with its name as the subject."""
    return (site.name if site.stack else f"Thread “{site.name}”") + site.evidence.removeprefix("It")


def _culprit(profile: Profile, group: Group) -> Culprit:
    stack, rate = group.typical_stack, profile.per_second(group.weight)
    amount = units.size(group.weight) if rate is None else units.rate(rate)
    what = group.allocated_classes[0]
    mostly = f", mostly {what.name}" if what.name != UNKNOWN and 2 * what.weight > group.weight else ""
    threads = on_threads(group) if stack or len(group.threads) > 1 else ""
    sentences = (
        f"It allocates {'≈' * bool(group.samples)}{amount}, {units.share(group.weight, profile.all.weight)} of all"
        f"{mostly}{threads and f', {threads}'}.",
        route(stack),
        basis(profile, group),
        "" if stack else profile.lacks,
    )
    return Culprit(
        "allocation",
        group.name,
        round(profile.share(group.weight), 4),
        group.weight,
        group.pools[0].threads[0].name,
        stack=stack,
        evidence=" ".join(filter(None, sentences)),
    )
