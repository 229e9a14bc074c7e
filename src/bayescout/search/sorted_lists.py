"""Sets in falling order of worth, listed lazily."""

import math

import numpy as np

from bayescout.bounds.clusters import Accounts
from bayescout.model.arrays import Floats, Ints
from bayescout.search.checkpoint import Arrays


class Queue:
    """Sets, in falling order of their `values`."""

    def __init__(self, count: int) -> None:
        self.sets: Ints = np.zeros((0, count), np.int32)
        self.values: Floats = np.zeros(0)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def best(self) -> float:
        return float(self.values[0]) if len(self) else -math.inf

    def count_down_to(self, least: float) -> int:
        """How many have at least this value."""
        return len(self) - int(self.values[::-1].searchsorted(least))

    def add(self, sets: Ints, values: Floats) -> None:
        values = np.append(self.values, values)
        order = np.argsort(-values, kind="stable")
        self.sets = np.vstack([self.sets, sets], dtype=np.int32).take(order, axis=0)
        self.values = values[order]

    def take(self, count: int) -> tuple[Ints, Floats]:
        """Remove the first so many."""
        sets, self.sets = self.sets[:count], self.sets[count:]
        values, self.values = self.values[:count], self.values[count:]
        return sets, values

    def state(self, name: str) -> Arrays:
        return {f"{name}_sets": self.sets, f"{name}_values": self.values}

    def restore(self, saved: Arrays, name: str) -> None:
        self.sets = saved[f"{name}_sets"]
        self.values = saved[f"{name}_values"]


class SortedList:
    """Sets of `count` members. Each is first `unscored`, then waits with its worth, and at last is listed.

    `sets` and `worth` are those of the listed ones, in their final order.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self.paired: dict[int, Ints] = {}  # by the left half's count: each left set's number of partners so far
        self.unscored = Queue(count)  # by a bound on their worth
        self.scored = 0
        self._waiting = Queue(count)
        self.sets: Ints = np.zeros((0, count), np.int32)
        self.worth: Floats = np.zeros(0)
        self.accounts: Accounts | None = None  # of the first sets, as far as pairs have needed them

    def __len__(self) -> int:
        return len(self.worth)

    def add(self, sets: Ints, worth: Floats) -> None:
        """Let scored sets wait for their place. Those worth -inf get none."""
        allowed = worth > -math.inf
        self._waiting.add(sets[allowed], worth[allowed])
        self.scored += len(sets)

    def release(self, bound: float) -> None:
        """List the waiting sets that no unscored one can beat, given a bound on those."""
        if len(self._waiting) and self._waiting.best >= bound:
            sets, worth = self._waiting.take(self._waiting.count_down_to(bound))
            self.sets = np.vstack([self.sets, sets])
            self.worth = np.append(self.worth, worth)

    def state(self, suffix: str) -> Arrays:
        """For a checkpoint, under names that hold this suffix. The accounts can be found again."""
        if not (self.scored or self.paired):
            return {}
        return {
            f"scored{suffix}": self.scored,
            f"sets{suffix}": self.sets,
            f"worth{suffix}": self.worth,
            **self.unscored.state(f"unscored{suffix}"),
            **self._waiting.state(f"waiting{suffix}"),
            **{f"paired_{split}{suffix}": partners for split, partners in self.paired.items()},
        }

    def restore(self, saved: Arrays, suffix: str) -> None:
        if f"scored{suffix}" not in saved:
            return
        self.scored = int(saved[f"scored{suffix}"])
        self.sets = saved[f"sets{suffix}"]
        self.worth = saved[f"worth{suffix}"]
        self.unscored.restore(saved, f"unscored{suffix}")
        self._waiting.restore(saved, f"waiting{suffix}")
        for split in range(self.count + 1):
            if f"paired_{split}{suffix}" in saved:
                self.paired[split] = saved[f"paired_{split}{suffix}"]
