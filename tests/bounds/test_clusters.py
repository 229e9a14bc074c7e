"""Clusters with priced boundaries, against brute force."""

from itertools import combinations

import numpy as np
import pytest
from brute import random_network
from brute_study import MEASURES, Twin, random_study

import bayescout as bs
from bayescout.bounds.clusters import Accounts, falling_prices, gains, joint_worth, nested_clusters
from bayescout.bounds.clusters.erasure import Lottery
from bayescout.bounds.clusters.views import Boundary, Offer
from bayescout.examples import basin
from bayescout.measures import Measure
from bayescout.runtime.workers import Workers
from bayescout.search.proofs.branch_and_bound import BranchAndBound

SIZE = 3


class Case:
    """A study's clusters, taken from the search that would prove it."""

    def __init__(self, monkeypatch, network, keywords):
        searches = []
        monkeypatch.setattr(BranchAndBound, "suits", lambda search: not searches.append(search))
        monkeypatch.setattr(BranchAndBound, "complete", lambda _: None)
        bs.Study(network, **keywords).select(method="bounds")
        self.root = None
        if searches and searches[0].preprocessing.paths:
            self.objective = searches[0].objective
            rules = self.objective.rules
            paths = searches[0].preprocessing.paths
            self.root = nested_clusters(self.objective.scorer.measure, set(rules.optional), rules.required, paths)

    def prices(self):
        clusters = {cluster.number: cluster for cluster in self.root.walk()}
        return list(falling_prices(clusters, self.objective.profits, self.objective.rules.room, Workers(1)))


def within(cluster, chosen):
    return np.array([[variable for variable in chosen if variable in cluster.candidates]], np.int32)


def lowest_bound(cluster, chosen, prices):
    """On the cluster's worth, from any partition of it; and from its halves' accounts."""
    bounds = []
    if cluster.number > 1:
        bounds.append(cluster.worth(within(cluster, chosen), prices)[0])
    if cluster.number > 1 and not cluster.halves:
        bounds.append(cluster.ceiling(prices))
        if not cluster.measure.lapses:
            bounds.append(cluster.worth(within(cluster, cluster.candidates), prices)[0])
    if cluster.halves:
        bounds.append(sum(lowest_bound(half, chosen, prices) for half in cluster.halves))
    if cluster.halves and cluster.halves[0].trades:
        left, right = (half.accounts(within(half, chosen), prices) for half in cluster.halves)
        first = np.zeros(1, int)
        bounds.append(joint_worth(left, first, right, first)[0])
    return min(bounds)


