"""For few targets: the chain rule limits the bits that a set can tell, and lines limit what bits can gain."""

import numpy as np

from bayescout.bounds import information
from bayescout.model.arrays import Ints
from bayescout.search.node_bounds import Bound, ChildBounds
from bayescout.search.node_bounds.linear import under_lines
from bayescout.search.objective import Objective


class Information(Bound):
    """It branches on the most informative candidates first, so that the later ones have little to add."""

    is_strong = True

    @staticmethod
    def suits(objective: Objective) -> bool:
        return information.suits(objective.scorer.measure, objective.rules.optional)

    def __init__(self, objective: Objective, order: Ints, may_reorder: bool) -> None:
        rules = objective.rules
        fixed_order = None if may_reorder else order
        self._chain = information.ChainRule(objective.scorer, rules.optional, rules.required, rules.room, fixed_order)
        super().__init__(objective, self._chain.order.astype(np.int32), may_reorder)
        self.work = self._chain.work

    def of_children(self, sets: Ints, first: Ints, room: int) -> ChildBounds:
        starts, bits = self._chain.parts(sets, first)
        slopes = self._chain.lines.slopes
        return under_lines(self.objective, self.order, sets, first, room, starts=starts, slopes=slopes, increments=bits)
