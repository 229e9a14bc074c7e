"""The best pairs from the sorted lists of a cluster's two halves."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.jit import kernel
from bayescout.search.sorted_lists import SortedList

ROUNDING = 1e-15  # of a sum of two worths


class Places(NamedTuple):
    listed: SortedList
    places: Ints


class Taken(NamedTuple):
    """Pairs from one left list and one right list."""

    left: Places
    right: Places
    paired: Ints  # for each left set, its number of partners with these

    @property
    def sets(self) -> Ints:
        return np.hstack([listed.sets.take(places, axis=0) for listed, places in (self.left, self.right)])


class _Split(NamedTuple):
    left: SortedList
    right: SortedList
    paired: Ints  # for each left set: how many right sets, from the best on, it has been taken with


class Pairs:
    """The pairs of a listed left set and a listed right set that are yet to be taken. `best` is their highest sum."""

    def __init__(self, halves: list[tuple[SortedList, SortedList]], paired: Mapping[int, Ints]) -> None:
        self._splits: list[_Split] = []
        self.best = -math.inf
        for left, right in halves:
            if len(left) and len(right):
                earlier = paired.get(left.count, ())
                partners = np.zeros(len(left), np.int64)
                partners[: len(earlier)] = earlier
                self._splits.append(_Split(left=left, right=right, paired=partners))
                self.best = max(self.best, _best_sum(left.worth, right.worth, partners))

    def count_down_to(self, least: float) -> int:
        """How many have at least this sum."""
        if self.best < least:
            return 0
        return sum(int(fresh.sum()) for fresh in self._fresh_partners(least))

    def take(self, wanted: int, least: float) -> Iterator[Taken]:
        """About so many of the best, down to `least`."""
        room = 2 * wanted
        for split, fresh in zip(self._splits, self._fresh_partners(self._threshold(wanted, least))):
            fresh = np.diff(np.minimum(fresh.cumsum(), room), prepend=0)  # of very many ties, only some
            left_places = np.repeat(np.arange(len(fresh)), fresh)
            starts = fresh.cumsum() - fresh
            right_places = np.arange(len(left_places)) + (split.paired - starts)[left_places]
            room -= len(left_places)
            if len(left_places):
                yield Taken(
                    left=Places(split.left, left_places),
                    right=Places(split.right, right_places),
                    paired=split.paired + fresh,
                )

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
            fresh = np.zeros(len(left), np.int64)
            _count_partners(left.worth, right.worth, paired, least - slack, fresh)
            yield fresh


@kernel
def _best_sum(left: Floats, right: Floats, paired: Ints) -> float:
    best = -math.inf
    for place in range(len(left)):
        if paired[place] < len(right):
            best = max(best, left[place] + right[paired[place]])
    return best


@kernel
def _count_partners(left: Floats, right: Floats, paired: Ints, least: float, out: Ints) -> None:
    """Both lists fall, so each left set has no more partners than the one before."""
    partners = len(right)
    for place in range(len(left)):
        while partners and right[partners - 1] < least - left[place]:
            partners -= 1
        out[place] = max(partners - paired[place], 0)
