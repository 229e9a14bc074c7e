"""The quantity that a search maximises."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescout.measures import Scorer
from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.rules import Rules
from bayescout.runtime.rounding import EPSILON, rounded
from bayescout.search.kbest import Cutoff, Entry


@dataclass(frozen=True, eq=False)
class Objective:
    """The gain; or, given each variable's expected `rewards`, the net value: gain + rewards − cost."""

    scorer: Scorer
    rules: Rules
    rewards: Floats | None = None

    @property
    def prior(self) -> float:
        return self.scorer.scale.total_prior

    @cached_property
    def profits(self) -> Floats:
        """By variable: their sum over a set is at least what its value has besides the gain."""
        if self.rewards is None:
            return np.zeros(len(self.rules.costs))
        return self.rewards - self.rules.least_costs

    @cached_property
    def most_gain(self) -> float:
        """The gain of perfect information."""
        return self.scorer.scale.ceiling - self.prior

    @cached_property
    def ceiling(self) -> float:
        """No allowed set is worth more, even with perfect information."""
        optional = np.maximum(self.profits[list(self.rules.optional)], 0)
        best = np.sort(optional)[::-1][: self.rules.room]
        required = self.profits[list(self.rules.required)]
        return self.most_gain + float(best.sum() + required.sum())

    def value(self, merits: Floats, sets: Ints, costs: Floats) -> Floats:
        """Of each set: a row of variables, padded with -1."""
        gains = merits - self.prior
        if self.rewards is None:
            return gains
        rewards = np.where(sets >= 0, self.rewards[sets], 0).sum(axis=1)
        return np.asarray(gains + (rewards - costs))

    def tolerance(self, merits: Floats, sets: Ints, costs: Floats) -> Floats:
        """How much of each set's value may be rounding error."""
        error = self.scorer.scale.rounding.error(merits - self.prior, self.scorer.outcomes(sets))
        if self.rewards is None:
            return np.asarray(error)
        held = sets >= 0
        rewards = np.where(held, np.abs(self.rewards[sets]), 0).sum(axis=1)
        finite_costs = np.where(costs < np.inf, costs, 0)
        return np.asarray(error + EPSILON * (16 * rewards + held.sum(axis=1) * finite_costs))

    def entries(self, merits: Floats, sets: Ints, costs: Floats) -> list[Entry]:
        """An entry for each set, whose merit is taken to be exact."""
        rows = np.sort(sets, axis=1).tolist()
        chosen = [tuple(variable for variable in row if variable >= 0) for row in rows]
        values = self.value(merits, sets, costs)
        tolerances = self.tolerance(merits, sets, costs)
        figures = zip(chosen, costs.tolist(), merits.tolist(), values.tolist(), tolerances.tolist())
        return [
            Entry(cost=rounded(cost), size=len(members), members=members, merit=merit, value=value, tolerance=tolerance)
            for members, cost, merit, value, tolerance in figures
        ]

    def contenders(self, cutoff: Cutoff, merits: Floats, error: float, sets: Ints, costs: Floats) -> Bools:
        """Which of these allowed sets could enter the k-best list, if their merits are right to within the `error`."""
        values = self.value(merits, sets, costs)
        slack = 2 * (error + self.tolerance(merits, sets, costs))
        least = cutoff.least
        if len(sets) > cutoff.k:  # the cutoff lags, but the best of these sets rule out the others
            least = max(least, np.partition(values - slack, -cutoff.k)[-cutoff.k])
        return np.asarray(values + slack >= least)

    def shortlist(self, cutoff: Cutoff, merits: Floats, sets: Ints, costs: Floats) -> list[Entry]:
        """The few of these allowed sets that could enter the k-best list: the k highest, and the k that win ties."""
        values = self.value(merits, sets, costs)
        keep = np.flatnonzero(values >= cutoff.least)
        if not len(keep):
            return []
        if len(keep) > cutoff.k:
            least = values[keep] - self.tolerance(merits[keep], sets[keep], costs[keep])
            highest = np.argpartition(least, -cutoff.k)[-cutoff.k :]
            tied = keep[values[keep] >= least[highest].min()]
            keep = keep[highest]
            if len(tied) > cutoff.k:
                winners = _tie_order(sets[tied], costs[tied])[: cutoff.k]
                keep = np.union1d(keep, tied[winners])
        return self.entries(merits[keep], sets[keep], costs[keep])


def _tie_order(sets: Ints, costs: Floats) -> Ints:
    """The order in which their entries would compare: the cheaper, then the smaller, then file order."""
    held = sets >= 0
    members = np.sort(np.where(held, sets, np.iinfo(np.int32).max), axis=1)
    distinct, which = np.unique(costs, return_inverse=True)
    rounded_costs = np.array([rounded(cost) for cost in distinct.tolist()])[which]
    return np.lexsort((*members.T[::-1], held.sum(axis=1), rounded_costs))
