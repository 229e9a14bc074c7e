"""The tree of sets, in which a child adds a later candidate, and the expansion of a batch of its nodes."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayescout.measures import Extender
from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.search.effort import WORK_PER_SET
from bayescout.search.kbest import Cutoff, Entry
from bayescout.search.node_bounds import Bound, ChildBounds
from bayescout.search.objective import Objective

HORIZON = 8  # generations, past which descendants are not counted when a bound's use is judged


class Nodes(NamedTuple):
    """Sets of one size whose children are still to be scored. Checkpoints store the fields under these names."""

    sets: Ints
    first: Ints  # the position, in the order of candidates, of the first one that may be added
    bounds: Floats  # on the value of every descendant

    @property
    def size(self) -> int:
        """Of each set."""
        return int(self.sets.shape[1])

    def take(self, rows: slice | np.ndarray) -> "Nodes":
        return Nodes(sets=self.sets[rows], first=self.first[rows], bounds=self.bounds[rows])


class Unit(NamedTuple):
    """One worker's task."""

    number: int
    nodes: Nodes
    cutoff: Cutoff
    all_bounds: bool  # or else only those that take no work


class Expansion(NamedTuple):
    """What a unit gave."""

    number: int  # the unit's
    entries: list[Entry]  # the children that could enter the k-best list
    children: Nodes  # those whose descendants could
    scored: int
    pruned: float | None  # the share of the descendants that the bounds ruled out, if there were any to try


@dataclass(frozen=True, eq=False)
class Brancher:
    """What all units of one search share. It is sent to the workers, and never changes."""

    objective: Objective
    order: Ints
    extender: Extender | None  # with its columns in that order
    bounds: tuple[Bound, ...]

    def room_after_child(self, size: int) -> int:
        """How many more members may follow a child of a set of this size."""
        rules = self.objective.rules
        return rules.room + len(rules.required) - size - 1

    def work(self, nodes: Nodes) -> Floats:
        """Of scoring each node's children."""
        children = len(self.order) - nodes.first
        each_outcome = np.minimum(self._work_one_by_one(children), self._work_in_one_pass(children))
        return np.asarray(self.objective.scorer.outcomes(nodes.sets) * each_outcome + WORK_PER_SET * children)

    def expand(self, unit: Unit) -> Expansion:
        """Score the children that the bounds do not rule out, and keep those whose own descendants may matter."""
        nodes = unit.nodes
        parent, position = self._children(nodes)
        sets = np.hstack([nodes.sets[parent], self.order[position, None]])
        costs, within, complete = self.objective.rules.audit(sets)
        if not within.all():
            parent = parent[within]
            position = position[within]
            sets = sets[within]
            costs = costs[within]
            complete = complete[within]
        children = Nodes(sets=sets, first=position + 1, bounds=nodes.bounds[parent])
        room = self.room_after_child(nodes.size)
        is_wanted = complete
        is_open = self._may_grow(children, costs) if room else np.zeros(len(sets), bool)
        pruned = None
        if self.bounds and is_open.any():
            alone, with_later = self._bounds(unit, np.unique(parent[is_open]), room)
            np.minimum(children.bounds, with_later[parent, position], out=children.bounds)
            is_wanted = complete & unit.cutoff.admits(alone[parent, position], costs, children.size)
            survives = unit.cutoff.admits(children.bounds, costs, children.size + 1)
            descendants = is_open * (len(self.order) - children.first).astype(float) ** min(room, HORIZON)
            pruned = float(descendants[~survives].sum() / max(descendants.sum(), 1))
            is_open &= survives
        wanted = slice(None) if is_wanted.all() else is_wanted  # a slice copies nothing
        merits = self._merits(nodes, parent[wanted], position[wanted], sets[wanted])
        entries = self.objective.shortlist(unit.cutoff, merits, sets[wanted], costs[wanted])
        return Expansion(
            number=unit.number, entries=entries, children=children.take(is_open), scored=len(merits), pruned=pruned
        )

    @cached_property
    def _cheapest_from(self) -> Floats:
        """For each position, and one past the last: the least that a candidate from there on costs."""
        costs = np.append(self.objective.rules.costs[self.order], math.inf)
        return np.minimum.accumulate(costs[::-1])[::-1]

    def _may_grow(self, nodes: Nodes, costs: Floats) -> Bools:
        """Whether a later candidate is left that the budget may allow."""
        budget = self.objective.rules.limits.budget
        return (nodes.first < len(self.order)) & (costs + self._cheapest_from[nodes.first] <= budget)

    def _bounds(self, unit: Unit, rows: Ints, room: int) -> ChildBounds:
        """The least of the bounds, for these of the unit's nodes. The others get none."""
        nodes = unit.nodes.take(rows)
        least = np.full((2, len(unit.nodes.sets), len(self.order)), math.inf)
        for bound in self.bounds:
            if unit.all_bounds or not bound.work:
                least[:, rows] = np.minimum(least[:, rows], bound.of_children(nodes.sets, nodes.first, room))
        return ChildBounds(*least)

    def _children(self, nodes: Nodes) -> tuple[Ints, Ints]:
        """For each child: its parent's row, and the position of the candidate that it adds."""
        counts = len(self.order) - nodes.first
        parent = np.repeat(np.arange(len(counts)), counts)
        starts = counts.cumsum() - counts
        position = np.arange(len(parent)) + np.repeat(nodes.first - starts, counts)
        return parent, position

    def _work_one_by_one(self, children: Ints) -> Floats:
        """Of scoring so many children with the scorer, for each outcome of their parent."""
        scorer = self.objective.scorer
        states = float(scorer.outcomes(self.order[:, None]).mean())
        return np.asarray(scorer.work * states * children)

    def _work_in_one_pass(self, children: Ints) -> Floats:
        """The same with the extender, half of whose work is the same however few they are."""
        whole_pass = self.extender.work if self.extender else math.inf
        return whole_pass * (0.5 + 0.5 * children / len(self.order))

    def _merits(self, nodes: Nodes, parent: Ints, position: Ints, sets: Ints) -> Floats:
        """Of the children, each node's in the quicker way."""
        one_by_one = self._work_one_by_one(np.bincount(parent, minlength=len(nodes.sets)))
        extends = self._work_in_one_pass(len(self.order) - nodes.first) < one_by_one  # by node
        extended = extends[parent]  # by child
        merits = np.empty(len(sets))
        if self.extender and extends.any():
            table = self.extender.merits(nodes.sets[extends], nodes.first[extends])
            row = extends.cumsum() - 1
            merits[extended] = table[row[parent[extended]], position[extended]]
        if not extended.all():
            merits[~extended] = self.objective.scorer.merits(sets[~extended])
        return merits
