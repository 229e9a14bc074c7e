"""Sets in falling order of worth, listed lazily; and the best pairs from two such lists."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from bayescout.model.arrays import Floats, Ints
from bayescout.search.checkpoint import Arrays

ROUNDING = 1e-15  # of a sum of two worths


class SortedList:
    """Sets of `count` members. `sets` and `worth` are in their final order; a scored set waits until it is next."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.sets: Ints = np.zeros((0, count), np.int32)
        self.worth: Floats = np.zeros(0)
        self.waiting_sets = self.sets
        self.waiting_worth = self.worth
        self.paired: dict[int, Ints] = {}  # by the left half's count: each left set's number of partners so far
        self.scored = 0

    def add(self, sets: Ints, worth: Floats) -> None:
        """Let scored sets wait for their place. Those worth -inf get none."""
        allowed = worth > -math.inf
        self.waiting_sets = np.vstack([self.waiting_sets, sets[allowed]])
        self.waiting_worth = np.append(self.waiting_worth, worth[allowed])
        self.scored += len(sets)

    def release(self, bound: float) -> None:
        """List the waiting sets that no unscored one can beat, given a bound on those."""
        is_due = self.waiting_worth >= bound
        due = np.flatnonzero(is_due)
        if not len(due):
            return
        due = due[np.argsort(-self.waiting_worth[due], kind="stable")]
        self.sets = np.vstack([self.sets, self.waiting_sets[due]])
        self.worth = np.append(self.worth, self.waiting_worth[due])
        self.waiting_sets = self.waiting_sets[~is_due]
        self.waiting_worth = self.waiting_worth[~is_due]

    def state(self, suffix: str) -> Arrays:
        """For a checkpoint, under names that end in this suffix."""
        if not self.scored:
            return {}
        return {
            f"sets{suffix}": self.sets,
            f"worth{suffix}": self.worth,
            f"waiting_sets{suffix}": self.waiting_sets,
            f"waiting_worth{suffix}": self.waiting_worth,
            f"scored{suffix}": self.scored,
            **{f"paired_{split}{suffix}": partners for split, partners in self.paired.items()},
        }

    def restore(self, saved: Arrays, suffix: str) -> None:
        if f"scored{suffix}" not in saved:
            return
        self.sets = saved[f"sets{suffix}"]
        self.worth = saved[f"worth{suffix}"]
        self.waiting_sets = saved[f"waiting_sets{suffix}"]
        self.waiting_worth = saved[f"waiting_worth{suffix}"]
        self.scored = int(saved[f"scored{suffix}"])
        for split in range(self.count + 1):
            if f"paired_{split}{suffix}" in saved:
                self.paired[split] = saved[f"paired_{split}{suffix}"]


class Taken(NamedTuple):
    sets: Ints
    sums: Floats  # of the worths of each set's two halves
    paired: dict[int, Ints]  # as a list keeps it, once these are scored


class _Split(NamedTuple):
    left: SortedList
    right: SortedList
    paired: Ints  # for each left set: how many right sets, from the best on, it has been scored with


class Pairs:
    """The pairs of a listed left set and a listed right set that are yet to be scored. `best` is their highest sum."""

    def __init__(self, halves: list[tuple[SortedList, SortedList]], paired: Mapping[int, Ints]) -> None:
        self._splits: list[_Split] = []
        self.best = -math.inf
        for left, right in halves:
            if len(left.worth) and len(right.worth):
                earlier = paired.get(left.count, ())
                partners = np.zeros(len(left.worth), np.int64)
                partners[: len(earlier)] = earlier
                self._splits.append(_Split(left=left, right=right, paired=partners))
                next_partner = np.append(right.worth, -math.inf)[partners]
                self.best = max(self.best, float((left.worth + next_partner).max()))

    def count_down_to(self, least: float) -> int:
        """How many have at least this sum."""
        if self.best < least:
            return 0
        return sum(int(fresh.sum()) for fresh in self._fresh_partners(least))

    def take(self, wanted: int, least: float) -> Taken:
        """About so many of the best pairs down to `least`."""
        sets = []
        sums = []
        paired = {}
        room = 2 * wanted
        for split, fresh in zip(self._splits, self._fresh_partners(self._threshold(wanted, least))):
            fresh = np.diff(np.minimum(fresh.cumsum(), room), prepend=0)  # of very many ties, only some
            left_rows = np.repeat(np.arange(len(fresh)), fresh)
            starts = fresh.cumsum() - fresh
            right_rows = np.arange(len(left_rows)) + (split.paired - starts)[left_rows]
            sets.append(np.hstack([split.left.sets[left_rows], split.right.sets[right_rows]]))
            sums.append(split.left.worth[left_rows] + split.right.worth[right_rows])
            paired[split.left.count] = split.paired + fresh
            room -= len(left_rows)
        return Taken(sets=np.vstack(sets), sums=np.concatenate(sums), paired=paired)

    def _threshold(self, wanted: int, least: float) -> float:
        """A sum, no lower than `least`, that about so many pairs reach. It is found by bisection."""
        lowest = min(left.worth[-1] + right.worth[-1] for left, right, _ in self._splits)
        low = float(max(least, lowest))
        high = self.best
        above_low = self.count_down_to(low)
        for _ in range(60):
            if above_low <= 1.5 * wanted:
                break
            middle = (low + high) / 2
            above_middle = self.count_down_to(middle)
            if above_middle >= 0.7 * wanted:
                low = middle
                above_low = above_middle
            else:
                high = middle
        return low

    def _fresh_partners(self, least: float) -> Iterator[Ints]:
        """For each split, and each of its left sets: how many new partners give at least this sum."""
        least -= ROUNDING * abs(least)
        for left, right, paired in self._splits:
            slack = ROUNDING * (abs(left.worth[0]) + abs(right.worth[0]))
            too_low = right.worth[::-1].searchsorted(least - slack - left.worth)
            yield np.maximum(len(right.worth) - too_low - paired, 0)
