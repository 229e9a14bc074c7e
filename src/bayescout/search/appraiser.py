"""Score the sets that the clusters' lists ask for, on every worker."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from bayescout.bounds.clusters import Accounts, Cluster
from bayescout.measures.halves import CutScorer
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.lanes import WIDTH
from bayescout.search.kbest import Cutoff, Entry
from bayescout.search.objective import Objective
from bayescout.search.state import SearchState

FILLING_SHARE = 0.02  # of the work so far
ACCOUNTS_SHARE = 0.25  # of the memory limit

Answer = TypeVar("Answer")


class Market(NamedTuple):
    """All that workers need to score any cluster's sets. It is sent to each of them once."""

    clusters: Mapping[int, Cluster]  # by number
    prices: Floats
    objective: Objective  # for the root, as is the next
    cut_scorer: CutScorer


class ClusterAppraiser:
    """A set's worth includes the `profits` of its members. The root's sets go to the search's k-best list instead."""

    def __init__(self, search: SearchState, market: Market, profits: Floats, bytes_held: int) -> None:
        self._search = search
        self._market = market
        self._profits = profits
        self._root = market.clusters[1]
        self._spent = 0.0  # work
        self._bytes_left = ACCOUNTS_SHARE * self._root.measure.memory_limit - bytes_held  # for accounts

    @property
    def workers(self) -> int:
        return self._search.workers.count

    @property
    def shareable_work(self) -> float:
        """It is a small share of the work so far, since some of it may turn out not to be needed."""
        return min(FILLING_SHARE * self._spent, 2 * self.workers * self._search.unit_limits[1])

    def ceilings(self, cluster: Cluster) -> Floats:
        return self._most_profits(cluster) + cluster.ceiling(self._market.prices)

    def ceilings_from_all(self, cluster: Cluster) -> Floats:
        """A set gains and passes on no more than a larger one, unless a decision lapses with that."""
        if cluster.measure.lapses:
            return self.ceilings(cluster)
        everything = np.array([cluster.candidates], np.int32)
        return self._most_profits(cluster) + cluster.worth(everything, self._market.prices)

    def _most_profits(self, cluster: Cluster) -> Floats:
        best = np.sort(self._profits[list(cluster.candidates)])[::-1]
        return np.append(0, best.cumsum())

    def work(self, cluster: Cluster, count: int) -> float:
        if cluster is self._root:
            return cluster.outcomes(count) * self._search.objective.scorer.work
        return cluster.work(count)

    def worth(self, cluster: Cluster, sets: Ints) -> Floats:
        whole_sets = self._root.seen(sets)
        _, allowed, complete = self._search.objective.rules.audit(whole_sets)
        worth = np.full(len(sets), -math.inf)
        if cluster is self._root:  # elsewhere, another cluster may supply what a member must come after
            self._offer(whole_sets[allowed & complete])
        elif allowed.any():
            parts = self._in_parallel(_worth, cluster, sets[allowed])
            worth[allowed] = np.concatenate(parts) + self._profits[sets[allowed]].sum(axis=1)
        return worth

    def accounts(self, cluster: Cluster, sets: Ints) -> Accounts | None:
        if not cluster.trades or self._bytes_left <= 0:
            return None
        accounts = Accounts.joined(self._in_parallel(_accounts, cluster, sets))
        self._bytes_left -= accounts.bytes
        return accounts._replace(worth=accounts.worth + self._profits[sets].sum(axis=1))

    def _in_parallel(
        self, work: Callable[[Market, tuple[int, Ints]], Answer], cluster: Cluster, sets: Ints
    ) -> list[Answer]:
        units = [(cluster.number, unit) for unit in self._units(sets, cluster.work(sets.shape[1]))]
        return list(self._search.workers.map(work, self._market, units))

    def _offer(self, sets: Ints) -> None:
        if not len(sets):
            return
        search = self._search
        cut_scorer = self._market.cut_scorer
        cutoff = search.best.cutoff
        units = ((unit, cutoff) for unit in self._units(sets, cut_scorer.work(sets) / len(sets)))
        for entries in search.workers.map(_shortlist, self._market, units):
            search.best.offer(entries)
        search.scored += len(sets)

    def _units(self, sets: Ints, each: float) -> list[Ints]:
        """As many for each worker, unless they would be too short to pay for sending them."""
        workers = self._search.workers
        work = each * len(sets)
        self._spent += work
        shortest, longest = self._search.unit_limits
        count = workers.count * math.ceil(work / workers.count / (2 * longest))
        count = max(min(count, int(work / shortest)), 1)
        size = math.ceil(len(sets) / count)
        if size > WIDTH:
            size = WIDTH * math.ceil(size / WIDTH)
        return [sets[first : first + size] for first in range(0, len(sets), size)]


def _worth(market: Market, unit: tuple[int, Ints]) -> Floats:
    number, sets = unit
    return market.clusters[number].worth(sets, market.prices)


def _accounts(market: Market, unit: tuple[int, Ints]) -> Accounts:
    number, sets = unit
    return market.clusters[number].accounts(sets, market.prices)


def _shortlist(market: Market, unit: tuple[Ints, Cutoff]) -> list[Entry]:
    """Half-tables rule most sets out. The others are scored as any set is, so that ties fall the same way."""
    sets, cutoff = unit
    objective = market.objective
    costs = objective.rules.audit(sets).costs
    rough = market.cut_scorer.merits(sets)
    kept = objective.contenders(cutoff, rough, market.cut_scorer.error(sets), sets, costs)
    if not kept.any():
        return []
    return objective.shortlist(cutoff, objective.scorer.merits(sets[kept]), sets[kept], costs[kept])
