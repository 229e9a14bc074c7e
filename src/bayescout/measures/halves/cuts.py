"""Cut a network in two, and find the boundary that makes the sides independent."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import prod
from typing import NamedTuple

from bayescout.measures.program_scorer import ProgramScorer
from bayescout.measures.terms import Term
from bayescout.trees import eliminate


class Cut(NamedTuple):
    left: frozenset[int]  # all other variables are on the right
    boundary: tuple[int, ...]  # without what is known


class Branch(NamedTuple):
    """One side of an edge of a junction tree."""

    states: int  # of the edge's separator
    separator: frozenset[int]
    variables: int  # a bit for each

    def among(self, variables: Iterable[int]) -> tuple[int, ...]:
        """Those that are on this side."""
        return tuple(variable for variable in variables if self.variables >> variable & 1)


def home_of(term: Term) -> int:
    """The variable whose side a term is on. A decision goes with the observation that would end it."""
    return term.lapses_with if term.lapses_with >= 0 else max(term.variables, default=-1)


class Cutter:
    """A variable's scope is its family and the terms at home with it. A boundary is what both sides' scopes hold."""

    def __init__(self, scorer: ProgramScorer) -> None:
        measure = scorer.measure
        graph = measure.graph
        homes = [home_of(term) for term in measure.terms]
        read = [variable for term in measure.terms for variable in term.variables]
        relevant = graph.ancestry({*scorer.observable, *measure.findings, *read, *homes} - {-1})
        self._sizes = graph.sizes
        self._scopes = {variable: {variable, *graph.parents[variable]} for variable in sorted(relevant)}
        for term, home in zip(measure.terms, homes):
            if term.variables:
                self._scopes[home].update(term.variables)
        self._known = measure.known

    def cut(self, left: Iterable[int]) -> Cut:
        left = frozenset(left)
        inside: set[int] = set()
        outside: set[int] = set()
        for variable, scope in self._scopes.items():
            (inside if variable in left else outside).update(scope)
        return Cut(left=left, boundary=tuple(sorted((inside & outside) - self._known)))

    def branches(self) -> Iterator[Branch]:
        """The sides of the narrowest cuts: each subtree of an elimination tree, and runs of siblings together."""
        scopes = [tuple(scope - self._known) for scope in self._scopes.values()]
        order, tree, _ = eliminate(self._sizes, scopes)
        housed = [0] * (len(order) + 1)  # by node; the last, at -1, stands above the roots
        for variable, node in zip(self._scopes, tree.home.tolist()):
            housed[node] |= 1 << variable
        children: list[list[Branch]] = [[] for _ in housed]
        members = tree.members.tolist()
        cliques = (members[start:end] for start, end in pairwise(tree.start.tolist()))
        for node, (eliminated, clique, parent) in enumerate(zip(order.tolist(), cliques, tree.parent.tolist())):
            variables = housed[node] | sum(child.variables for child in children[node])
            children[parent].append(self._branch(frozenset(clique) - {eliminated}, variables))
        for siblings in children:
            yield from siblings
            if len(siblings) > 1:
                run, *others = sorted(siblings, key=lambda sibling: (sibling.states, sorted(sibling.separator)))
                for sibling in others:
                    run = self._branch(run.separator | sibling.separator, run.variables | sibling.variables)
                    yield run

    def _branch(self, separator: frozenset[int], variables: int) -> Branch:
        return Branch(prod(map(self._sizes.__getitem__, separator)), separator, variables)
