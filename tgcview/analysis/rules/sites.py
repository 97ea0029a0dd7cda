"""Names the code behind a finding whose cause is allocation."""

from tgcview import units
from tgcview.analysis.culprit import Culprit
from tgcview.analysis.pressure import LARGE_BYTES
from tgcview.analysis.rules.base import Result, RuleInput
from tgcview.events.frames import short_method

_OFFER = "On the running JVM, tgcview diagnose (or the dashboard's key S) names the code that allocates."
_LEAST_SHARE = 0.1
"""Where no site has this much, none is to blame."""


def with_site(data: RuleInput, result: Result) -> Result:
    advice = result.advice
    if not advice.allocation or result.culprits:
        return result
    tracker = data.run.profiles.get("allocation")
    if not (tracker and (profile := tracker.profile())):
        offer = "" if data.run.simulated else _OFFER
        return result._replace(advice=advice._replace(after=f"{advice.after} {offer}".strip()))
    from tgcview.analysis.profile.allocation import allocation_culprits, large_object_culprit

    if advice.allocation == "large":
        if not (site := large_object_culprit(profile, _large_bytes(data))):
            return result
        return _naming(result, site, f"{'probably ' * site.inferred}allocates the large objects")
    site = next(iter(allocation_culprits(profile)), None)
    if not site or profile.too_few or (site.share or 0) < _LEAST_SHARE:
        return result
    return _naming(result, site, f"does {units.share(site.share, 1)} of the allocating")


def _large_bytes(data: RuleInput) -> int:
    if data.policy == "g1" and data.vm.region_bytes:
        return data.vm.region_bytes // 2
    return max(LARGE_BYTES, data.evidence.pressure.worst_fragmented[0] // 2)


def _naming(result: Result, site: Culprit, does: str) -> Result:
    from tgcview.analysis.profile.allocation import told

    who = short_method(site.name) if site.stack else f"thread “{site.name}”"
    evidence = f"{result.evidence} {told(site)}"
    return result._replace(title=f"{result.title}, and {who} {does}", evidence=evidence, culprits=(site,))
