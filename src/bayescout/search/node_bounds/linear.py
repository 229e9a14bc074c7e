"""From bounds on the gain that are linear in the candidates added, to one on the value under a size and a budget."""

import numpy as np

from bayescout.model.arrays import Floats, Ints
from bayescout.search.node_bounds import ChildBounds
from bayescout.search.node_bounds.knapsack import Knapsack
from bayescout.search.objective import Objective


def under_lines(
    objective: Objective,
    order: Ints,
    sets: Ints,
    first: Ints,
    room: int,
    *,
    starts: Floats,
    slopes: Floats,
    increments: Floats,
) -> ChildBounds:
    """As `Bound.of_children`, given that for each line k, set i with candidate j and any later candidates L has

    gain ≤ starts[k, i, j] + slopes[k] × the sum of increments[i, l] over l in L.
    """
    knapsack = Knapsack(objective.rules, order, sets, first, room)
    if objective.rewards is None:
        most = knapsack.most(increments)
        later = (slope * most for slope in slopes)
    else:
        profits = objective.profits[order]
        starts = starts + (objective.profits[sets].sum(axis=1)[:, None] + profits)
        later = (knapsack.most(slope * increments + profits) for slope in slopes)
    with_later = np.full(increments.shape, np.inf)
    for start, added in zip(starts, later):  # a line at a time, since they may be dozens
        np.minimum(with_later, start + added, out=with_later)
    return ChildBounds(alone=starts.min(axis=0), with_later=with_later)
