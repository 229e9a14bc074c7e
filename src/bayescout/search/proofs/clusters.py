"""A proof from nested clusters: lower the bound on the whole network's unlisted sets until it meets the cutoff."""

import math

import numpy as np

from bayescout.bounds.clusters import Cluster, find_prices, nested_clusters
from bayescout.measures import UNIT_WORK, in_units
from bayescout.model.arrays import Floats, Ints
from bayescout.search.checkpoint import Arrays
from bayescout.search.cluster_lists import ClusterLists
from bayescout.search.heuristics import Heuristics
from bayescout.search.migration import in_merits
from bayescout.search.proofs import Proof
from bayescout.search.state import SearchState

FIRST_GUESS = 10 * UNIT_WORK  # spent before the set behind the bound is first tried as an incumbent


class ClusterProof(Proof):
    """The budget enters by a Lagrange multiplier: any λ ≥ 0 gives value ≤ value + λ × (budget − cost)."""

    name = "clusters"
    method = "bounds"
    priority = 10

    @staticmethod
    def suits(search: SearchState) -> bool:
        """If the network comes apart."""
        return search.preprocessing.paths is not None

    def __init__(self, search: SearchState, saved: Arrays | None) -> None:
        objective = search.objective
        rules = objective.rules
        self._search = search
        self._required = np.array(rules.required, np.int32)
        if saved is None:
            root = nested_clusters(objective.scorer.measure, set(rules.optional), rules.required, search.preprocessing.paths)
            self._multiplier = _multiplier(search)
        else:
            root = search.preprocessing.clustered(dict(zip(saved["variables"].tolist(), saved["paths"].tolist())))
            self._multiplier = float(saved["toll"])

        self._profits = objective.profits - self._multiplier * rules.least_costs
        refund = self._multiplier * rules.limits.budget if self._multiplier else 0.0
        self._offset = float(self._profits[self._required].sum()) + refund  # from worth to value
        cheapest = np.sort(rules.least_costs[list(rules.optional)])[: rules.room]
        self._least_costs = rules.least_costs[self._required].sum() + np.append(0, cheapest.cumsum())  # by count

        earlier = None
        if isinstance(search.earlier_proof, ClusterProof) and rules.budget is None:  # so the prices are the same
            earlier = search.earlier_proof._root
        self._prices = find_prices(root, self._profits, rules.room, search.best.incumbent.value / rules.room)
        self._root: ClusterLists = ClusterLists(root, self._prices, self._profits, rules.room, earlier=earlier)
        self._clusters = {lists.number: lists.cluster for lists in self._root.walk()}
        if saved is not None:
            self._root.restore(in_merits(saved, root))

    def complete(self) -> None:
        root = self._root
        next_guess = FIRST_GUESS
        while True:
            bounds = self._bounds()
            count = int(bounds.argmax())
            if bounds[count] == -math.inf:
                return
            floor = min(self._search.best.cutoff.least - self._offset, root.unlisted_bound[count])
            moved = root.descend(count, floor, self._score)
            if not moved or root.spent > next_guess:
                next_guess = 2 * root.spent
                self._offer_guess(count)
            self._search.tick()
            if not moved:
                return

    def bound(self) -> float:
        return float(self._bounds().max())

    def state(self) -> Arrays:
        paths = self._root.cluster.paths
        return {
            "toll": self._multiplier,  # its name in stored files
            "variables": np.array(list(paths)),
            "paths": np.array(list(paths.values())),
            **self._root.state(),
        }

    def _bounds(self) -> Floats:
        """`bound`, for each count of optional members."""
        bounds = self._offset + self._root.unlisted_bound
        sizes = len(self._required) + np.arange(len(bounds))
        is_open = self._search.best.cutoff.admits(bounds, self._least_costs, sizes)
        return np.where(is_open, bounds, -math.inf)

    def _offer_guess(self, count: int) -> None:
        """The set behind the bound is often good, long before its turn to be scored."""
        chosen = self._root.best_guess(count)
        if chosen is None:
            return
        guess = [*self._required.tolist(), *chosen]
        if self._search.objective.rules.allows(guess) and len(guess) < 16:
            self._search.offer(guess)

    def _with_required(self, sets: Ints) -> Ints:
        required = np.broadcast_to(self._required, (len(sets), len(self._required)))
        return np.hstack([required, sets])

    def _score(self, lists: ClusterLists, sets: Ints) -> Floats:
        """The worth of each set to a cluster. It is -inf for those that need no place on the cluster's list."""
        is_root = lists is self._root
        whole_sets = self._with_required(sets)
        costs, allowed, complete = self._search.objective.rules.audit(whole_sets)
        if is_root:  # elsewhere, another cluster may supply what a member must come after
            allowed &= complete
        worth = np.full(len(sets), -math.inf)
        if not allowed.any():
            return worth
        merits = self._merits(lists, sets[allowed])
        if is_root:  # the k-best list keeps these
            self._search.offer_scored(merits, whole_sets[allowed], costs[allowed])
            self._search.scored += len(merits)
        else:
            worth[allowed] = self._profits[sets[allowed]].sum(axis=1) + merits
        return worth

    def _merits(self, lists: ClusterLists, sets: Ints) -> Floats:
        """In about two units for each worker, unless those would be too long, or too short to pay for sending them."""
        workers = self._search.workers
        if lists is self._root:
            return self._search.objective.scorer.merits(self._with_required(sets))
        return lists.cluster.worth(sets, self._prices)


def _multiplier(search: SearchState) -> float:
    """A good one is the shadow price of the budget at the incumbent."""
    if search.objective.rules.budget is None:
        return 0.0
    return Heuristics(search).shadow_price(search.best.incumbent.members)


def _merits_of_unit(clusters: dict[int, Cluster], unit: tuple[int, Ints]) -> Floats:
    number, sets = unit
    return clusters[number].merits(sets)
