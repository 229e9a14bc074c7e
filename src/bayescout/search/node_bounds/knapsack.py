"""The most that later candidates can add to a node's children, if each adds a fixed amount."""

import numpy as np

from bayescout.model.arrays import Floats, Ints
from bayescout.rules import Rules
from bayescout.runtime.jit import kernel
from bayescout.runtime.rounding import CANCELLATION

STEPS = 128  # in which the budget that is left is counted


class Knapsack:
    """For each set i and candidate j from `first[i]` on: the ways to add up to `room` of `order[j + 1:]` to both."""

    def __init__(self, rules: Rules, order: Ints, sets: Ints, first: Ints, room: int) -> None:
        self._first = first
        self._room = room
        self._steps = None if rules.budget is None else _steps_taken(rules, order, sets)

    def most(self, amounts: Floats) -> Floats:
        """At [i, j]: no way adds more of `amounts[i]` than this. The size and the budget are taken one at a time."""
        amounts = np.ascontiguousarray(amounts)
        most = np.zeros(amounts.shape)
        if self._room:
            _sum_largest(self._first, amounts, np.empty(self._room), most)
        if self._steps is not None:
            _lower_to_budget(self._first, amounts, self._steps, np.empty(STEPS + 1), most)
        return most


def _steps_taken(rules: Rules, order: Ints, sets: Ints) -> Ints:
    """Each candidate's share of the budget that each set leaves: rounded down, so that whatever fits still does."""
    left = rules.limits.budget * (1 + CANCELLATION) - rules.audit(sets).costs
    prices = rules.least_prices(sets)[:, order]
    steps = np.where(prices > 0, STEPS + 1.0, 0.0)
    np.divide(STEPS * prices, left[:, None], out=steps, where=(prices > 0) & (prices <= left[:, None]))
    return steps.astype(np.int64, order="C")


@kernel
def _sum_largest(first: Ints, amounts: Floats, largest: Floats, most: Floats) -> None:
    """As j falls, `largest` holds the largest positive amounts after it, in falling order."""
    for parent in range(len(first)):
        total = 0.0
        for place in range(len(largest)):
            largest[place] = 0.0
        for child in range(amounts.shape[1] - 1, first[parent] - 1, -1):
            most[parent, child] = total
            amount = amounts[parent, child]
            if amount > largest[-1]:
                total += amount - largest[-1]
                for place in range(len(largest)):  # one step of an insertion sort
                    displaced = min(largest[place], amount)
                    largest[place] = max(largest[place], amount)
                    amount = displaced


@kernel
def _lower_to_budget(first: Ints, amounts: Floats, steps: Ints, best: Floats, most: Floats) -> None:
    """The knapsack's dynamic programme. As j falls, `best[s]` is the most that those after it add within s steps."""
    for parent in range(len(first)):
        for spent in range(STEPS + 1):
            best[spent] = 0.0
        for child in range(amounts.shape[1] - 1, first[parent] - 1, -1):
            price = steps[parent, child]
            amount = amounts[parent, child]
            most[parent, child] = min(most[parent, child], best[max(STEPS - price, 0)])
            if amount > 0:
                for spent in range(STEPS, price - 1, -1):
                    best[spent] = max(best[spent], best[spent - price] + amount)
