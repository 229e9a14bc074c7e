"""What is kept for each cell of a view, and how it follows from the beliefs that a probe reads.

A leaf of the network needs no belief of its own. Until it is observed, it follows from its parent's; after that its
term is *settled*, as is a decision that has lapsed. The means of one binary parent's leaves even differ only in scale.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from bayescout.measures import Kind, Measure, Scorer, Term, joints, state_space
from bayescout.model.arrays import Bools, Floats, Ints

Scope = tuple[int, ...]


class Sums(NamedTuple):
    """Each column is a weighted sum of cells of the beliefs. The first is the probability itself."""

    start: Ints
    cells: Ints
    weights: Floats
    are_means: bool  # the other columns are means, whose squares count; or else they are the terms' cells


class _Source(NamedTuple):
    """A term's cells are the cells of these scopes, laid end to end, times the table."""

    scopes: tuple[Scope, ...]
    table: Floats
    leaf: int = -1  # whose observation settles the term


class _Column(NamedTuple):
    scopes: tuple[Scope, ...]
    weights: Floats
    factors: dict[int, float]  # for each term that it serves, what it must be multiplied by


class Columns:
    """For the terms of a scorer. A probe must read the `scopes`, in their order."""

    def __init__(self, scorer: Scorer) -> None:
        measure = scorer.measure
        terms = measure.terms
        parents = {parent for family in measure.graph.parents for parent in family}
        sources = [_source(measure, term, parents) for term in terms]
        self.scopes = list(dict.fromkeys([(), *(scope for source in sources for scope in source.scopes)]))
        self._leaves = np.array([source.leaf for source in sources])
        self._lapses_with = np.array([term.lapses_with for term in terms])
        self._scale = scorer.scale

        are_means = all(term.kind == Kind.VARIANCE for term in terms)
        columns = [_Column(scopes=((),), weights=np.ones(1), factors={})]
        columns += _means(measure, sources) if are_means else _cells(sources)
        self.count = len(columns)
        self.sums = self._sums(measure, columns, are_means)
        self._squares = np.zeros((len(terms), len(columns)))
        for at, column in enumerate(columns):
            self._squares[list(column.factors), at] = np.square(list(column.factors.values()))

    def scales(self, sets: Ints) -> tuple[Floats, Floats]:
        """For each set, what multiplies each column; and the merit of its settled terms, which are left out."""
        has_lapsed = holds(sets, self._lapses_with)
        is_certain = holds(sets, self._leaves) & ~has_lapsed
        scales = np.sqrt(~(has_lapsed | is_certain) @ self._squares)
        scales[:, 0] = 1
        return scales, is_certain @ self._scale.perfect - has_lapsed @ self._scale.baselines

    def _sums(self, measure: Measure, columns: list[_Column], are_means: bool) -> Sums:
        sizes = [state_space(measure.graph, scope) for scope in self.scopes]
        places = dict(zip(self.scopes, np.split(np.arange(sum(sizes)), np.cumsum(sizes))))
        cells = [np.concatenate([places[scope] for scope in scopes])[weights != 0] for scopes, weights, _ in columns]
        return Sums(
            start=np.cumsum([0, *map(len, cells)]),
            cells=np.concatenate(cells),
            weights=np.concatenate([weights[weights != 0] for _, weights, _ in columns]),
            are_means=are_means,
        )


def holds(sets: Ints, variables: Ints) -> Bools:
    """For each set, which of the variables are among its members. The sets have no padding, so -1 never is."""
    return np.asarray((sets[:, :, None] == variables).any(axis=1))


def _cells(sources: list[_Source]) -> list[_Column]:
    return [
        _Column(scopes=source.scopes, weights=weights, factors={term: 1.0})
        for term, source in enumerate(sources)
        for weights in source.table.T
    ]


def _means(measure: Measure, sources: list[_Source]) -> list[_Column]:
    """The values are centred, so a binary parent's leaves have multiples of its own centred state as their means."""
    columns = []
    slopes: dict[Scope, dict[int, float]] = defaultdict(dict)  # by parent and term
    for term, (scopes, table, leaf) in enumerate(sources):
        weights = table @ measure.terms[term].weights
        if leaf >= 0 and len(weights) == 2:
            slopes[scopes[0]][term] = weights[1] - weights[0]
        else:
            columns.append(_Column(scopes=scopes, weights=weights, factors={term: 1.0}))
    for parent, (absent, present) in zip(slopes, joints(measure, list(slopes))):
        columns.append(_Column(scopes=(parent,), weights=np.array([-present, absent]), factors=slopes[parent]))
    return columns


def _source(measure: Measure, term: Term, parents: set[int]) -> _Source:
    graph = measure.graph
    if len(term.variables) == 1 and len(term.parts) == 1:
        (variable,) = term.variables
        family = graph.parents[variable]
        is_leaf = variable not in parents and variable not in measure.findings
        if is_leaf and len(family) == 1 and graph.sizes[family[0]] <= graph.sizes[variable]:
            return _Source(scopes=(family,), table=graph.tables[variable], leaf=variable)
    return _Source(scopes=term.parts, table=np.eye(measure.cells(term)))
