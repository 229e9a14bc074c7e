"""The scorer for a measure without terms, as in a study of rewards alone, or a cluster that holds no target."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from bayescout.measures.scale import scale_of
from bayescout.measures.sets import NO_WORLDS, Observables
from bayescout.measures.terms import Measure
from bayescout.model.arrays import Floats, Ints


class EmptyScorer:
    """An `OutcomeScorer` whose every merit is 0."""

    work = 0.0

    def __init__(self, measure: Measure, observable: Iterable[int]) -> None:
        if measure.terms:
            raise ValueError("This measure has terms to score. Use scorer_for.")
        self.measure = measure
        self._observables = Observables(measure.graph, observable)
        self.observable = self._observables.variables
        self.scale = scale_of(measure, [], partial(np.zeros, 0))

    def outcomes(self, sets: Ints) -> Floats:
        return self._observables.outcomes(sets)

    def merits(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        return np.zeros(len(self._observables.checked(sets)))

    def by_term(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        return np.zeros((len(self._observables.checked(sets)), 0))

    def by_outcome(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        return np.zeros((len(self.total_by_outcome(sets, worlds)), 0))

    def total_by_outcome(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        samples = len(self._observables.checked(sets)) * len(worlds)
        return np.zeros(samples or int(self.outcomes(sets).sum()))

    def beliefs_by_outcome(self, sets: Ints, worlds: Ints = NO_WORLDS) -> list[Floats]:
        return []
