"""The bounds of branch and bound. To add one, put a file in this folder with a class that inherits from `Bound`.

A node takes the least of all the bounds that suit the objective. `tests/search/test_node_bounds.py` checks each of them
against brute force.
"""

from abc import abstractmethod
from typing import ClassVar, NamedTuple, Protocol

from bayescout.model.arrays import Floats, Ints
from bayescout.search.discovery import implementations
from bayescout.search.objective import Objective


class ChildBounds(NamedTuple):
    """At [i, j]: bounds on the value of set i with candidate j."""

    alone: Floats
    with_later: Floats  # and with any later candidates that it has room for


class Bound(Protocol):
    """An upper bound on the value of a node's descendants. Workers share it, so it must pickle and never change."""

    is_strong: ClassVar[bool] = False  # whether, where it suits, branch and bound is preferred to the cluster proof
    work: float = 0.0  # for each outcome of a node, in a scorer's units. Unless it is 0, the bound may be skipped
    objective: Objective
    order: Ints  # the optional candidates, in the order of branching

    @staticmethod
    @abstractmethod
    def suits(objective: Objective) -> bool:
        """Whether it holds for this measure and these rules."""

    def __init__(self, objective: Objective, order: Ints, may_reorder: bool) -> None:
        """If it `may_reorder`, it can set another `order`. If it raises `TooLarge`, the search does without it."""
        self.objective = objective
        self.order = order

    @abstractmethod
    def of_children(self, sets: Ints, first: Ints, room: int) -> ChildBounds:
        """For `sets[i]` with `order[j]`, and with up to `room` of `order[j + 1:]` as well.

        Only the cells with j ≥ `first[i]` are read. Each set has the required variables. In money the value is more
        than the gain: `linear.under_lines` adds the rest to a bound on the gain, and uses the budget too.
        """


def suitable_bounds(objective: Objective) -> list[type[Bound]]:
    """The strong ones first, since only the first may choose the order."""
    kinds: tuple[type[Bound], ...] = implementations(Bound)
    suitable = [kind for kind in kinds if kind.suits(objective)]
    return sorted(suitable, key=lambda kind: not kind.is_strong)
