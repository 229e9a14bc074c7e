"""Score the sets that the clusters' lists ask for, on every worker."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from bayescout.bounds.clusters import Accounts, Cluster
from bayescout.measures import UNIT_WORK
from bayescout.measures.halves import CutScorer
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.lanes import WIDTH
from bayescout.search.state import SearchState

ACCOUNTS_SHARE = 0.25  # of the memory limit

Answer = TypeVar("Answer")


class Market(NamedTuple):
    """All that workers need to score any cluster's sets. It is sent to each of them once."""

    clusters: Mapping[int, Cluster]  # by number
    prices: Floats
    cut_scorer: CutScorer  # for the root


class ClusterAppraiser:
    """A set's worth includes the `profits` of its members. The root's sets go to the search's k-best list instead."""

    def __init__(self, search: SearchState, market: Market, profits: Floats) -> None:
        self._search = search
        self._market = market
        self._profits = profits
        self._root = market.clusters[1]
        self._bytes_left = ACCOUNTS_SHARE * self._root.measure.memory_limit

    @property
    def workers(self) -> int:
        return self._search.workers.count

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
        costs, allowed, complete = self._search.objective.rules.audit(whole_sets)
        worth = np.full(len(sets), -math.inf)
        if cluster is self._root:  # elsewhere, another cluster may supply what a member must come after
            self._offer(whole_sets[allowed & complete], costs[allowed & complete])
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

    def _offer(self, sets: Ints, costs: Floats) -> None:
        """Half-tables rule most sets out. The others are scored as any set is, so that ties fall the same way."""
        if not len(sets):
            return
        search = self._search
        cut_scorer = self._market.cut_scorer
        units = self._units(sets, cut_scorer.work(sets) / len(sets))
        merits = np.concatenate(list(search.workers.map(_rough_merits, self._market, units)))
        values = search.objective.value(merits, sets, costs)
        margins = cut_scorer.error(sets) + search.objective.tolerance(merits, sets, costs)
        cutoff = search.best.cutoff
        lowest = np.sort(values - 2 * margins)[-cutoff.k] if len(sets) >= cutoff.k else -math.inf
        could_enter = values + margins >= max(cutoff.least, lowest)
        if could_enter.any():
            search.offer_scored(
                search.objective.scorer.merits(sets[could_enter]), sets[could_enter], costs[could_enter]
            )
        search.scored += len(sets)

    def _units(self, sets: Ints, each: float) -> list[Ints]:
        """As many for each worker, unless they would be too short to pay for sending them."""
        workers = self._search.workers
        work = each * len(sets)
        longest, shortest = (2, 1 / 20) if workers.client is None else (8, 1 / 4)
        count = workers.count * math.ceil(work / workers.count / (longest * UNIT_WORK))
        count = max(min(count, int(work / (shortest * UNIT_WORK))), 1)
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


def _rough_merits(market: Market, sets: Ints) -> Floats:
    return market.cut_scorer.merits(sets)
