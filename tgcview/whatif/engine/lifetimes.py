"""How long objects live, in each stage of a run.

What a scavenge copies, what it tenures and what a global collection leaves are each a sum over earlier
allocation of the share that is still alive. They are linear in the unknown shares of each lifetime, so
the fit is a deconvolution: first of one curve for the whole run, and from there of each stage.
"""

from typing import NamedTuple

import numpy as np

from tgcview.vm.heap.objects import Array
from tgcview.vm_protocol.calibration import LifetimeBias, Observed
from tgcview.vm_protocol.options import MAX_AGE
from tgcview.whatif.engine import priors
from tgcview.whatif.engine.deconvolution import converged, deconvolve

_STAGES = 24
_EACH_A_STAGE = 40
"""Up to this many scavenges, each is a stage. A burst averaged with a lull would look like objects dying."""
_GROUPS = 140
_TRACED_GROUPS = 48
_GLOBALS = 100
_GRID = 200
_RATIO = 1.3
_LASTING = 0.99
"""The survival at which OpenJ9 tenures a cohort early."""
_AGES = np.arange(MAX_AGE + 1)


class Fit(NamedTuple):
    shares: Array
    """For each stage and each lifetime."""
    kept_at_start_bytes: float
    live_bytes: Array
    """At the end of each stage."""


