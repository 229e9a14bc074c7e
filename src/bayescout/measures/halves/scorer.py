"""Score pairs of halves across a cut, and say beforehand what that will take."""

import math
from collections.abc import Iterable
from typing import TypeGuard

import numpy as np

from bayescout.measures.halves.cuts import Cut
from bayescout.measures.halves.forms import Effort, Factored, Form, Shared, has_form, usual_form
from bayescout.measures.halves.products import all_pairs, some_pairs
from bayescout.measures.halves.tables import Tabulator
from bayescout.measures.program_scorer import ProgramScorer
from bayescout.measures.scorer import Scorer
from bayescout.measures.sets import state_space
from bayescout.measures.terms import Kind
from bayescout.measures.work import WORK_PER_SECOND
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.errors import TooLarge
from bayescout.runtime.rounding import EPSILON

CALL_WORK = 3e-4 * WORK_PER_SECOND  # of one batch of pairs, in Python
MEMORY_SHARE = 1 / 8  # of the limit, for the tables of one batch
MOST_NUMBERS = 2**23  # in those tables, whatever the limit


def can_halve(scorer: Scorer) -> TypeGuard[ProgramScorer]:
    """Whether its merits are sums of products of the beliefs of one program."""
    return isinstance(scorer, ProgramScorer) and has_form(scorer.measure)


class Estimator:
    """The work, memory and rounding of scoring from halves, known without compiling anything."""

    def __init__(self, scorer: ProgramScorer) -> None:
        self.scorer = scorer
        self.usual_form = usual_form(scorer.measure)
        self.most_numbers = min(MEMORY_SHARE * scorer.measure.memory_limit / 8, MOST_NUMBERS)
        self._most_cells = max(map(scorer.measure.cells, scorer.measure.terms))
        self._shared: Shared | None = None

    def form(self, cut: Cut) -> Form:
        if not Shared.suits(self.scorer.measure, cut):
            return self.usual_form
        self._shared = self._shared or Shared(self.scorer.measure)
        return self._shared

    def effort(self, cut: Cut) -> Effort:
        return self.form(cut).effort(cut)

    def work(self, effort: Effort, rows: float, outcomes: float) -> float:
        """Of one batch, whose halves have so many outcomes in all, and whose sets have so many."""
        return CALL_WORK + rows * (effort.lanes * self.scorer.work + effort.row_work) + outcomes * effort.pair_work

    def error(self, cut: Cut, outcomes: float) -> float:
        """The most by which rounding can part a merit by halves from the scorer's, for a set of so many outcomes.

        A sum of products is off by at most ε times its length times the sizes of its parts. No chain of operations is
        longer than the propagations, the products and the sum over outcomes together. Over all outcomes, the parts of
        a variance or a payoff add up to no more than the stakes, and those of an entropy to the logarithm of the
        number of cells and outcomes.
        """
        scorer = self.scorer
        measure = scorer.measure
        scale = scorer.scale
        length = 4 * scorer.work + (state_space(measure.graph, cut.boundary) + 1) ** 2 + outcomes
        parts = scale.stakes + float(np.abs(scale.baselines).sum())
        if measure.terms[0].kind in (Kind.ENTROPY, Kind.ERROR):
            parts += 4 * len(measure.terms) * (1 + math.log2(outcomes * self._most_cells))
        return float(4 * EPSILON * length * parts)


class HalfScorer:
    """For halves across any of the `cuts`, as rows of a matrix. A left half holds only variables on the left.

    Its merits are the scorer's to within `Estimator.error`, which is more than the scorer's own rounding. So they can
    rule sets out, but cannot settle ties. It raises `TooLarge` if it would pass the memory limit.
    """

    def __init__(self, estimator: Estimator, cuts: Iterable[Cut]) -> None:
        self._estimator = estimator
        boundaries = (variable for cut in cuts for variable in estimator.form(cut).observed(cut))
        self._tabulator = Tabulator(estimator.scorer, estimator.usual_form.columns, boundaries)

    def all_pairs(self, cut: Cut, left: Ints, right: Ints) -> tuple[Floats, float]:
        """The merit of each union, with a row for each left half and a column for each right one; and their error."""
        estimator = self._estimator
        left_outcomes = estimator.scorer.outcomes(left)
        right_outcomes = estimator.scorer.outcomes(right)
        if (left_outcomes.sum() + right_outcomes.sum()) * estimator.effort(cut).row_size > estimator.most_numbers:
            raise TooLarge("The tables of these halves would pass the memory limit.")
        products, left_offsets, right_offsets = self._factored(cut, left, right)
        merits = all_pairs(products)
        merits += np.reshape(left_offsets, (-1, 1))
        merits += right_offsets
        return merits, estimator.error(cut, left_outcomes.max() * right_outcomes.max())

    def some_pairs(self, cut: Cut, left: Ints, right: Ints, left_rows: Ints, right_rows: Ints) -> Floats:
        """The same at these rows and columns only."""
        products, left_offsets, right_offsets = self._factored(cut, left, right)
        merits = some_pairs(products, left_rows, right_rows)
        merits += np.broadcast_to(left_offsets, len(left))[left_rows]
        merits += np.broadcast_to(right_offsets, len(right))[right_rows]
        return merits

    def _factored(self, cut: Cut, left: Ints, right: Ints) -> Factored:
        return self._estimator.form(cut).factored(self._tabulator, cut, left, right)
