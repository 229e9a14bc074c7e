"""The usual scorer: one program gives each term's belief under each outcome."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from bayescout.measures.centring import centred
from bayescout.measures.losses import LossReader
from bayescout.measures.probe import Probe
from bayescout.measures.scale import scale_of
from bayescout.measures.sets import NO_WORLDS, NOTHING, Observables
from bayescout.measures.terms import Measure
from bayescout.model.arrays import Floats, Ints


class ProgramScorer:
    """An `OutcomeScorer` for any measure that has terms."""

    def __init__(self, measure: Measure, observable: Iterable[int]) -> None:
        if not measure.terms:
            raise ValueError("A measure without terms needs no program. Use scorer_for.")
        self._observables = Observables(measure.graph, observable)
        self.observable = self._observables.variables
        self._probe = Probe(measure, self.observable)
        self.tree = self._probe.tree
        beliefs = [table[0] for table in self._probe.beliefs(NOTHING)]
        self.measure = centred(measure, beliefs)
        self._probe.reweigh(self.measure.terms)
        self._reader = LossReader(self._probe, measure) if measure.is_in_python else self._probe
        self.work = self._reader.work
        self.scale = scale_of(self.measure, beliefs, partial(self._reader.read, NOTHING))
        self._lapses_with = {at: term.lapses_with for at, term in enumerate(measure.terms) if term.lapses_with >= 0}
        self._one_column = np.zeros(len(measure.terms), np.int64)

    def outcomes(self, sets: Ints) -> Floats:
        return self._observables.outcomes(sets)

    def merits(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        if self._lapses_with:
            return np.asarray(self.by_term(sets, worlds).sum(axis=1))
        return self._reader.read(self._observables.checked(sets), self._one_column, worlds=worlds)[:, 0]

    def by_term(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        merits = self._reader.read(self._observables.checked(sets), worlds=worlds)
        for term, variable in self._lapses_with.items():
            has_lapsed = (sets == variable).any(axis=1)
            merits[has_lapsed, term] = -self.scale.baselines[term]  # so that it pays nothing
        return merits

    def by_outcome(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        return self._reader.read(self._observables.checked(sets), worlds=worlds, by_outcome=True)

    def total_by_outcome(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        return self._reader.read(self._observables.checked(sets), self._one_column, worlds=worlds, by_outcome=True)[
            :, 0
        ]

    def beliefs_by_outcome(self, sets: Ints, worlds: Ints = NO_WORLDS) -> list[Floats]:
        return self._probe.beliefs(self._observables.checked(sets), worlds)