class Lifetimes:
    def __init__(self, observed: Observed) -> None:
        self._observed = observed
        self._ends = np.array(observed.scavenges.position, float)
        self._starts = np.append(0, self._ends[:-1])
        count, total = len(self._ends), max(1.0, self._ends[-1])
        # A JVM's start is unlike the rest, so the first stages are short.
        even = np.linspace(0, count, min(count, max(_STAGES, _EACH_A_STAGE**2 // count)) + 1).astype(int)
        self.firsts: Array = np.unique(np.r_[even[:-1], [n for n in (1, 4, 16, 64) if n < even[1]]]).astype(
            int
        )
        """The first scavenge of each stage."""
        self.bounds: Array = np.append(self._starts[self.firsts], total)
        shortest = max(1.0, float(np.percentile(self._ends - self._starts, 20)) / 16)
        steps = min(48, int(np.log(total / shortest) / np.log(_RATIO)) + 2)
        self.knots: Array = np.append(0, np.geomspace(shortest, total, steps))
        self._grid = np.append(0, np.geomspace(shortest / 2, total * 1.01, _GRID))
        self._area = self._area_under_survival()
        parts = [self._scavenge_equations(), self._global_equations()]
        self._matrix, self._kept_column, self._measured = (
            np.concatenate(column) for column in zip(*parts, strict=True)
        )
        self._steady = np.c_[self._matrix.sum(axis=1), self._kept_column]
        self._models = priors.SimpleModels(
            self._steady, self._measured, self.knots, observed.old_at_start_bytes
        )

    def fit(self, bias: LifetimeBias) -> Fit:
        observed, matrix, measured = self._observed, self._matrix, self._measured
        start, stages = float(observed.old_at_start_bytes), len(self.firsts)
        found = converged(self._steady, measured, self._models.mean(bias))
        mean = found[:-1] + 0.002 * found[:-1].sum() / len(self.knots)
        staged = np.c_[matrix.reshape(len(matrix), -1), self._kept_column]
        found = deconvolve(staged, measured, np.append(np.tile(mean, stages), found[-1]), 30)
        shares = found[:-1].reshape(stages, -1)
        if not self.tenure_was_collected():
            shares = priors.with_guessed_tail(shares, self._tenured, self.knots, bias)
        shares = priors.with_permanent_data(shares, self._tenured, self.bounds, bias)
        between = np.diff(self.bounds) / np.diff(self.firsts, append=len(self._ends))
        possible = priors.possible_lifetimes(self._lasting_stages(), self.knots, between)
        shares = np.where(possible, shares, 0)
        for _ in range(6):
            shares = priors.with_usual_early_deaths(shares, mean, self.knots, between)
            found = deconvolve(staged, measured, np.append(shares, found[-1]), 20)
            shares = _at_most_all(found[:-1].reshape(stages, -1))
        shares = priors.without_stray_deaths(shares * possible, self.knots, between)
        kept = min(start, found[-1]) if observed.globals else start * priors.KEPT_AT_START[bias]
        return Fit(shares, kept, kept + np.tensordot(self._alive_at(self.bounds[1:]), shares, 2))

    def tenure_was_collected(self) -> bool:
        """The global collections of a JVM's start say little about what is tenured later."""
        last = max((each.position for each in self._observed.globals), default=0)
        tenured = np.array(self._observed.scavenges.tenured_bytes)
        return bool(tenured[self._ends <= last].sum() > tenured.sum() / 3)

    def _lasting_stages(self) -> Array:
        """For each stage, whether what survives one scavenge is seen to survive the next."""
        rows = self._observed.scavenges
        # With a tenure age of 1, all that is left of one scavenge's flips is tenured by the next.
        aged = np.subtract(rows.tenured_bytes, rows.overflow_bytes)[1:]
        lasted = (np.array(rows.tenure_age[1:]) == 1) & (aged >= _LASTING * np.array(rows.flipped_bytes[:-1]))
        counts = np.add.reduceat(np.append(lasted, lasted[-1]).astype(int), self.firsts)
        lasting: Array = counts == np.diff(self.firsts, append=len(self._ends))
        return lasting

    def _area_under_survival(self) -> Array:
        """For each age on the grid and each lifetime: the integral, up to that age, of the share still alive."""
        age, low, high = self._grid[:, None], self.knots[:-1], self.knots[1:]
        into = np.clip(age - low, 0, high - low)
        return np.column_stack([np.minimum(age, low) + into - into**2 / (2 * (high - low)), self._grid])

    def _design(self, rows: int, row: Array, stage: Array, young: Array, old: Array, weight: Array) -> Array:
        """Adds up, into each row, the bytes of a stage that are between two ages and alive."""
        grid, stages = self._grid, len(self.firsts)
        cells = np.zeros(rows * stages * len(grid))
        for age, sign in ((old, weight), (young, -weight)):
            place = np.interp(age, grid, np.arange(len(grid))).clip(0, len(grid) - 1.000001)
            index, part = (row * stages + stage) * len(grid) + place.astype(int), place % 1
            cells += np.bincount(index, sign * (1 - part), len(cells)) + np.bincount(
                index + 1, sign * part, len(cells)
            )
        design: Array = (cells.reshape(-1, len(grid)) @ self._area).reshape(rows, stages, -1)
        return design.clip(0)

    def _scavenge_equations(self) -> tuple[Array, Array, Array]:
        rows, count = self._observed.scavenges, len(self._ends)
        overflow = np.array(rows.overflow_bytes, float)
        young, old_enough = rows.flipped_bytes + overflow, rows.tenured_bytes - overflow
        promoted = (np.array(rows.tenure_age)[:, None] <= _AGES).astype(float)
        leaving = np.maximum(promoted, (overflow / np.maximum(young, 1))[:, None])
        by_age = np.zeros((count, len(_AGES)))
        for row, ages in rows.by_age.items():
            flipped, tenured = np.array(ages[: len(_AGES)] or [(0, 0)], float).T
            by_age[row, : len(flipped)] = flipped + tenured
            leaving[row, : len(flipped)] = tenured / np.maximum(flipped + tenured, 1)
        # The share of each cohort that no earlier scavenge has tenured.
        present = np.zeros((count, len(_AGES)))
        present[:, 0] = 1
        for younger in range(MAX_AGE):
            present[1:, younger + 1] = present[:-1, younger] * (1 - leaving[:-1, younger])
        # Of a log that begins in mid-run, the first scavenges copy objects from before it.
        usable = np.arange(count) >= (min(MAX_AGE, count // 4) if self._observed.old_at_start_bytes else 0)
        traced = usable & np.isin(np.arange(count), list(rows.by_age))
        plain = usable & ~traced
        equation = np.zeros((count, len(_AGES)), int)
        group = _groups(plain, _GROUPS)
        equation[plain] = 2 * group[:, None] + promoted[plain].astype(int)
        first_traced = 2 * (group.max(initial=0) + 1)
        equation[traced] = first_traced + len(_AGES) * _groups(traced, _TRACED_GROUPS)[:, None] + _AGES
        total = max(first_traced, int(equation.max()) + 1)
        measured = np.bincount(2 * group, young[plain], total) + np.bincount(
            2 * group + 1, old_enough[plain], total
        )
        measured = measured + np.bincount(equation[traced].ravel(), by_age[traced].ravel(), total)
        number, age = np.nonzero((present > 0) & usable[:, None])
        cohort, now = number - age, self._ends[number]
        stage = self.firsts.searchsorted(cohort, "right") - 1
        ages_now = now - self._ends[cohort], now - self._starts[cohort]
        design = self._design(total, equation[number, age], stage, *ages_now, present[number, age])
        gone = self._design(1, 0 * number, stage, *ages_now, (present * leaving)[number, age])[0]
        self._tenured = (gone / np.maximum(1, np.diff(self.bounds))[:, None]).clip(0, 1)
        """For each stage and lifetime, the share that is tenured, after which scavenges cannot observe it."""
        return design, np.zeros(total), measured

    def _global_equations(self) -> tuple[Array, Array, Array]:
        found = self._observed.globals[:: len(self._observed.globals) // _GLOBALS + 1]
        live = np.array([each.live_bytes for each in found], float)
        alive = self._alive_at(np.array([each.position for each in found], float))
        # Give all global collections together the same weight as all scavenges.
        rows = self._observed.scavenges
        weight = (sum(rows.flipped_bytes) + sum(rows.tenured_bytes) + 1) / max(1.0, live.sum())
        return (
            weight * alive,
            np.full(len(found), weight * bool(self._observed.old_at_start_bytes)),
            weight * live,
        )

    def _alive_at(self, positions: Array) -> Array:
        row, stage = (index.ravel() for index in np.indices((len(positions), len(self.firsts))))
        young, old = ((positions[row] - self.bounds[stage + edge]).clip(0) for edge in (1, 0))
        if not len(positions):
            return np.zeros((0, len(self.firsts), len(self.knots)))
        return self._design(len(positions), row, stage, young, old, np.ones(len(row)))


def _at_most_all(shares: Array) -> Array:
    """No more can be alive than was allocated. The excess comes off the shortest lifetimes, which are least known."""
    outliving = np.minimum(1, shares[:, ::-1].cumsum(axis=1))
    result: Array = np.diff(outliving, prepend=0)[:, ::-1]
    return result


def _groups(chosen: Array, most: int) -> Array:
    """Group numbers for the chosen rows. Neighbours share one if there are more rows than `most`."""
    count = int(chosen.sum())
    return np.arange(count) * min(count, most) // max(1, count)
