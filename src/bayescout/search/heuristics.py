"""Good sets without a proof: forward and backward greedy, and exchange (thesis, chapter 7.1)."""

from collections.abc import Sequence

import numpy as np

from bayescout.measures import as_sets
from bayescout.model.arrays import Floats, Ints
from bayescout.model.structure import reached
from bayescout.search.comparison import Chosen, Comparison
from bayescout.search.kbest import Entry
from bayescout.search.state import SearchState

FIRST_MILESTONE = 16  # members: from about here on, greedy's steps are judged by estimates, which prove nothing


class Heuristics:
    """Local searches. Unless `offers` is false, they put forward the allowed sets that they meet on the way.

    A move adds a variable with all that it must come after, or drops one with all that must come after it.
    """

    def __init__(self, search: SearchState, offers: bool = True) -> None:
        self._search = search
        self._offers = offers
        self._compare = Comparison(search, offers).compare
        self._rules = search.objective.rules
        self._required = frozenset(self._rules.required)
        self._followers: dict[int, list[int]] = {}
        for variable, needs in self._rules.after.items():
            for need in needs:
                self._followers.setdefault(need, []).append(variable)

    def greedy(self) -> Entry:
        """Add what helps most. Under a budget, also try adding what helps most for its cost."""
        entries = [self._settle(self._forward(per_cost=False))]
        if self._rules.budget is not None:
            entries.append(self._settle(self._forward(per_cost=True)))
        return max(entries, key=lambda entry: entry.value)

    def backward(self) -> Entry:
        """From all candidates, drop what is missed least: until the limits are met, then while nothing is lost."""
        chosen = frozenset(self._rules.candidates)
        while chosen != self._required:
            moves = self._dropping(chosen)
            sets = _as_sets([chosen, *moves])
            values, tolerances = self._compare(sets)
            excess = self._rules.excess(sets)
            if excess[0] > 0:
                losses = values[0] - values[1:] + 1e-300
                reliefs = excess[0] - excess[1:] + 1e-12
                best = int(np.argmin(losses / reliefs))
            else:
                best = int(values[1:].argmax())
                if values[1 + best] < values[0] - tolerances[0]:
                    break
            chosen = moves[best]
        return self._settle(chosen)

    def exchange(self, start: Sequence[int]) -> Entry:
        """Add, drop or replace one observation at a time, until a whole round of its members brings nothing."""
        chosen = frozenset(start)
        seen = {chosen}  # sampled values could lead in a circle
        turn = 0
        fruitless_turns = 0
        while fruitless_turns <= len(chosen - self._required):
            bases = [chosen, *self._dropping(chosen)]
            base = bases[turn % len(bases)]
            moves, sets, _ = self._within_limits([chosen, base, *self._adding(base)])
            values, tolerances = self._compare(sets, base, only_the_best=True)
            best = int(values.argmax())
            turn += 1
            fruitless_turns += 1
            if values[best] - tolerances[best] > values[0] and moves[best] not in seen:
                chosen = moves[best]
                seen.add(chosen)
                self._favour(chosen)
                fruitless_turns = 0
        return self._settle(chosen)

    def shadow_price(self, start: Sequence[int]) -> float:
        """The most that one more unit of budget would bring to this set."""
        chosen = frozenset(start)
        sets = _as_sets([chosen, *self._adding(chosen)])
        values = self._compare(sets).values
        costs = np.where(sets >= 0, self._rules.least_costs[sets], 0).sum(axis=1)
        dearer = costs > costs[0]
        rates = (values[dearer] - values[0]) / (costs[dearer] - costs[0])
        return float(rates.max(initial=0.0))

    def _forward(self, per_cost: bool) -> Chosen:
        """The set after the last step that helped.

        A stop may leave too little time to assess the latest set, so one is assessed whenever the size has doubled.
        """
        objective = self._search.objective
        chosen = self._required
        best = chosen
        milestone = FIRST_MILESTONE
        while len(chosen) < self._rules.limits.size:
            moves, sets, costs = self._within_limits([chosen, *self._adding(chosen)])
            if len(moves) == 1:
                break
            values, tolerances = self._compare(sets, chosen, only_the_best=not per_cost)
            prices = np.ones(len(moves) - 1)
            if per_cost:
                nearly_free = 1e-9 * (costs.max() or 1)
                prices = np.maximum(costs[1:] - costs[0], nearly_free)
            rates = (values[1:] - values[0]) / prices
            ties_with_best = rates >= (rates - tolerances[1:] / prices).max()
            step = 1 + int(ties_with_best.argmax())
            chosen = moves[step]
            if values[step] - tolerances[step] > values[0]:
                best = chosen
                self._favour(best)
                if len(best) >= milestone:
                    self._search.offer_promising()
                    milestone = 2 * len(best)
            elif objective.rewards is not None or values[0] >= objective.ceiling - tolerances[0]:
                break  # otherwise an observation that tells nothing alone is free, and may open the way
        return best

    def _favour(self, chosen: Chosen) -> None:
        if self._offers:
            self._search.promising = chosen

    def _settle(self, chosen: Chosen) -> Entry:
        """The final set, at the value that can be proved for it."""
        self._favour(chosen)
        self._search.offer_promising()
        return self._search.entry(chosen)

    def _adding(self, chosen: Chosen) -> list[Chosen]:
        others = [variable for variable in self._rules.optional if variable not in chosen]
        if not self._rules.after:
            return [chosen | {variable} for variable in others]
        return [chosen | self._rules.with_needs([variable]) for variable in others]

    def _dropping(self, chosen: Chosen) -> list[Chosen]:
        return [chosen - reached([variable], self._followers) for variable in sorted(chosen - self._required)]

    def _within_limits(self, moves: list[Chosen]) -> tuple[list[Chosen], Ints, Floats]:
        """Those that are, also as an array; and their costs."""
        sets = _as_sets(moves)
        costs, within, _ = self._rules.audit(sets)
        kept = [move for move, fits in zip(moves, within.tolist()) if fits]
        return kept, sets[within], costs[within]


def _as_sets(moves: list[Chosen]) -> Ints:
    return as_sets([sorted(move) for move in moves])
