"""Sets in falling order of worth, listed lazily."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayescout.bounds.clusters import Appraisal
from bayescout.model.arrays import Floats, Ints
from bayescout.search.checkpoint import Arrays


class Queue:
    """Rows of numbers, in falling order of their `values`."""

    def __init__(self, width: int) -> None:
        self.rows: Ints = np.zeros((0, width), np.int32)
        self.values: Floats = np.zeros(0)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def best(self) -> float:
        return float(self.values[0]) if len(self) else -math.inf

    def count_down_to(self, least: float) -> int:
        """How many have at least this value."""
        return len(self) - int(self.values[::-1].searchsorted(least))

    def add(self, rows: Ints, values: Floats) -> None:
        values = np.append(self.values, values)
        order = np.argsort(-values, kind="stable")
        self.rows = np.vstack([self.rows, rows], dtype=np.int32).take(order, axis=0)
        self.values = values[order]

    def take(self, count: int) -> tuple[Ints, Floats]:
        """Remove the first so many."""
        rows, self.rows = self.rows[:count], self.rows[count:]
        values, self.values = self.values[:count], self.values[count:]
        return rows, values

    def state(self, name: str) -> Arrays:
        return {f"{name}_rows": self.rows, f"{name}_values": self.values}

    def restore(self, saved: Arrays, name: str) -> None:
        self.rows = saved[f"{name}_rows"]
        self.values = saved[f"{name}_values"]


class SortedList:
    """Sets of `count` members. Each is first `unscored`, then waits with its exact worth, and at last is listed.

    Scored sets are numbered in turn. `order` and `worth` are those of the listed ones, and only ever grow at the end.
    """

    def __init__(self, count: int, views: int) -> None:
        self.count = count
        self.paired: dict[int, Ints] = {}  # by the left half's count: each left set's number of partners so far
        self.unscored = Queue(count)  # sets, by a bound on their worth
        self.scored = 0
        self.order: Ints = np.zeros(0, np.int32)
        self.worth: Floats = np.zeros(0)
        self._waiting = Queue(1)  # their numbers
        self._kept = 0  # of the scored sets; the arrays by number have room for more
        self.sets: Ints = np.zeros((0, count), np.int32)
        self.regrets: Floats = np.zeros((0, views))
        self.chances: Floats = np.zeros((0, views))

    def __len__(self) -> int:
        return len(self.worth)

    def add(self, sets: Ints, appraisal: Appraisal) -> None:
        """Let scored sets wait for their place."""
        numbers = np.arange(self._kept, self._kept + len(sets))
        self.sets = _extended(self.sets, self._kept, sets)
        self.regrets = _extended(self.regrets, self._kept, appraisal.regrets)
        self.chances = _extended(self.chances, self._kept, appraisal.chances)
        self._kept += len(sets)
        self._waiting.add(numbers[:, None], appraisal.worth)

    def release(self, bound: float) -> None:
        """List the waiting sets that no unscored one can beat, given a bound on those."""
        if len(self._waiting) and self._waiting.best >= bound:
            numbers, worth = self._waiting.take(self._waiting.count_down_to(bound))
            self.order = np.append(self.order, numbers)
            self.worth = np.append(self.worth, worth)

    def state(self, suffix: str) -> Arrays:
        """For a checkpoint, under names that hold this suffix."""
        if not (self.scored or self.paired):
            return {}
        return {
            f"scored{suffix}": self.scored,
            f"order{suffix}": self.order,
            f"worth{suffix}": self.worth,
            f"sets{suffix}": self.sets[: self._kept],
            f"regrets{suffix}": self.regrets[: self._kept],
            f"chances{suffix}": self.chances[: self._kept],
            **self.unscored.state(f"unscored{suffix}"),
            **self._waiting.state(f"waiting{suffix}"),
            **{f"paired_{split}{suffix}": partners for split, partners in self.paired.items()},
        }

    def restore(self, saved: Arrays, suffix: str) -> None:
        if f"scored{suffix}" not in saved:
            return
        self.scored = int(saved[f"scored{suffix}"])
        self.order = saved[f"order{suffix}"]
        self.worth = saved[f"worth{suffix}"]
        self.sets = saved[f"sets{suffix}"]
        self.regrets = saved[f"regrets{suffix}"]
        self.chances = saved[f"chances{suffix}"]
        self._kept = len(self.sets)
        self.unscored.restore(saved, f"unscored{suffix}")
        self._waiting.restore(saved, f"waiting{suffix}")
        for split in range(self.count + 1):
            if f"paired_{split}{suffix}" in saved:
                self.paired[split] = saved[f"paired_{split}{suffix}"]


def _extended(array: NDArray[Any], used: int, rows: NDArray[Any]) -> NDArray[Any]:
    """With these rows after the first so many. It doubles when it is full, so that no row is copied often."""
    if used + len(rows) > len(array):
        larger = np.empty_like(array, shape=(2 * used + len(rows), array.shape[1]))
        larger[:used] = array[:used]
        array = larger
    array[used : used + len(rows)] = rows
    return array
