"""Score any batch of sets: from their distinct halves across one cut, if that is less work."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayescout.measures.halves.cuts import Cutter
from bayescout.measures.halves.scorer import Estimator, HalfScorer, can_halve
from bayescout.measures.scorer import Scorer
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.errors import TooLarge
from bayescout.runtime.lanes import WIDTH

SORTING_WORK = 1500.0  # of finding one set's halves among the distinct ones


class _Side(NamedTuple):
    halves: Ints  # distinct
    rows: Ints  # for each set, its half


class _Plan(NamedTuple):
    work: float
    sides: tuple[_Side, _Side] | None = None  # None for the ordinary scorer
    fits: bool = True


class CutScorer:
    """Stands in for any scorer's `merits`, to within `error`. `left` is the variables of one side, hidden ones too."""

    def __init__(self, scorer: Scorer, left: Iterable[int]) -> None:
        self._scorer = scorer
        self._estimator = None
        if can_halve(scorer):
            self._estimator = Estimator(scorer)
            self._cut = Cutter(scorer).cut(left)
            self._effort = self._estimator.effort(self._cut)
            self._is_left = np.zeros(len(scorer.measure.graph.sizes) + 1, bool)
            self._is_left[list(self._cut.left)] = True

    def work(self, sets: Ints) -> float:
        """Of `merits`."""
        return self._plan(sets).work

    def merits(self, sets: Ints) -> Floats:
        plan = self._plan(sets)
        if plan.sides is None or self._half_scorer is None:
            return self._scorer.merits(sets)
        left, right = plan.sides
        if plan.fits:
            return self._half_scorer.some_pairs(self._cut, left.halves, right.halves, left.rows, right.rows)
        merits = np.empty(len(sets))
        longer = max(left, right, key=lambda side: len(side.halves))
        for part in np.array_split(longer.rows.argsort(), 2):
            merits[part] = self.merits(sets[part])
        return merits

    def error(self, sets: Ints) -> float:
        """The most by which one of their `merits` can differ from the scorer's."""
        if self._estimator is None:
            return 0.0
        return self._estimator.error(self._cut, self._scorer.outcomes(sets).max(initial=1))

    @cached_property
    def _half_scorer(self) -> HalfScorer | None:
        """None if its program would pass the memory limit."""
        assert self._estimator
        try:
            return HalfScorer(self._estimator, [self._cut])
        except TooLarge:
            return None

    def _plan(self, sets: Ints) -> _Plan:
        scorer = self._scorer
        estimator = self._estimator
        outcomes = float(scorer.outcomes(sets).sum())
        ordinary = _Plan(work=outcomes * scorer.work)
        sorting = SORTING_WORK * len(sets)
        if estimator is None or len(sets) < 2 or sorting + estimator.work(self._effort, 0, outcomes) >= ordinary.work:
            return ordinary
        is_left = self._is_left[sets]
        sides = _distinct(np.where(is_left, sets, -1)), _distinct(np.where(is_left, -1, sets))
        left_rows, right_rows = (float(scorer.outcomes(side.halves).sum()) for side in sides)
        rows = left_rows + right_rows
        lefts, rights = (len(side.halves) for side in sides)
        waste = min(lefts * rights / len(sets), 1 + WIDTH * rights / right_rows)  # sparse pairs leave lanes idle
        work = sorting + estimator.work(self._effort, rows, outcomes * waste)
        if work >= ordinary.work:
            return ordinary
        return _Plan(work=work, sides=sides, fits=rows * self._effort.row_size <= estimator.most_numbers)


def _distinct(halves: Ints) -> _Side:
    halves = np.sort(halves, axis=1)
    halves = halves[:, (halves >= 0).any(axis=0)]
    order = np.lexsort(halves.T) if halves.size else np.arange(len(halves))
    halves = halves[order]
    is_new = np.append(True, (halves[1:] != halves[:-1]).any(axis=1))
    rows = np.empty(len(halves), np.int64)
    rows[order] = is_new.cumsum() - 1
    return _Side(halves=halves[is_new], rows=rows)