@pytest.mark.parametrize("measure", [measure for measure in MEASURES if measure != "total-variance"])
def test_no_bound_falls_below_a_gain(monkeypatch, measure):
    """With zeros, findings, required members and three states; at no prices, the best and random ones."""
    monkeypatch.setattr("bayescout.bounds.clusters.parts.SMALL", 1)
    monkeypatch.setattr("bayescout.bounds.clusters.prices.STEPS", 15)
    three_states = many_ports = 0
    for seed in range(8):
        network = random_network(seed, count=10)
        _, keywords = random_study(seed, measure, count=10, rules=False, network=network)
        offered = [name for name in network.variables if name not in keywords["evidence"]]
        required = offered[: seed % 3 // 2]
        keywords |= {"candidates": offered, "size": SIZE, "require": required}
        case = Case(monkeypatch, network, keywords)
        if not case.root:
            continue
        free, *_, best = [*case.prices()] * 2
        random = np.random.default_rng(seed)
        arbitrary = random.normal(size=len(free)) * best.max(initial=0)
        twin = Twin(network, keywords)
        for size in (0, 1, 1, 2, 2, 3, 3):
            names = [*required, *random.permutation(offered[len(required) :])[:size].tolist()]
            chosen = list(map(network.variables.index, names))
            gain = twin.value(names) - case.objective.profits[chosen].sum()
            for prices in (free, best, arbitrary):
                assert lowest_bound(case.root, chosen, prices) >= gain - 1e-9, (seed, names)
        trades = [cluster.trades for cluster in case.root.walk()]
        shown = {variable for each in trades for trade in each for variable in trade.buys.views[-1]}
        three_states += any(network.graph.sizes[variable] == 3 for variable in shown)
        many_ports += max(map(len, trades)) > 2
    assert measure == "joint-entropy" or (three_states > 3 and many_ports > 1)


@pytest.mark.parametrize("measure", ["variance", "entropy", "error", "lapsing"])
def test_all_views_at_once_gain_what_each_does_alone(monkeypatch, measure):
    """The second way serves under a small memory limit. A view of a prospect must not end its decision."""
    network = basin(24, seed=2)
    keywords = {"candidates": ["S*", "P*"], "require": ["S1a"], "size": SIZE}
    if measure == "lapsing":
        drill = {"drill": {"dry": -40, "oil": 60}, "pass": 0}
        names = network.matching("[PS]*")
        keywords["decisions"] = {name: {"on": name, "payoffs": drill, "unless_observed": name} for name in names}
    else:
        keywords |= {"targets": ["S*", "P*"], "measure": measure}
    quick = Case(monkeypatch, network, keywords).root
    quick = {cluster: cluster.bookkeeper for cluster in quick.walk() if cluster.number > 1}
    monkeypatch.setattr(gains, "_AllViewsAtOnce", gains._ViewByView)
    for cluster, bookkeeper in quick.items():
        del cluster.bookkeeper
        sets = cluster.seen(np.array(list(combinations(cluster.candidates, 2))[::3], np.int32))
        assert bookkeeper.ledgers(sets) == pytest.approx(cluster.bookkeeper.ledgers(sets), abs=1e-9)


@pytest.mark.parametrize("measure", ["variance", "entropy", "error"])
def test_prices_narrow_the_gap_on_a_basin(monkeypatch, measure):
    network = basin(24, seed=2)
    case = Case(monkeypatch, network, {"targets": ["S*"], "candidates": ["S*"], "measure": measure, "size": SIZE})
    free, *_, best = case.prices()
    sets = np.array(list(combinations(case.root.candidates, SIZE))[::37], np.int32)
    truth = case.objective.scorer.merits(sets) - case.objective.prior
    leaves = [cluster for cluster in case.root.walk() if not cluster.halves]

    def slack(prices):
        return [sum(leaf.worth(within(leaf, chosen), prices)[0] for leaf in leaves) for chosen in sets] - truth

    assert slack(best).min() >= -1e-12
    assert slack(best).mean() < slack(free).mean() / 2


def lottery(channels, sizes, is_smooth):
    """The chances of all the views of independent uniform variables, for each channel P(outcome | their states)."""
    coins = [bs.Node(f"V{at}", list("abc"[:size]), np.full(size, 1 / size)) for at, size in enumerate(sizes)]
    variables = range(len(sizes))
    boundary = Boundary(Measure(bs.Network(coins).graph, {}, ()), variables)
    views = tuple(frozenset(view) for count in range(len(sizes) + 1) for view in combinations(variables, count))
    offer = Offer(views=views, first_price=0, is_smooth=is_smooth)
    starts = np.cumsum([0, *map(len, channels)])
    return (
        views,
        boundary,
        Lottery(boundary, offer, [frozenset()]).chances(np.vstack(channels) / np.prod(sizes), starts),
    )


def test_the_lottery_of_a_symmetric_channel():
    """An erasure channel degrades to it at 1 − 2ε, and is less noisy at (1 − 2ε)²."""
    channel = np.array([[0.8, 0.2], [0.2, 0.8]])
    assert lottery([channel], [2], is_smooth=False)[2] == pytest.approx(np.array([[0.4, 0.6]]))
    assert lottery([channel], [2], is_smooth=True)[2] == pytest.approx(np.array([[0.64, 0.36]]))


def squared_mean(joint):
    return (np.arange(len(joint)) @ joint) ** 2 / joint.sum(axis=0)


def negative_entropy(joint):
    return (joint * np.log(joint / joint.sum(axis=0))).sum(axis=0)


def likeliest(joint):
    return joint.max(axis=0)


@pytest.mark.parametrize("count", [1, 5, 40])
@pytest.mark.parametrize("sizes", [(2,), (3,), (2, 2), (2, 3), (2, 2, 2)])
@pytest.mark.parametrize(("merit", "is_smooth"), [(squared_mean, True), (negative_entropy, True), (likeliest, False)])
def test_a_lottery_is_worth_no_less_than_its_channel_to_anyone(sizes, count, merit, is_smooth):
    """Whatever they believe of the boundary. The channels have unequal numbers of outcomes."""
    random = np.random.default_rng(count)
    states = np.prod(sizes)
    channels = [random.dirichlet(np.full(random.integers(2, 20), 3.0), states).T for _ in range(count)]
    views, boundary, chances = lottery(channels, sizes, is_smooth)
    assert chances.min() >= 0 and chances.sum(axis=1) == pytest.approx(1) and chances[:, 0].min() > 0
    for _ in range(30):
        joint = random.dirichlet(np.full(3 * states, 0.3)).reshape(3, states) + 1e-12  # of a target and the boundary
        under_views = [merit(joint @ np.eye(boundary.count(view))[boundary.cells(view)]).sum() for view in views]
        for channel, lot in zip(channels, chances):
            assert lot @ under_views >= merit(joint @ channel.T).sum() - 1e-12


@pytest.mark.parametrize("scale", [1e-44, 1e-20, 1.0, 1e45])
def test_single_precision_never_deducts_too_much(scale):
    random = np.random.default_rng(0)
    regrets = scale * random.random((2, 200, 3, 17)) ** 4
    chances = random.dirichlet(np.full(17, 0.1), (2, 200, 3))
    left, right = (Accounts.of(np.zeros(200), *side) for side in zip(regrets, chances))
    exact = (regrets[0] @ chances[1].mT + chances[0] @ regrets[1].mT).min(axis=(1, 2))
    deducted = -joint_worth(left, np.arange(200), right, np.arange(200))
    assert (deducted <= exact).all()
    assert not 1e-30 < scale < 1e30 or deducted == pytest.approx(exact, rel=1e-3, abs=0)
