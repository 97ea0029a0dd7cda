"""premature-tenuring: much is promoted, and then dies in tenure."""

from tgcview import units
from tgcview.analysis.advice.options import MIB
from tgcview.analysis.rules.base import Result, RuleInput
from tgcview.analysis.rules.heap_remedies import larger_young

_SEARCH = (
    "That is a first step, and may not be enough: tgcview whatif LOG --suggest ranks sizes without a restart."
)


def check(data: RuleInput) -> Result | None:
    evidence, floor = data.evidence, data.evidence.floor
    # In a full heap everything is tenured early, and a larger nursery would only make it worse.
    if not floor.level or not floor.first or data.exhausted_at is not None:
        return None
    freed, tenured = evidence.by_last_cycle
    died = tenured - max(0, floor.level[1] - (evidence.old_at_start or 0))
    # The second share keeps start-up from raising the finding in a run that has promoted little since.
    since = (data.totals.young.tenured_bytes or 0) - tenured
    share = min(died / max(1, freed), (died + since) / max(1, floor.freed_bytes))
    if died < max(16 * MIB, tenured / 2) or share < 0.03 or data.totals.young.count < 10:
        return None
    young, old = data.for_vm("nursery", "young generation"), data.for_vm("tenure", "old space")
    search = _SEARCH if data.policy == "gencon" else ""
    return Result(
        "warning" if share >= 0.1 else "info",
        f"{units.share(min(died, freed), freed)} of garbage outlives the {young} and dies in {old}",
        f"By {data.time(floor.level[0])}, {units.size(tenured)} had been promoted and about {units.size(died)} of"
        f" that had died, which took {units.plural(floor.cycles, 'collection')} of the whole heap to free."
        f" {units.size(floor.level[1])} stayed in use.",
        larger_young(data, "Give objects longer to die young.", 2.5)._replace(after=search),
        (floor.first[0], floor.level[0]),
    )
