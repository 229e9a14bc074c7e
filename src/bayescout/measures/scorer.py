"""What searches, bounds and policies may ask of whatever scores sets of observations."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np

from bayescout.measures.scale import Scale
from bayescout.measures.sets import NO_WORLDS
from bayescout.measures.terms import Kind, Measure
from bayescout.measures.work import WORK_PER_SECOND
from bayescout.model.arrays import Bools, Floats, Ints

EXACT_WORK = 0.5 * WORK_PER_SECOND  # the most that is spent on enumerating the outcomes of one set
ALWAYS_EXACT = 4096  # outcomes, whatever their work
WIDE_JOINT = 2**12  # cells
WIDE_JOINT_WITH_OTHERS = 2**18


class Scorer(Protocol):
    """Sets are the rows of a matrix, as from `as_sets`. One that holds what is not `observable` raises `ValueError`.

    Given sampled `worlds`, a row of states for each, a scorer may take its expectations over those.
    """

    @property
    def measure(self) -> Measure:
        """With its terms centred."""

    @property
    def observable(self) -> Sequence[int]: ...

    @property
    def scale(self) -> Scale: ...

    @property
    def work(self) -> float:
        """For each outcome."""

    def outcomes(self, sets: Ints) -> Floats:
        """How many it goes through for each set."""

    def merits(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        """The expected merit of each set."""

    def by_term(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        """`merits`, with a column for each term."""


class OutcomeScorer(Scorer, Protocol):
    """Can also give a row for each outcome: set after set, in C order or in that of the `worlds`.

    A row is weighted by its outcome's probability unless that is sampled. No term lapses here.
    """

    def by_outcome(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        """With a column for each term's merit."""

    def total_by_outcome(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        """The same, summed over the terms."""

    def beliefs_by_outcome(self, sets: Ints, worlds: Ints = NO_WORLDS) -> list[Floats]:
        """For each term, a table with a column for each of its cells."""


def most_outcomes(scorer: Scorer) -> float:
    """Of a set that is scored exactly."""
    if not scorer.work:
        return np.inf
    return max(EXACT_WORK / scorer.work, ALWAYS_EXACT)


def enumerable(scorer: Scorer, sets: Ints) -> Bools:
    return scorer.outcomes(sets) <= most_outcomes(scorer)


def in_units(scorer: Scorer, sets: Ints, work: float, worlds: int = 0) -> Iterator[Ints]:
    """The sets in units of about this much work, when scored exactly or on so many worlds."""
    outcomes = np.full(len(sets), worlds) if worlds else scorer.outcomes(sets)
    unit = (outcomes * scorer.work).cumsum() // work
    starts = (unit[1:] != unit[:-1]).nonzero()[0] + 1
    return (sets[start:end] for start, end in pairwise([0, *starts.tolist(), len(sets)]))


def is_wide(measure: Measure, observable: Iterable[int], cells: int = WIDE_JOINT) -> bool:
    """Whether it is a joint entropy of over so many cells, or of far more if other variables are observed too."""
    if len(measure.terms) != 1:
        return False
    (term,) = measure.terms
    if term.kind != Kind.ENTROPY or len(term.variables) < 2:
        return False
    sees_only_targets = set(term.variables).issuperset(observable)
    return measure.cells(term) > (cells if sees_only_targets else WIDE_JOINT_WITH_OTHERS)
