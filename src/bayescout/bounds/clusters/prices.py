"""Prices that make the bound low. Any are sound, so these need only be good.

Each cluster gathers a pool of its best sets by a beam search. On those pools the bound is a convex function of the
prices, which descends by Adam's rule (Kingma and Ba, 2015). The limit on size enters by a multiplier, and each maximum
over sets is softened, so that sets near the top are pushed down too. New prices favour new sets, so this is repeated.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bayescout.bounds.clusters.cluster import Cluster
from bayescout.measures import WORK_PER_SECOND
from bayescout.model.arrays import Floats
from bayescout.runtime.run import stop_if_due
from bayescout.runtime.workers import Workers

LEVELS = (12, 24, 48)  # the bounds of three partitions are lowered: the most candidates in a cluster of each
BEAM_SECONDS = (0.005, 0.05)  # for each round: the most work on one cluster's sets of one size
DEAREST_SINGLE = 0.01 * WORK_PER_SECOND
BEAM = 2  # sets
POOLED = 12  # sets of each size, from each round
STEPS = 60  # in a round
STRIDE = 0.08  # at first, as a share of what a port is worth to a cluster that observes nothing
SOFTNESS = 0.07  # as a share of the most that one observation gains


class _Pool(NamedTuple):
    """Some of one cluster's sets."""

    ledgers: Floats
    sizes: Floats
    profits: Floats

    @staticmethod
    def joined(pools: Sequence["_Pool"]) -> "_Pool":
        return _Pool(*map(np.concatenate, zip(*pools)))


class _Beam(NamedTuple):
    """What one cluster is to search for."""

    number: int
    prices: Floats
    profits: Floats
    largest: int
    most_work: float


def falling_prices(clusters: Mapping[int, Cluster], profits: Floats, room: int, workers: Workers) -> Iterator[Floats]:
    """Better and better prices, for sets of up to `room` members that each bring their `profits`. The first are 0."""
    root = clusters[1]
    count = 1 + max((trade.buys.places[-1] for cluster in root.walk() for trade in cluster.trades), default=-1)
    yield np.zeros(count)
    if not count or not room:
        return
    levels = [[inner for half in root.halves for inner in _partition(half, most)] for most in LEVELS]
    pools = {cluster: _empty_pool(cluster) for level in levels for cluster in level}
    if not pools:
        return
    prices, strides = _first_prices(pools, count)
    yield prices

    multipliers = None
    for seconds in BEAM_SECONDS:
        beams = [
            _Beam(cluster.number, prices, profits, _largest(cluster, root, room), seconds * WORK_PER_SECOND)
            for cluster in pools
        ]
        for cluster, found in zip(list(pools), workers.map(_search, clusters, beams)):
            pools[cluster] = _Pool.joined([pools[cluster], found])
        unit = max(_best_single(cluster, pool, prices) for cluster, pool in pools.items())
        if not unit > 0:
            continue
        if multipliers is None:
            multipliers = np.full(len(levels), unit / 2)
        point = np.append(prices, multipliers)
        adam = _Adam(np.append(strides, np.full(len(levels), STRIDE * unit / 2)))
        for step in range(STEPS):
            stop_if_due()
            slopes = _slopes(levels, pools, point, room, SOFTNESS * unit)
            point = np.maximum(point - (1 - step / STEPS) * adam.step(slopes), 0)
        prices, multipliers = np.split(point, [count])
        yield prices


def _partition(cluster: Cluster, most: int) -> list[Cluster]:
    """The largest clusters within this one that have at most so many candidates, or that have no halves.

    Those are left out that many required members make too dear.
    """
    is_small = len(cluster.candidates) <= most or not cluster.halves
    if is_small and cluster.work(1) <= DEAREST_SINGLE:
        return [cluster]
    return [inner for half in cluster.halves for inner in _partition(half, most)]


def _largest(cluster: Cluster, root: Cluster, room: int) -> int:
    """The size of the largest sets that a cluster is likely to be asked for: well above its fair share."""
    fair_share = room * len(cluster.candidates) / len(root.candidates)
    return min(math.ceil(1.5 * fair_share + 2), room, len(cluster.candidates))


