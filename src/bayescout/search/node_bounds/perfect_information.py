"""No set gains more than perfect information does, so a set's costs and rewards alone can rule it out."""

import numpy as np

from bayescout.model.arrays import Ints
from bayescout.search.node_bounds import Bound, ChildBounds
from bayescout.search.node_bounds.linear import under_lines
from bayescout.search.objective import Objective


class PerfectInformation(Bound):
    @staticmethod
    def suits(objective: Objective) -> bool:
        return True

    def of_children(self, sets: Ints, first: Ints, room: int) -> ChildBounds:
        nothing = np.zeros((len(sets), len(self.order)))
        starts = nothing[None] + self.objective.most_gain
        return under_lines(
            self.objective, self.order, sets, first, room, starts=starts, slopes=np.zeros(1), increments=nothing
        )
