"""The merit of each candidate alone, from one propagation in which the targets travel as starred variables."""

from collections.abc import Sequence

import numpy as np

from bayescout.measures.centring import centred
from bayescout.measures.queries import beliefs_by_split
from bayescout.measures.readings import merits_of, table_readings
from bayescout.measures.scale import scale_of
from bayescout.measures.sets import NO_WORLDS, Observables
from bayescout.measures.terms import Measure
from bayescout.model.arrays import Floats, Ints


class TableScorer:
    """A `Scorer` for sets of at most one candidate, which it looks up."""

    work = 0.0

    def __init__(self, measure: Measure, candidates: Sequence[int]) -> None:
        if not measure.terms or measure.lapses or measure.is_in_python:
            raise ValueError("Only terms that the kernels read, and that never lapse, can be tabulated.")
        self._observables = Observables(measure.graph, candidates)
        self.observable = self._observables.variables
        splits = [-1, *candidates]
        table = beliefs_by_split(measure, splits)
        self.cells = table[1:]  # P(cell, state): a row for each state of each candidate
        beliefs = measure.split(table[0])
        self.measure = centred(measure, beliefs)

        states = self._observables.sizes[splits]
        by_state = merits_of(table_readings(self.measure), table, len(measure.terms))
        self._merits = np.add.reduceat(by_state, states.cumsum() - states)
        self._splits = splits
        self.singles = self._merits[1:]  # `by_term`, for each candidate in the order given
        self.scale = scale_of(self.measure, beliefs, self._merits[0].copy)

    def outcomes(self, sets: Ints) -> Floats:
        return self._observables.outcomes(sets)

    def merits(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        return np.asarray(self.by_term(sets).sum(axis=1))

    def by_term(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        sets = self._observables.checked(sets)
        if sets.shape[1] > 1 and ((sets >= 0).sum(axis=1) > 1).any():
            raise ValueError("Only single candidates are tabulated.")
        row_of = {split: row for row, split in enumerate(self._splits)}
        return self._merits[[row_of[split] for split in sets.max(axis=1, initial=-1).tolist()]]
