"""The tables of half-sets, from one probe that observes the boundary together with each half."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bayescout.measures.probe import Probe
from bayescout.measures.program_scorer import ProgramScorer
from bayescout.measures.queries import with_copies
from bayescout.measures.sets import Observables, state_space
from bayescout.measures.terms import Kind, Term
from bayescout.model.arrays import Floats, Ints

MASS = Term(kind=Kind.MEAN, parts=((),), weights=np.ones(1))


class Tables(NamedTuple):
    """Of some halves."""

    values: Floats  # (row, state of the boundary, column): a row for each outcome of each half
    start: Ints  # each half's first row, and then the count of all
    prior: Floats  # (state of the boundary, column), with nothing else observed


class Tabulator:
    """Its columns are readings of the kinds `CELLS` and `MEAN`, and last of all the probability itself."""

    def __init__(self, scorer: ProgramScorer, columns: Sequence[Term], boundaries: Iterable[int]) -> None:
        boundaries = sorted(set(boundaries))
        graph, stand_ins = with_copies(scorer.measure.graph, boundaries, set(scorer.observable))  # a half may hold one
        self._stand_in = dict(zip(boundaries, stand_ins))
        self._observables = Observables(graph, scorer.observable)
        self._graph = graph
        self._mass = len(columns)
        measure = scorer.measure._replace(graph=graph, terms=(*columns, MASS), may_condition=False)
        self._probe = Probe(measure, sorted({*scorer.observable, *stand_ins}), like=scorer.tree)

    def tables(self, halves: Ints, boundary: Sequence[int], columns: Ints) -> Tables:
        """With the chosen columns, and then the probability."""
        count, width = halves.shape
        sets = np.full((count + 1, width + len(boundary)), -1, np.int32)  # the last is for the prior
        sets[:count, :width] = self._observables.checked(halves)
        sets[:, width:] = [self._stand_in[variable] for variable in boundary]
        table = self._probe.table(sets, np.append(columns, self._mass))
        values = table.reshape(-1, state_space(self._graph, boundary), table.shape[1])
        start = np.zeros(count + 1, np.int64)
        start[1:] = self._observables.outcomes(halves).cumsum()
        return Tables(values=values[:-1], start=start, prior=values[-1])
