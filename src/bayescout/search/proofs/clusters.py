"""A proof from nested clusters: lower the bound on the whole network's unlisted sets until it meets the cutoff."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bayescout.bounds.clusters import Cluster, Paths, falling_prices, nested_clusters
from bayescout.measures import UNIT_WORK, as_sets, enumerable
from bayescout.measures.halves import CutScorer
from bayescout.model.arrays import Floats
from bayescout.runtime.errors import OutOfTime
from bayescout.runtime.run import current_run
from bayescout.search.appraiser import ClusterAppraiser, Market
from bayescout.search.checkpoint import Arrays
from bayescout.search.cluster_lists import ClusterLists
from bayescout.search.heuristics import Heuristics
from bayescout.search.migration import unlisted_gains
from bayescout.search.proofs import Proof
from bayescout.search.state import SearchState

FIRST_GUESS = 10 * UNIT_WORK  # spent before the set behind the bound is first tried as an incumbent
PRICING_SHARE = 0.4  # of the time that is left


class _Lists(NamedTuple):
    paths: Paths
    market: Market
    root: ClusterLists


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
        required = list(rules.required)
        self._search = search
        self._multiplier = _multiplier(search) if saved is None else float(saved["toll"])
        self._profits = objective.profits - self._multiplier * rules.least_costs
        refund = self._multiplier * rules.limits.budget if self._multiplier else 0.0
        self._offset = float(self._profits[required].sum()) + refund  # from worth to value
        cheapest = np.sort(rules.least_costs[list(rules.optional)])[: rules.room]
        self._least_costs = rules.least_costs[required].sum() + np.append(0, cheapest.cumsum())  # by count

        self._known = np.full(rules.room + 1, math.inf)  # by count: a bound on the worth, from lists that are gone
        self._lists: _Lists | None = None
        self._saved_paths: Paths = {}
        if saved is not None:
            self._restore(saved)

    def complete(self) -> None:
        next_guess = FIRST_GUESS
        while (bounds := self._bounds()).max() > -math.inf:
            if self._lists is None:
                self._lists = self._new_lists()
                continue
            root = self._lists.root
            count = int(bounds.argmax())
            floor = min(self._search.best.cutoff.least - self._offset, root.unlisted_bound[count])
            moved = root.descend(count, floor)
            if not moved or root.spent > next_guess:
                next_guess = 2 * root.spent
                self._offer_guess(root.best_guess(count))
            self._search.tick()
            if not moved:
                return

    def bound(self) -> float:
        return float(self._bounds().max())

    def state(self) -> Arrays:
        state: Arrays = {"toll": self._multiplier, "known": self._known}  # the multiplier's name in stored files
        paths = self._lists.paths if self._lists else self._saved_paths
        state |= {"variables": np.array(list(paths), int), "paths": np.array(list(paths.values()), str)}
        if self._lists:
            state |= {"prices": self._lists.market.prices, **self._lists.root.state()}
        return state

    def _restore(self, saved: Arrays) -> None:
        self._saved_paths = paths = dict(zip(saved["variables"].tolist(), saved["paths"].tolist()))
        self._known = saved["known"] if "known" in saved else unlisted_gains(saved, self._search.objective)
        if "prices" in saved:
            self._lists = self._lists_of(paths, self._market(self._clusters(paths), saved["prices"]))
            self._lists.root.restore(saved)

    def _new_lists(self) -> _Lists:
        """In a curve, the prices of the point before serve again. So do its lists, if the profits are the same."""
        search = self._search
        earlier = search.earlier_proof._hand_over() if isinstance(search.earlier_proof, ClusterProof) else None
        if earlier:
            market = earlier.market._replace(objective=search.objective)
            has_same_profits = search.objective.rules.budget is None
            return self._lists_of(earlier.paths, market, earlier.root if has_same_profits else None)
        paths = search.preprocessing.paths or self._saved_paths
        clusters = self._clusters(paths)
        return self._lists_of(paths, self._market(clusters, self._prices(clusters)))

    def _hand_over(self) -> _Lists | None:
        """Give up the lists, and keep only their bound."""
        lists, self._lists = self._lists, None
        if lists:
            self._known = np.minimum(self._known, lists.root.unlisted_bound)
        return lists

    def _clusters(self, paths: Paths) -> dict[int, Cluster]:
        objective = self._search.objective
        rules = objective.rules
        root = nested_clusters(objective.scorer.measure, set(rules.optional), rules.required, paths)
        return {cluster.number: cluster for cluster in root.walk()}

    def _prices(self, clusters: dict[int, Cluster]) -> Floats:
        """The best that can be found in a share of the time. They are for the loosest rules of a curve."""
        search = self._search
        run = current_run()
        falling = falling_prices(clusters, self._profits, search.preprocessing.rules.room, search.workers)
        found = [next(falling)]
        with suppress(OutOfTime), run.part(PRICING_SHARE * run.seconds_left):
            found.extend(falling)
        return found[-1]

    def _market(self, clusters: dict[int, Cluster], prices: Floats) -> Market:
        objective = self._search.objective
        cut_scorer = CutScorer(objective.scorer, clusters[2].members)
        return Market(clusters=clusters, prices=prices, objective=objective, cut_scorer=cut_scorer)

    def _lists_of(self, paths: Paths, market: Market, earlier: ClusterLists | None = None) -> _Lists:
        appraiser = ClusterAppraiser(self._search, market, self._profits, earlier.bytes_of_accounts if earlier else 0)
        root = ClusterLists(market.clusters[1], appraiser, self._search.objective.rules.room, earlier)
        return _Lists(paths=paths, market=market, root=root)

    def _bounds(self) -> Floats:
        """`bound`, for each count of optional members."""
        worth = np.minimum(self._known, self._lists.root.unlisted_bound) if self._lists else self._known
        bounds = self._offset + worth
        sizes = len(self._search.objective.rules.required) + np.arange(len(bounds))
        is_open = self._search.best.cutoff.admits(bounds, self._least_costs, sizes)
        return np.where(is_open, bounds, -math.inf)

    def _offer_guess(self, chosen: list[int] | None) -> None:
        """The set behind the bound is often good, long before its turn to be scored."""
        if chosen is None:
            return
        objective = self._search.objective
        guess = [*objective.rules.required, *chosen]
        if objective.rules.allows(guess) and enumerable(objective.scorer, as_sets([guess]))[0]:
            self._search.offer(guess)


def _multiplier(search: SearchState) -> float:
    """A good one is the shadow price of the budget at the incumbent."""
    if search.objective.rules.budget is None:
        return 0.0
    return Heuristics(search).shadow_price(search.best.incumbent.members)
