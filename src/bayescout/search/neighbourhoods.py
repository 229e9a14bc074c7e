"""Estimate what an addition brings to a large set from the members nearest to it, for networks that come apart.

Far members hardly change it. So each estimate has few outcomes, and stands until a member nearby comes or goes.
"""

from collections import deque
from collections.abc import Callable, Collection

import numpy as np

from bayescout.bounds.clairvoyance import MoralGraph
from bayescout.measures import Measure, as_sets
from bayescout.measures.sets import padded_sizes
from bayescout.model.arrays import Floats, Ints

NEARBY_OUTCOMES = 64  # of the members that an estimate takes into account


class Neighbourhoods:
    """`relevant` are the variables that bear on the terms or the candidates."""

    def __init__(self, measure: Measure, relevant: Collection[int]) -> None:
        self._graph = MoralGraph.of(measure, relevant)
        self._sizes = padded_sizes(measure.graph)
        self._distances: dict[int, Floats] = {}
        self._merits: dict[tuple[int, ...], float] = {}

    def added_merits(self, base: Collection[int], sets: Ints, score: Callable[[Ints], Floats]) -> Floats:
        """What each of the sets, which all hold the base, has more than that. `score` gives exact merits."""
        members = np.array(sorted(base), np.int32)
        added = np.sort(np.where(np.isin(sets, members), -1, sets), axis=1)
        added = added[:, (added >= 0).any(axis=0)]
        nearby = self._nearest(members, added)
        with_added, without = (_rows(np.hstack([nearby, added])), _rows(nearby))
        new = [row for row in dict.fromkeys([*with_added, *without]) if row not in self._merits]
        if new:
            self._merits.update(zip(new, score(as_sets(new)).tolist()))
        return np.array([self._merits[more] - self._merits[less] for more, less in zip(with_added, without)])

    def _nearest(self, members: Ints, added: Ints) -> Ints:
        """For each row of additions, the members in order of distance, as far as their outcomes allow."""
        distances = np.array([self._from(member) for member in members.tolist()]).reshape(-1, len(self._sizes))
        order = distances[:, added].min(axis=2, initial=np.inf).T.argsort(axis=1, kind="stable")
        ranked = members[order]
        fits = np.log2(self._sizes[ranked]).cumsum(axis=1) <= np.log2(NEARBY_OUTCOMES)
        return np.where(fits, ranked, -1)

    def _from(self, member: int) -> Floats:
        """The number of edges of the moral graph to each variable."""
        if member not in self._distances:
            steps = {member: 0}
            front = deque([member])
            while front:
                variable = front.popleft()
                for neighbour in self._graph.variables(self._graph.holding[variable]):
                    if neighbour not in steps:
                        steps[neighbour] = steps[variable] + 1
                        front.append(neighbour)
            self._distances[member] = np.full(len(self._sizes), np.inf)
            self._distances[member][list(steps)] = list(steps.values())
        return self._distances[member]


def _rows(sets: Ints) -> list[tuple[int, ...]]:
    return [tuple(variable for variable in row if variable >= 0) for row in np.sort(sets, axis=1).tolist()]
