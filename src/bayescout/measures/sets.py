"""Sets of variables as the rows of a matrix, padded with -1. An *outcome* gives each member of a set a state."""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np

from bayescout.model import Graph
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.jit import kernel

NOTHING = np.zeros((1, 0), np.int32)  # just the empty set
NO_WORLDS = np.zeros((0, 0), np.int32)  # in place of samples: go through every outcome


def as_sets(sets: Sequence[Sequence[int]]) -> Ints:
    padding = [-1] * max(map(len, sets), default=0)
    rows = [[*variables, *padding[len(variables) :]] for variables in sets]
    return np.array(rows, np.int32).reshape(len(sets), len(padding))


def members(row: Ints) -> tuple[int, ...]:
    """One row of such a matrix, in file order."""
    return tuple(sorted(row[row >= 0].tolist()))


def state_space(graph: Graph, variables: Iterable[int]) -> int:
    return prod(graph.sizes[variable] for variable in variables)


def padded_sizes(graph: Graph) -> Ints:
    """Each variable's number of states, and then a 1 for the padding."""
    return np.array([*graph.sizes, 1])


def count_outcomes(sizes: Ints, sets: Ints) -> Floats:
    """For each set, given the `padded_sizes`."""
    outcomes = np.empty(len(sets))
    _multiply_sizes(sizes, np.ascontiguousarray(sets, np.int32), outcomes)
    return outcomes


@kernel
def _multiply_sizes(sizes: Ints, sets: Ints, outcomes: Floats) -> None:
    for row in range(len(sets)):
        product = 1.0
        for position in range(sets.shape[1]):
            product *= sizes[sets[row, position]]
        outcomes[row] = product


class Observables:
    """The variables that a scorer's sets may hold. Those `given` are seen with every set."""

    def __init__(self, graph: Graph, observable: Iterable[int], given: Iterable[int] = ()) -> None:
        self.given = sorted(given)
        self.variables = sorted({*observable, *self.given})
        if self.variables and not 0 <= self.variables[0] <= self.variables[-1] < len(graph.sizes):
            raise ValueError(f"The graph has {len(graph.sizes)} variables, so it lacks some of {self.variables}.")
        self.sizes = padded_sizes(graph)
        self._is_allowed = np.zeros(len(self.sizes), bool)
        self._is_allowed[[*self.variables, -1]] = True
        if self.given:
            self._unless_given = np.arange(len(self.sizes), dtype=np.int32)
            self._unless_given[[*self.given, -1]] = -1

    def seen(self, sets: Ints) -> Ints:
        """The sets, checked, each with the given variables first."""
        if sets.ndim != 2:
            raise ValueError(f"Sets must be the rows of a matrix, not an array of shape {sets.shape}.")
        is_allowed = self._is_allowed[sets]
        if np.count_nonzero(is_allowed) < sets.size:
            raise ValueError(f"This scorer was not made to observe {np.unique(sets[~is_allowed]).tolist()}.")
        return self._with_given(sets)

    def outcomes(self, sets: Ints) -> Floats:
        return count_outcomes(self.sizes, self._with_given(sets))

    def _with_given(self, sets: Ints) -> Ints:
        if not self.given:
            return sets
        count = len(self.given)
        seen = np.empty((len(sets), count + sets.shape[1]), np.int32)
        seen[:, :count] = self.given
        seen[:, count:] = self._unless_given[sets]
        return seen
