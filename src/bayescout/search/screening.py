"""Score a rectangle of a block's sets from their halves, and those that may be among the best again, exactly."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayescout.measures.halves import Cut, HalfScorer
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.errors import TooLarge
from bayescout.runtime.rounding import CANCELLATION
from bayescout.search.blocks import Block
from bayescout.search.kbest import Cutoff, Entry
from bayescout.search.objective import Objective


class Rectangle(NamedTuple):
    """One worker's task: some of a block's left halves with some of its right ones."""

    block: Block
    rows: range
    columns: range
    cutoff: Cutoff


@dataclass(frozen=True, eq=False)
class Screen:
    """What all rectangles of one search share. Without `halves`, every set goes to the ordinary scorer."""

    objective: Objective
    halves: HalfScorer | None

    def shortlist(self, rectangle: Rectangle) -> tuple[list[Entry], int]:
        """The sets that could enter the k-best list, just as the ordinary scorer values them; and the count of all."""
        objective = self.objective
        left = rectangle.block.left.take(rectangle.rows)
        right = rectangle.block.right.take(rectangle.columns)
        sets, costs = self._contenders(rectangle.block.cut, left, right, rectangle.cutoff)
        count = len(left) * len(right)
        if not len(sets):
            return [], count
        return objective.shortlist(rectangle.cutoff, objective.scorer.merits(sets), sets, costs), count

    def _contenders(self, cut: Cut | None, left: Ints, right: Ints, cutoff: Cutoff) -> tuple[Ints, Floats]:
        """The allowed sets that their halves do not rule out, and their costs."""
        if cut and self.halves:
            with suppress(TooLarge):  # only if a checkpoint is resumed under a lower memory limit
                return self._survivors(self.halves, cut, left, right, cutoff)
        sets = np.hstack([left.repeat(len(right), axis=0), np.tile(right, (len(left), 1))])
        costs, within, complete = self.objective.rules.audit(sets)
        return sets[within & complete], costs[within & complete]

    def _survivors(self, halves: HalfScorer, cut: Cut, left: Ints, right: Ints, cutoff: Cutoff) -> tuple[Ints, Floats]:
        objective = self.objective
        merits, error = halves.all_pairs(cut, left, right)
        reach = merits
        if objective.rewards is not None:
            reach = merits + self._profits[left].sum(axis=1)[:, None] + self._profits[right].sum(axis=1)
        row, column = np.nonzero(reach >= cutoff.least + objective.prior - error)
        sets = np.hstack([left[row], right[column]])
        costs, within, complete = objective.rules.audit(sets)
        keep = np.flatnonzero(within & complete)
        keep = keep[objective.contenders(cutoff, merits[row[keep], column[keep]], error, sets[keep], costs[keep])]
        return sets[keep], costs[keep]

    @cached_property
    def _profits(self) -> Floats:
        """By variable, with an allowance for rounding in their sum; and then 0 for the padding."""
        objective = self.objective
        sizes = np.abs(objective.profits) + 2 * objective.rules.least_costs
        return np.append(objective.profits + CANCELLATION * sizes, 0)
