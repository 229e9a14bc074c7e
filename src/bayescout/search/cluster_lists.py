"""Lazy k-best enumeration over nested clusters.

For each count, a cluster lists the sets of that many of its candidates in falling order of worth, as far as anyone has
asked. A set is worth no more than its parts are to the cluster's two halves. So a cluster takes pairs from its halves'
lists, highest sum first, and bounds each more tightly by the halves' accounts. It scores those with the highest bounds,
and a scored set is next in order once no other could beat it. The root has no ports, so its worth is the true value.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple, Protocol

import numpy as np

from bayescout.bounds.clusters import Accounts, Cluster, joint_worth
from bayescout.measures import WORK_PER_SECOND
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.jit import kernel
from bayescout.runtime.lanes import WIDTH
from bayescout.search.checkpoint import Arrays
from bayescout.search.pairs import Pairs, Taken
from bayescout.search.sorted_lists import SortedList

LEAST_BATCH = 0.003 * WORK_PER_SECOND  # less would not pay for choosing it
MOST_BATCH = 0.5 * WORK_PER_SECOND  # for each worker
GROWTH = 0.3  # a batch is this share of all before it, so that it overshoots by no more
WORK_PER_SET = 2000.0
PAIRS_PER_SET = 8  # that are taken for each that is to be scored


class Appraiser(Protocol):
    """What the lists ask of the proof that keeps them."""

    @property
    def workers(self) -> int: ...

    @property
    def shareable_work(self) -> float:
        """The least that a batch should have, to keep the workers busy."""

    def ceilings(self, cluster: Cluster) -> Floats:
        """By count: no set is worth more."""

    def ceilings_from_all(self, cluster: Cluster) -> Floats:
        """Lower ones, for the work of scoring the set of all its candidates."""

    def work(self, cluster: Cluster, count: int) -> float:
        """Of scoring a typical set."""

    def worth(self, cluster: Cluster, sets: Ints) -> Floats:
        """It is -inf for those that need no place on the cluster's list."""

    def accounts(self, cluster: Cluster, sets: Ints) -> Accounts | None:
        """None if they would be of no use, or if there is no memory left for them."""


class _Frontier(NamedTuple):
    """The highest bound on a pair that has an unlisted part."""

    bound: float
    side: int  # of that part
    counts: tuple[int, int]


