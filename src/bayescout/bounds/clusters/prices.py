"""Prices that make the bound low. Any are sound, so these need only be good.

Each cluster gathers a pool of its best sets by a beam search. On those pools the bound is a convex function of the
prices, which descends by Adam's rule (Kingma and Ba, 2015). The limit on size enters by a multiplier, and each maximum
over sets is softened, so that sets near the top are pushed down too. New prices favour new sets, so this is repeated.
"""

import math
import os

import numpy as np

from bayescout.bounds.clusters.cluster import Cluster
from bayescout.measures import WORK_PER_SECOND
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.run import stop_if_due

E = lambda n, d: float(os.environ.get(n, d))
LEVELS = eval(os.environ.get("LV", "(12, 24, 48)"))  # the most candidates in a cluster of each partition whose bound is lowered
ROUNDS = int(E("RO", 2))
STEPS = int(E("ST", 100))  # in a round
BEAM = int(E("BE", 2))
POOL = int(E("PO", 12))  # sets of each size from each round
STRIDE = E("SR", 0.05)  # at first, as a share of what a port is worth to a cluster that observes nothing
SOFTNESS = E("SO", 0.05)  # as a share of what one observation gains
BEAM_WORK = E("BW", 0.1) * WORK_PER_SECOND  # for one cluster and size


class _Pool:
    """The best sets that a cluster has found so far."""

    def __init__(self, cluster: Cluster, profits: Floats, largest: int) -> None:
        self.cluster = cluster
        self._profits = profits
        self._largest = largest
        self.ledgers = cluster.ledgers(np.zeros((1, 0), np.int32))
        self.sizes = np.zeros(1)
        self.profits = np.zeros(1)

    def grow(self, prices: Floats) -> None:
        cluster = self.cluster
        beam: list[frozenset[int]] = [frozenset()]
        for size in range(1, self._largest + 1):
            if BEAM * len(cluster.candidates) * cluster.work(size) > BEAM_WORK:
                return
            larger = {chosen | {other} for chosen in beam for other in cluster.candidates if other not in chosen}
            sets = np.array(sorted(map(sorted, larger)), np.int32)
            ledgers = cluster.ledgers(sets)
            profits = self._profits[sets].sum(axis=1)
            best = np.argsort(-cluster.bookkeeper.settle(ledgers, prices).worth - profits, kind="stable")[:POOL]
            beam = list(map(frozenset, sets[best[:BEAM]].tolist()))
            self.ledgers = np.vstack([self.ledgers, ledgers[best]])
            self.sizes = np.append(self.sizes, np.full(len(best), size))
            self.profits = np.append(self.profits, profits[best])


def find_prices(root: Cluster, profits: Floats, room: int, unit: float) -> Floats:
    """For sets of up to `room` members, each of which brings its `profits`, and gains about one `unit`."""
    count = 1 + max((trade.buys.places[-1] for cluster in root.walk() for trade in cluster.trades), default=-1)
    prices = np.zeros(count)
    if not count or not unit > 0:
        return prices
    partitions = [[cluster for half in root.halves for cluster in _partition(half, most)] for most in LEVELS]
    clusters = {cluster.number: cluster for partition in partitions for cluster in partition}
    pools = {}
    for number, cluster in clusters.items():
        fair_share = room * len(cluster.candidates) / len(root.candidates)
        pools[number] = _Pool(cluster, profits, min(math.ceil(E("FS", 1.5) * fair_share + 2), room, len(cluster.candidates)))

    strides = np.zeros(count)
    for pool in pools.values():
        gain_of = dict(zip(pool.cluster.bookkeeper.views, pool.ledgers[0]))
        observed = pool.cluster.bookkeeper.views[0]
        for buys, sells in pool.cluster.trades:
            added = [gain_of[observed | view] - gain_of[observed] for view in buys.views]
            prices[buys.places] = np.maximum(prices[buys.places], added)
    for pool in pools.values():
        for buys, sells in pool.cluster.trades:
            strides[buys.places] = STRIDE * (prices[buys.places].max() + prices[sells.places].max()) / 2

    multipliers = np.full(len(partitions), 0.8 * unit)
    levels = [[pools[cluster.number] for cluster in partition] for partition in partitions]
    for _ in range(ROUNDS):
        for pool in pools.values():
            pool.grow(prices)
        point = np.append(prices, multipliers)
        adam = _Adam(np.append(strides, np.full(len(levels), STRIDE * unit)))
        for step in range(STEPS):
            stop_if_due()
            point = np.maximum(point - (1 - step / STEPS) * adam.step(_slopes(levels, point, room, SOFTNESS * unit)), 0)
        prices, multipliers = np.split(point, [count])
        if os.environ.get("V"):
            print([round(sum((p.cluster.bookkeeper.settle(p.ledgers, prices).worth + p.profits - m * p.sizes).max() for p in level) + m * room, 3) for level, m in zip(levels, multipliers)], multipliers / unit)
    return prices


def _partition(cluster: Cluster, most: int) -> list[Cluster]:
    """The largest clusters within this one that have at most so many candidates, or that have no halves."""
    if len(cluster.candidates) <= most or not cluster.halves:
        return [cluster]
    return [inner for half in cluster.halves for inner in _partition(half, most)]


def _slopes(levels: list[list[_Pool]], point: Floats, room: int, softness: float) -> Floats:
    """Of the sum of the levels' bounds. The `point` has the prices, and then each level's multiplier."""
    slopes = np.zeros(len(point))
    for at, pools in enumerate(levels, len(point) - len(levels)):
        slopes[at] = room
        for pool in pools:
            bookkeeper = pool.cluster.bookkeeper
            settlement = bookkeeper.settle(pool.ledgers, point)
            values = settlement.worth + pool.profits - point[at] * pool.sizes
            weights = np.exp((values - values.max()) / softness)
            weights /= weights.sum()
            slopes[bookkeeper.places] += weights @ settlement.slopes
            slopes[at] -= weights @ pool.sizes
    return slopes


class _Adam:
    def __init__(self, strides: Floats) -> None:
        self._strides = strides
        self._mean = np.zeros(len(strides))
        self._square = np.zeros(len(strides))

    def step(self, slopes: Floats) -> Floats:
        self._mean += 0.3 * (slopes - self._mean)
        self._square += 0.1 * (slopes**2 - self._square)
        return self._strides * self._mean / (np.sqrt(self._square) + E("EP", 0.01))
