"""Lazy k-best enumeration over nested clusters.

For each count, a cluster lists the sets of that many of its candidates in falling order of worth, as far as anyone has
asked. A set is worth no more than its parts are to the cluster's two halves, which are told their common boundary for
free. So a cluster scores pairs from its halves' lists, highest sum first, and a set that it has scored is next in order
once no unscored pair could beat it. The root has no boundary, and its worth is the true value.
"""

import math
from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from bayescout.bounds.clusters import Cluster
from bayescout.measures import WORK_PER_SECOND
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.jit import kernel
from bayescout.search.checkpoint import Arrays
from bayescout.search.sorted_lists import Pairs, SortedList

LEAST_BATCH = 0.003 * WORK_PER_SECOND  # less would not pay for choosing it
MOST_BATCH = 0.5 * WORK_PER_SECOND
WORK_PER_SET = 2000.0

Score = Callable[["ClusterLists", Ints], Floats]  # the worth of sets to a cluster; -inf for those not to be listed


class ClusterLists:
    """One cluster's lists, for each count up to `room`. A set's worth is its merit plus the sum of its `prices`.

    The root has `number` 1, and the halves of n have 2n and 2n + 1. `earlier` is the same cluster's lists with the
    same prices and less room, which these take over.
    """

    def __init__(
        self, cluster: Cluster, prices: Floats, profits: Floats, room: int, earlier: "ClusterLists | None" = None
    ) -> None:
        self.cluster = cluster
        self.number = cluster.number
        self.halves: list[ClusterLists] = [
            ClusterLists(half, prices, profits, room, earlier and earlier.halves[side])
            for side, half in enumerate(cluster.halves)
        ]
        counts = min(room, len(cluster.candidates)) + 1
        self.lists = [SortedList(count) for count in range(counts)]
        self.spent = 0.0  # work, with all that it contains
        self._effort = 0.0  # the work on its own bound
        self._least_effort = 0.0  # among the clusters within it that last held its bound up
        self.unlisted_bound: Floats = np.full(counts, math.inf)  # by count: on the sets that are not yet listed
        if not self.halves:
            best_profits = np.sort(profits[list(cluster.candidates)])[::-1]
            self.unlisted_bound = np.append(0, best_profits.cumsum())[:counts] + cluster.ceiling(prices)
        self.bound: Floats = self.unlisted_bound.copy()  # by count: on all sets
        if earlier:
            known = len(earlier.lists)
            self.lists[:known] = earlier.lists
            self.unlisted_bound[:known] = earlier.unlisted_bound
            self.bound[:known] = earlier.bound
        self._tighten(0, math.inf)

    def walk(self) -> Iterator["ClusterLists"]:
        """This cluster, and all that it contains."""
        yield self
        for half in self.halves:
            yield from half.walk()

    def descend(self, count: int, floor: float, score: Score) -> bool:
        """Take one step towards an unlisted bound below `floor`. False if sets of this count are too dear to score.

        The step scores a batch of pairs if enough of them are known to be next, and otherwise descends in a half.
        """
        if not self.halves:
            every_set = np.array(list(combinations(self.cluster.candidates, count)), np.int32)
            self._add(count, every_set, score(self, every_set))
            self._tighten(count, -math.inf)
            self._effort = self._least_effort = self.spent
            return True
        frontier, side, counts = self._frontier(count)
        least = max(frontier, floor)
        pairs = self._pairs(count)
        available = pairs.count_down_to(least)
        wanted = self._batch(count) if available else 1
        empty_sides = [at for at, half in enumerate(self.halves) if not len(half.lists[counts[at]].worth)]
        halves_suffice = frontier < floor or frontier == -math.inf  # the floor is -inf until the k-best list is full
        moved = True
        spent = self.spent
        waits = False
        if available and (available >= wanted or halves_suffice or empty_sides):
            moved = wanted > 0
            if moved:
                sets, sums, paired = pairs.take(wanted, least)
                self._add(count, sets, np.minimum(score(self, sets), sums))
                self.lists[count].paired |= paired
                pairs = self._pairs(count)
        elif not halves_suffice:
            empty_sides.sort(key=lambda at: self.halves[at]._least_effort)
            waits = bool(empty_sides)
            moved = self._descend_in_half(empty_sides or [side], counts, floor, score)
        if waits:
            self._least_effort = min(self.halves[at]._least_effort for at in empty_sides)
        else:
            self._effort += self.spent - spent
            self._least_effort = self._effort
        before = self.unlisted_bound[count]
        self._tighten(count, max(frontier, pairs.best))
        return bool(moved or self.unlisted_bound[count] < before)

    def best_guess(self, count: int) -> list[int] | None:
        """The set behind the present bound, unless part of it is still unknown."""
        if len(self.lists[count].worth):
            return list(self.lists[count].sets[0].tolist())
        if not self.halves:
            return None
        left, right = self.halves
        splits = self._splits(count)
        sums = left.bound[splits] + right.bound[count - splits]
        split = int(splits[sums.argmax()])
        left_guess = left.best_guess(split)
        right_guess = right.best_guess(count - split)
        if left_guess is None or right_guess is None:
            return None
        return left_guess + right_guess

    def state(self) -> Arrays:
        """Of this cluster and all that it contains, for a checkpoint."""
        state: Arrays = {f"level_{self.number}": self.unlisted_bound, f"top_{self.number}": self.bound}
        for listed in self.lists:
            state |= listed.state(f"_{self.number}_{listed.count}")
        for half in self.halves:
            state |= half.state()
        return state

    def restore(self, saved: Arrays) -> None:
        self.unlisted_bound = saved[f"level_{self.number}"]
        self.bound = saved[f"top_{self.number}"]
        for listed in self.lists:
            listed.restore(saved, f"_{self.number}_{listed.count}")
        for half in self.halves:
            half.restore(saved)

    def _splits(self, count: int) -> Ints:
        """How many of so many members the left half can have."""
        left, right = self.halves
        return np.arange(max(0, count - len(right.lists) + 1), min(count + 1, len(left.lists)))

    def _pairs(self, count: int) -> Pairs:
        left, right = self.halves
        halves = [(left.lists[split], right.lists[count - split]) for split in self._splits(count).tolist()]
        return Pairs(halves, self.lists[count].paired)

    def _frontier(self, count: int) -> tuple[float, int, tuple[int, int]]:
        """The highest bound on a pair that has an unlisted part; the side of that part; and the counts of both."""
        left, right = self.halves
        splits = self._splits(count)
        left_unlisted = left.unlisted_bound[splits] + right.bound[count - splits]
        right_unlisted = left.bound[splits] + right.unlisted_bound[count - splits]
        bounds = np.array([left_unlisted, right_unlisted])
        side, at = divmod(int(bounds.argmax()), len(splits))
        split = int(splits[at])
        return float(bounds[side, at]), side, (split, count - split)

    def _descend_in_half(self, sides: list[int], counts: tuple[int, int], floor: float, score: Score) -> bool:
        """One step, in the first of these halves that can take one."""
        moved = False
        for side in sides:
            half = self.halves[side]
            beside = self.halves[1 - side].bound[counts[1 - side]]
            needed = min(floor - beside, half.unlisted_bound[counts[side]])  # whatever the rounding
            spent = half.spent
            moved = half.descend(counts[side], needed, score)
            self.spent += half.spent - spent
            if moved:
                break
        return moved

    def _work(self, count: int) -> float:
        """Of scoring a typical set."""
        if self.number == 1:
            return self.cluster.outcomes(count) * 2000.0
        return self.cluster.work(count) + WORK_PER_SET

    def _batch(self, count: int) -> int:
        """Batches grow with the work done, so that they overshoot by only a share of it."""
        each = self._work(count)
        wanted = max(LEAST_BATCH / each, 0.3 * self.lists[count].scored, 16)
        return int(min(wanted, MOST_BATCH / each))

    def _add(self, count: int, sets: Ints, worth: Floats) -> None:
        self.lists[count].add(sets, worth)
        self.spent += len(sets) * self._work(count)

    def _tighten(self, count: int, bound: float) -> None:
        """Lower one count's unlisted bound to this, and every count's to its best split between the halves."""
        before = self.unlisted_bound.copy()
        self.unlisted_bound[count] = min(self.unlisted_bound[count], bound)
        if self.halves:
            left, right = self.halves
            best_splits = np.empty(len(self.lists))
            max_plus_convolution(left.bound, right.bound, best_splits)
            np.minimum(self.unlisted_bound, best_splits, out=self.unlisted_bound)
        for changed in {count, *np.flatnonzero(self.unlisted_bound < before).tolist()}:
            listed = self.lists[changed]
            listed.release(self.unlisted_bound[changed])
            self.bound[changed] = listed.worth[0] if len(listed.worth) else self.unlisted_bound[changed]


@kernel
def max_plus_convolution(left: Floats, right: Floats, out: Floats) -> None:
    """out[n] = max over i + j = n of left[i] + right[j]: the knapsack recursion, for n items in two parts."""
    for n in range(len(out)):
        out[n] = -math.inf
        for i in range(max(0, n - len(right) + 1), min(n + 1, len(left))):
            out[n] = max(out[n], left[i] + right[n - i])
