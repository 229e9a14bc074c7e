"""Joint entropy when the joint of the targets T is too large to hold: H(T | B) = H(T ∪ B) − H(B).

Each of those entropies is a sum over outcomes, so T's states go through the lanes and need no table.
"""

from collections.abc import Iterable
from functools import cached_property, partial

import numpy as np

from bayescout.measures.probe import Probe
from bayescout.measures.scale import TERM_UNITS, Scale
from bayescout.measures.sets import NO_WORLDS, NOTHING, Observables, as_sets, members, state_space
from bayescout.measures.terms import Kind, Measure, Term
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.errors import TooLarge

MOST_STATES = 2**28


class WideJointScorer:
    """An `OutcomeScorer` for one joint entropy."""

    def __init__(self, measure: Measure, observable: Iterable[int]) -> None:
        if [term.kind for term in measure.terms] != [Kind.ENTROPY]:
            raise ValueError("This measure is not one joint entropy. Use scorer_for.")
        self.measure = measure
        self._observables = Observables(measure.graph, observable)
        self.observable = self._observables.variables
        self._entropies = _Entropies(measure, self.observable)
        self.work = self._entropies.probe.work
        self.scale = Scale(
            find_prior=partial(self._entropies.merits, NOTHING),
            perfect=np.zeros(1),
            ceiling=0.0,
            baselines=np.zeros(1),
            units=TERM_UNITS,
        )

    def outcomes(self, sets: Ints) -> Floats:
        return self._observables.outcomes(sets)

    def merits(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        return self._entropies.merits(self._observables.checked(sets), worlds)

    def by_term(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        return self.merits(sets, worlds)[:, None]

    def by_outcome(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        """The outcome's surprise, which differs from the merit only by terms that add up to H(T) over any policy."""
        if not self._entropies.targets.issuperset(self.observable):
            raise TooLarge("The targets' joint is too large to follow outcome by outcome. Use the measure 'entropy'.")
        return self._entropies.probe.read(self._observables.checked(sets), worlds=worlds, by_outcome=True)

    def total_by_outcome(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        return self.by_outcome(sets, worlds)[:, 0]

    def beliefs_by_outcome(self, sets: Ints, worlds: Ints = NO_WORLDS) -> list[Floats]:
        """The whole joint after all, or else `TooLarge`."""
        return self._joint.beliefs(self._observables.checked(sets), worlds)

    @cached_property
    def _joint(self) -> Probe:
        return Probe(self.measure, self.observable)


class _Entropies:
    """Its `probe` reads H(B) for a set B. H(T ∪ B) is dear, so it is kept."""

    def __init__(self, measure: Measure, observable: Iterable[int]) -> None:
        self.targets = set(measure.terms[0].variables)
        states = state_space(measure.graph, self.targets)
        if states > MOST_STATES:
            raise TooLarge(
                f"The joint entropy of {len(self.targets)} targets is a sum over {states:.3g} states, and the limit "
                f"is {MOST_STATES:.3g}. Use the measure 'entropy', or fewer targets."
            )
        surprise = measure._replace(terms=(Term(Kind.SURPRISE, ((),)),))
        self.probe = Probe(surprise, sorted(self.targets.union(observable)))
        self._with_targets: dict[tuple[int, ...], float] = {}

    def merits(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        """H(B) − H(T ∪ B), for each set B."""
        others = np.where(np.isin(sets, list(self.targets)), -1, sets)
        together: Floats | float
        if (others >= 0).any():
            distinct, which = np.unique(others, axis=0, return_inverse=True)
            together = np.array([self._entropy_with(members(row)) for row in distinct])[which.ravel()]
        else:
            together = self._entropy_with(())
        return np.asarray(self.probe.read(sets, worlds=worlds)[:, 0] - together)

    def _entropy_with(self, others: tuple[int, ...]) -> float:
        if others not in self._with_targets:
            self._with_targets[others] = self.probe.read(as_sets([sorted(self.targets.union(others))])).item()
        return self._with_targets[others]
