"""What it is worth to know some variables before one decision of a diagram."""

from functools import partial

import numpy as np

from bayescout.diagrams.solver import Solver
from bayescout.measures import NO_WORLDS, UNIT_WORK, Measure, Observables, Scale, members
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.errors import TooLarge
from bayescout.runtime.rounding import significant


class DiagramScorer:
    """A `Scorer` that solves the diagram once for each set, whose merit is its lead over the diagram as it is given.

    Perfect information is all that is `knowable`. If that is too much to solve, the sum of the largest utilities stands
    in, and `knows_evpi` is false.
    """

    work = UNIT_WORK / 10

    def __init__(self, solver: Solver, before: int, knowable: tuple[int, ...], measure: Measure) -> None:
        if before not in solver.parents:
            raise ValueError(f"Variable {before} is not a decision.")
        self.measure = measure
        self._solver = solver
        self._before = before
        self._merits: dict[tuple[int, ...], float] = {}
        in_time = set(range(len(measure.graph.sizes))) - solver.influenced([before])
        self._observables = Observables(measure.graph, in_time)
        self.observable = self._observables.variables

        as_given = solver.as_given.outcome
        largest = np.array([payoffs[np.isfinite(payoffs)].max() for payoffs in solver.payoffs]) - solver.offsets
        try:
            perfect = self._merit(knowable)
            self.knows_evpi = True
        except TooLarge:
            perfect = float((largest - as_given.expected).sum())
            self.knows_evpi = False
        self.scale = Scale(
            find_prior=partial(np.zeros, 1),
            perfect=np.array([perfect]),
            ceiling=perfect,
            baselines=np.array([(solver.offsets + significant(as_given.expected, as_given.gross)).sum()]),
            stakes=2 * float(largest.sum() + as_given.gross.sum()),
        )

    def outcomes(self, sets: Ints) -> Floats:
        return np.ones(len(sets))

    def merits(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        return np.array([self._merit(members(row)) for row in self._observables.checked(sets)], float)

    def by_term(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        """All the utilities count as one term."""
        return self.merits(sets)[:, None]

    def _merit(self, told: tuple[int, ...]) -> float:
        if told not in self._merits:
            self._merits[told] = self._solver.solve(self._before, told).lead_over(self._solver.as_given)
        return self._merits[told]
