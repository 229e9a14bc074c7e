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
    """The variables that a scorer's sets may hold."""

    def __init__(self, graph: Graph, observable: Iterable[int]) -> None:
        self.variables = sorted(set(observable))
        if self.variables and not 0 <= self.variables[0] <= self.variables[-1] < len(graph.sizes):
            raise ValueError(f"The graph has {len(graph.sizes)} variables, so it lacks some of {self.variables}.")
        self.sizes = padded_sizes(graph)
        self._is_allowed = np.zeros(len(self.sizes), bool)
        self._is_allowed[[*self.variables, -1]] = True

    def checked(self, sets: Ints) -> Ints:
        """The same sets, or else a `ValueError`."""
        if sets.ndim != 2:
            raise ValueError(f"Sets must be the rows of a matrix, not an array of shape {sets.shape}.")
        is_allowed = self._is_allowed[sets]
        if np.count_nonzero(is_allowed) < sets.size:
            raise ValueError(f"This scorer was not made to observe {np.unique(sets[~is_allowed]).tolist()}.")
        return sets

    def outcomes(self, sets: Ints) -> Floats:
        return count_outcomes(self.sizes, sets)