class ClusterLists:
    """One cluster's lists, for each count up to `room`. It takes over any `earlier` ones, which had less room."""

    def __init__(
        self, cluster: Cluster, appraiser: Appraiser, room: int, earlier: "ClusterLists | None" = None
    ) -> None:
        self.cluster = cluster
        self._appraiser = appraiser
        self.halves: list[ClusterLists] = [
            ClusterLists(half, appraiser, room, earlier and earlier.halves[side])
            for side, half in enumerate(cluster.halves)
        ]
        counts = min(room, len(cluster.candidates)) + 1
        self.lists = [SortedList(count) for count in range(counts)]
        self.spent = 0.0  # work, with that of all that it contains
        self._effort = 0.0  # the work of the steps that count for this cluster
        self._least_effort = 0.0  # among the clusters, within it, that last held its bound up
        self._has_tried_all = False
        self.unlisted_bound: Floats = np.full(counts, math.inf)  # by count: on the sets that are not yet listed
        if not self.halves:
            self.unlisted_bound = appraiser.ceilings(cluster)[:counts]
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

    @property
    def bytes_of_accounts(self) -> int:
        """With those of all that it contains."""
        return sum(listed.accounts.bytes for lists in self.walk() for listed in lists.lists if listed.accounts)

    def descend(self, count: int, floor: float) -> bool:
        """Take one step towards an unlisted bound below `floor`. False if sets of this count are too dear to score.

        The bound is held up by unscored sets, by pairs that are yet to be taken, or by a half's unlisted sets.
        """
        if not self.halves:
            return self._descend_in_leaf(count)
        before = self.unlisted_bound[count]
        spent = self.spent
        unscored = self.lists[count].unscored
        frontier = self._frontier(count)
        least = max(frontier.bound, floor)
        pairs = self._pairs(count)
        unsolved: list[int] = []  # the halves whose best set is yet to be found
        moved = False
        if pairs.count_down_to(least) or unscored.count_down_to(least):
            moved = self._advance(count, pairs, least, floor)
            pairs = self._pairs(count)
        elif frontier.bound >= floor and frontier.bound > -math.inf:
            unsolved = [side for side, half in enumerate(self.halves) if not len(half.lists[frontier.counts[side]])]
            moved = self._descend_in_half(unsolved or [frontier.side], frontier.counts, floor)
        self._note_effort(self.spent - spent, unsolved)
        self._tighten(count, max(frontier.bound, pairs.best, unscored.best))
        return bool(moved or self.unlisted_bound[count] < before)

    def best_guess(self, count: int) -> list[int] | None:
        """The set behind the present bound, unless part of it is still unknown."""
        listed = self.lists[count]
        if len(listed):
            return list(listed.sets[0].tolist())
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
        number = self.cluster.number
        state: Arrays = {f"level_{number}": self.unlisted_bound, f"top_{number}": self.bound}
        for listed in self.lists:
            state |= listed.state(f"_{number}_{listed.count}")
        for half in self.halves:
            state |= half.state()
        return state

    def restore(self, saved: Arrays) -> None:
        number = self.cluster.number
        self.unlisted_bound = saved[f"level_{number}"]
        self.bound = saved[f"top_{number}"]
        for listed in self.lists:
            listed.restore(saved, f"_{number}_{listed.count}")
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

    def _frontier(self, count: int) -> _Frontier:
        left, right = self.halves
        splits = self._splits(count)
        left_unlisted = left.unlisted_bound[splits] + right.bound[count - splits]
        right_unlisted = left.bound[splits] + right.unlisted_bound[count - splits]
        bounds = np.array([left_unlisted, right_unlisted])
        side, at = divmod(int(bounds.argmax()), len(splits))
        split = int(splits[at])
        return _Frontier(bound=float(bounds[side, at]), side=side, counts=(split, count - split))

    def _advance(self, count: int, pairs: Pairs, least: float, floor: float) -> bool:
        """Score a batch of the sets that are next, or else take more pairs first. False if they are too dear.

        A batch that is too small to share out is filled up with sets whose turn is yet to come.
        """
        unscored = self.lists[count].unscored
        wanted = self._batch(count)
        if not wanted:
            return False
        shareable = int(self._appraiser.shareable_work / self._work(count))
        wanted = max(wanted, shareable)
        ready = unscored.count_down_to(max(least, pairs.best))
        if ready >= wanted or not pairs.count_down_to(least):
            self._score(count, max(min(ready, wanted), min(shareable, unscored.count_down_to(floor))))
        else:
            taken = list(pairs.take(max(PAIRS_PER_SET * wanted, int(GROWTH * len(unscored))), least))
            self._queue(count, taken, floor)
        return True

    def _note_effort(self, work: float, unsolved: list[int]) -> None:
        """A step counts for this cluster, unless it only waited for the best sets of its halves."""
        if unsolved:
            self._least_effort = min(self.halves[side]._least_effort for side in unsolved)
        else:
            self._effort += work
            self._least_effort = self._effort

    def _descend_in_leaf(self, count: int) -> bool:
        """Score the next batch of all its sets of this count, unless it is cheaper to lower the ceilings first."""
        candidates = self.cluster.candidates
        listed = self.lists[count]
        each = self._work(count)
        if each > MOST_BATCH:
            return False
        work_of_all = self._work(len(candidates))
        if not self._has_tried_all and work_of_all < min(math.comb(len(candidates), count) * each, 4 * MOST_BATCH):
            ceilings = self._appraiser.ceilings_from_all(self.cluster)
            self._has_tried_all = True
            self.spent += work_of_all
            for each_count in range(len(self.lists)):
                self._tighten(each_count, ceilings[each_count])
        else:
            if not (listed.scored or len(listed.unscored)):
                every_set = np.array(list(combinations(candidates, count)), np.int32)
                listed.unscored.add(every_set, np.full(len(every_set), math.inf))
            self._score(count, int(self._appraiser.workers * MOST_BATCH / each))
            self._tighten(count, listed.unscored.best)
        self._least_effort = self.spent
        return True

    def _descend_in_half(self, sides: list[int], counts: tuple[int, int], floor: float) -> bool:
        """One step in one of these halves. Work lowers a bound less and less, so it goes where least has been done."""
        for side in sorted(sides, key=lambda side: self.halves[side]._least_effort):
            half = self.halves[side]
            beside = self.halves[1 - side].bound[counts[1 - side]]
            needed = min(floor - beside, half.unlisted_bound[counts[side]])  # whatever the rounding
            spent = half.spent
            if half.descend(counts[side], needed):
                self.spent += half.spent - spent
                return True
        return False

    def _work(self, count: int) -> float:
        return self._appraiser.work(self.cluster, count) + WORK_PER_SET

    def _batch(self, count: int) -> int:
        """How many sets to score at once; 0 if even one is too dear."""
        each = self._work(count)
        if each > MOST_BATCH:
            return 0
        wanted = max(LEAST_BATCH / each, GROWTH * self.lists[count].scored, WIDTH)
        return int(min(wanted, self._appraiser.workers * MOST_BATCH / each))

    def _queue(self, count: int, taken: list[Taken], floor: float) -> None:
        """Let pairs wait to be scored. The root's floor never falls, so it need not keep those below it."""
        bounds = np.concatenate([self._pair_bounds(pairs) for pairs in taken])
        sets = np.vstack([pairs.sets for pairs in taken])
        kept = bounds >= (floor if self.cluster.number == 1 else -math.inf)
        self.lists[count].unscored.add(sets[kept], bounds[kept])
        self.lists[count].paired |= {pairs.left.listed.count: pairs.paired for pairs in taken}

    def _pair_bounds(self, pairs: Taken) -> Floats:
        """The sums of the halves' worths, lowered by their accounts."""
        (left, left_places), (right, right_places), _ = pairs
        bounds: Floats = left.worth[left_places] + right.worth[right_places]
        left_accounts = self.halves[0]._accounts(left, int(left_places.max()) + 1)
        right_accounts = self.halves[1]._accounts(right, int(right_places.max()) + 1)
        if left_accounts and right_accounts:
            known = (left_places < len(left_accounts.worth)) & (right_places < len(right_accounts.worth))
            together = joint_worth(left_accounts, left_places[known], right_accounts, right_places[known])
            bounds[known] = np.minimum(bounds[known], together)
        return bounds

    def _accounts(self, listed: SortedList, wanted: int) -> Accounts | None:
        """Those of at least so many of the first sets, as far as the appraiser gives them."""
        known = len(listed.accounts.worth) if listed.accounts else 0
        if known < wanted:
            more = listed.sets[known : max(wanted, known + WIDTH, int(known * (1 + GROWTH)))]
            accounts = self._appraiser.accounts(self.cluster, more)
            if accounts:
                listed.accounts = Accounts.joined([listed.accounts, accounts]) if listed.accounts else accounts
        return listed.accounts

    def _score(self, count: int, batch: int) -> None:
        """The first so many unscored sets. A worth and its bounds are all sound, each with a lottery of its own."""
        listed = self.lists[count]
        worth = self._appraiser.worth(self.cluster, listed.unscored.sets[:batch])
        sets, bounds = listed.unscored.take(batch)  # only now, since a stop can come during scoring
        listed.add(sets, np.minimum(worth, np.minimum(bounds, self.unlisted_bound[count])))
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
            self.bound[changed] = listed.worth[0] if len(listed) else self.unlisted_bound[changed]


@kernel
def max_plus_convolution(left: Floats, right: Floats, out: Floats) -> None:
    """out[n] = max over i + j = n of left[i] + right[j]: the knapsack recursion, for n items in two parts."""
    for n in range(len(out)):
        out[n] = -math.inf
        for i in range(max(0, n - len(right) + 1), min(n + 1, len(left))):
            out[n] = max(out[n], left[i] + right[n - i])
