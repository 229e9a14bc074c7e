"""Clairvoyance: bounds on the merit of terms, from a region of the moral graph around them (thesis, Paper II).

Let a region hold the variables of some terms. Given its boundary S, they are independent of all that lies outside. So
for any convex merit, and any observations A, of which A′ lie inside,

    merit(A′) ≤ merit(A) ≤ merit(A ∪ S) = merit(A′ ∪ S).

Other modules only choose the regions: `thesis` for `Study.bounds`, and `windows` for estimates.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bayescout.measures import Measure, Scorer, as_sets, most_outcomes, scorer_for
from bayescout.model.arrays import Floats

VIEWS_AT_ONCE = 256


class MoralGraph:
    """As numbered cliques that cover its edges: the families of a network, or the nodes of its junction tree."""

    def __init__(self, cliques: Mapping[int, Sequence[int]]) -> None:
        self.cliques = cliques
        self.holding: dict[int, list[int]] = defaultdict(list)  # for each variable, its cliques
        for clique, variables in cliques.items():
            for variable in variables:
                self.holding[variable].append(clique)

    @classmethod
    def of(cls, measure: Measure, children: Iterable[int], named: int | None = None) -> "MoralGraph":
        """The family of each child, under the child's number. Variables that the findings fix are left out.

        If `named` is given, the hidden variables are seen through, as by `stand_ins`.
        """
        parents = measure.graph.parents
        known = measure.known
        families = {}
        for child in children:
            family: Sequence[int] = (child, *parents[child])
            if named is not None:
                family = stand_ins(measure, family, named)
            families[child] = [variable for variable in family if variable not in known]
        return cls(families)

    def variables(self, cliques: Iterable[int]) -> list[int]:
        return list(dict.fromkeys(variable for clique in cliques for variable in self.cliques[clique]))


def stand_ins(measure: Measure, variables: Iterable[int], named: int) -> list[int]:
    """These variables, with each hidden one (numbered from `named` up) replaced by the named ones it depends on."""
    found = set()
    waiting = list(variables)
    while waiting:
        variable = waiting.pop()
        if variable >= named and variable not in found:
            waiting.extend(measure.graph.parents[variable])
        found.add(variable)
    return sorted(variable for variable in found if variable < named)


class Window(NamedTuple):
    """Two views for one term: one that tells it no more than the observations do, and one that tells it no less."""

    sees: frozenset[int]
    told: frozenset[int] | None  # None: the term's own variables


class Region:
    """A growing part of a moral graph. Its `boundary` is the variables `inside` that a clique outside holds too."""

    def __init__(self, graph: MoralGraph, cliques: Iterable[int] = ()) -> None:
        self.graph = graph
        self.cliques: set[int] = set()
        self.inside: dict[int, None] = {}  # in the order of entry
        self.boundary: set[int] = set()
        self._held: dict[int, int] = {}  # for each variable, how many of the region's cliques hold it
        self.take(cliques)

    def enter(self, variables: Iterable[int]) -> list[int]:
        """Put these variables inside, but none of their cliques. Gives those that are new."""
        entered = [variable for variable in variables if variable not in self.inside]
        for variable in entered:
            self.inside[variable] = None
            if self._held.get(variable, 0) < len(self.graph.holding[variable]):
                self.boundary.add(variable)
        return entered

    def cover(self, clique: int) -> None:
        """Count a new clique as part of the region. Alone, that suits one that leads to nothing observable."""
        self.cliques.add(clique)
        for variable in self.graph.cliques[clique]:
            held = self._held.get(variable, 0) + 1
            self._held[variable] = held
            if held == len(self.graph.holding[variable]):
                self.boundary.discard(variable)

    def take(self, cliques: Iterable[int]) -> list[int]:
        """Take these cliques in, with their variables. Gives the variables that are new."""
        entered = []
        for clique in cliques:
            if clique not in self.cliques:
                self.cover(clique)
                entered += self.enter(self.graph.cliques[clique])
        return entered

    def window(self, observed: frozenset[int]) -> Window:
        sees = frozenset(self.inside.keys() & observed)
        return Window(sees=sees, told=sees | self.boundary)


def bracket(scorer: Scorer, observe: Collection[int], windows: Sequence[Window]) -> tuple[Floats, Floats]:
    """One set in many regions: the least and the most merit of each term, from its window. One program serves all."""
    measure = scorer.measure
    readers = defaultdict(list)  # for each view, the ends of the terms that it gives
    for at, window in enumerate(windows):
        readers[window.sees].append((0, at))
        if window.told is not None:
            readers[window.told].append((1, at))
        elif measure.is_trusted:  # `perfect` assumes no loss under certainty, which a user's function may have
            readers[frozenset(measure.terms[at].variables)].append((1, at))
    views = list(readers)
    # A decision lapses with what is really observed, and not with what a boundary tells.
    lasting = tuple(term._replace(lapses_with=-1) for term in measure.terms)
    viewer = scorer_for(measure._replace(terms=lasting), frozenset().union(*views))
    ends = np.tile(scorer.scale.perfect, (2, 1))
    for first in range(0, len(views), VIEWS_AT_ONCE):
        batch = views[first : first + VIEWS_AT_ONCE]
        merits = viewer.by_term(as_sets([sorted(view) for view in batch]))
        for view, by_term in zip(batch, merits):
            for end, at in readers[view]:
                ends[end, at] = by_term[at]
    lapsed = np.array([term.lapses_with in observe for term in measure.terms], bool)
    ends[:, lapsed] = -scorer.scale.baselines[lapsed]
    return ends[0], ends.max(axis=0)


def quick_outcomes(scorer: Scorer, windows: int) -> float:
    """The most outcomes in a view, if so many windows together should take no longer than scoring one set exactly."""
    return max(64.0, 0.3 * most_outcomes(scorer) / windows)