def _empty_pool(cluster: Cluster) -> _Pool:
    stop_if_due()
    nothing = cluster.seen(np.zeros((1, 0), np.int32))
    return _Pool(ledgers=cluster.bookkeeper.ledgers(nothing), sizes=np.zeros(1), profits=np.zeros(1))


def _first_prices(pools: Mapping[Cluster, _Pool], count: int) -> tuple[Floats, Floats]:
    """What each view adds for a cluster that observes nothing; and a stride for each price."""
    prices = np.zeros(count)
    for cluster, pool in pools.items():
        views = cluster.bookkeeper.views
        gain_under = dict(zip(views, pool.ledgers[0]))
        for buys, _ in cluster.trades:
            added = [gain_under[views[0] | view] - gain_under[views[0]] for view in buys.views]
            prices[buys.places] = np.maximum(prices[buys.places], added)
    strides = np.zeros(count)
    for buys, sells in {trade for cluster in pools for trade in cluster.trades}:
        strides[buys.places] = STRIDE * (prices[buys.places].max() + prices[sells.places].max()) / 2
    return prices, strides


def _search(clusters: Mapping[int, Cluster], beam: _Beam) -> _Pool:
    """The best sets of each size that the beam meets. Single observations are always tried."""
    cluster = clusters[beam.number]
    bookkeeper = cluster.bookkeeper
    found = [_empty_pool(cluster)]
    bases: Collection[frozenset[int]] = [frozenset()]
    for size in range(1, beam.largest + 1):
        if size > 1 and BEAM * len(cluster.candidates) * cluster.work(size) > beam.most_work:
            break
        larger = {base | {other} for base in bases for other in cluster.candidates if other not in base}
        sets = np.array(sorted(map(sorted, larger)), np.int32)
        ledgers = bookkeeper.ledgers(cluster.seen(sets))
        profits = beam.profits[sets].sum(axis=1)
        best = np.argsort(-bookkeeper.settle(ledgers, beam.prices).worth - profits, kind="stable")[:POOLED]
        bases = list(map(frozenset, sets[best[:BEAM]].tolist()))
        found.append(_Pool(ledgers=ledgers[best], sizes=np.full(len(best), float(size)), profits=profits[best]))
    return _Pool.joined(found)


def _best_single(cluster: Cluster, pool: _Pool, prices: Floats) -> float:
    """The most that one observation adds to the cluster's worth."""
    worth = cluster.bookkeeper.settle(pool.ledgers, prices).worth
    return float(worth[pool.sizes <= 1].max() - worth[0])


def _slopes(
    levels: Sequence[Sequence[Cluster]], pools: Mapping[Cluster, _Pool], point: Floats, room: int, softness: float
) -> Floats:
    """Of the sum of the levels' bounds. The `point` has the prices, and then each level's multiplier."""
    slopes = np.zeros(len(point))
    settlements = {cluster: cluster.bookkeeper.settle(pool.ledgers, point) for cluster, pool in pools.items()}
    for multiplier, level in enumerate(levels, len(point) - len(levels)):
        slopes[multiplier] = room
        for cluster in level:
            pool = pools[cluster]
            values = settlements[cluster].worth + pool.profits - point[multiplier] * pool.sizes
            weights = np.exp((values - values.max()) / softness)
            weights /= weights.sum()
            slopes[cluster.bookkeeper.places] += weights @ settlements[cluster].slopes
            slopes[multiplier] -= weights @ pool.sizes
    return slopes


class _Adam:
    """Each coordinate moves by about its stride, in the direction of its recent slopes."""

    def __init__(self, strides: Floats) -> None:
        self._strides = strides
        self._mean = np.zeros(len(strides))
        self._square = np.zeros(len(strides))

    def step(self, slopes: Floats) -> Floats:
        self._mean += 0.3 * (slopes - self._mean)
        self._square += 0.1 * (slopes**2 - self._square)
        return np.asarray(self._strides * self._mean / (np.sqrt(self._square) + 0.01))
