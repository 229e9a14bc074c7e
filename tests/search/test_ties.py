"""Values tie only when rounding in the figures compared can explain their difference."""

import math
from itertools import pairwise

import pytest
from brute import seeds
from exact_money import ExactTwin, random_money_study
from hypothesis import given, settings

import bayescout as bs

YES = ["yes", "no"]
BET = {"on": "A", "payoffs": {"go": [1, -1], "no": 0}}


def bet(**changes):
    tests = [bs.Node(name, YES, [[p, 1 - p], [1 - p, p]], ["A"]) for name, p in (("T", 0.9), ("U", 0.8))]
    network = bs.Network([bs.Node("A", YES, [0.5, 0.5]), bs.Node("X", YES, [0.3, 0.7]), *tests])
    keywords = {"decisions": {"bet": BET}, "costs": {"T": 0.01, "U": 0.005}, "candidates": ["T", "U"]}
    return bs.Study(network, **keywords | changes)


@pytest.mark.parametrize("lapses", [False, True])
@settings(max_examples=60)
@given(seeds)
def test_sets_over_twenty_orders_of_magnitude(monkeypatch, lapses, seed):
    monkeypatch.setattr("bayescout.bounds.clusters.parts.SMALL", 1)
    network, keywords = random_money_study(seed, lapses=lapses)
    study, twin = bs.Study(network, **keywords), ExactTwin(network, keywords)
    parts = {chosen: twin.set_parts(chosen) for chosen in twin.sets()}
    best = max(parts, key=lambda chosen: sum(parts[chosen]))

    def rounding(*sets):
        return 1e-12 * float(sum(abs(part) for chosen in sets for part in parts[chosen]))

    for method in ("exhaustive", "bounds", "greedy", "exchange"):
        found = study.select(method=method)
        assert abs(found.net - sum(parts[found.observe])) <= rounding(found.observe)
        assert found.bound >= sum(parts[best]) - rounding(best, found.observe)
        assert found.optimal or method in ("greedy", "exchange")
    nets = [(sum(parts[entry.observe]), entry.observe) for entry in study.rank()]
    assert all(first[0] >= second[0] - rounding(first[1], second[1]) for first, second in pairwise(nets))


@pytest.mark.parametrize("lapses", [False, True])
@settings(max_examples=60)
@given(seeds)
def test_policies_over_twenty_orders_of_magnitude(lapses, seed):
    network, keywords = random_money_study(seed, lapses=lapses)
    study, twin = bs.Study(network, **keywords), ExactTwin(network, keywords)
    policy, at_once = study.policy(), twin.stopping(frozenset())
    best, followed = twin.best() - at_once, twin.best(rule=policy.tree.next) - at_once
    lapsing = (
        twin.payoff(frozenset(), decision) * policy.usage.get(decision.get("unless_observed"), 0)
        for decision in keywords["decisions"].values()
    )
    rounding = 1e-12 * (abs(best) + policy.cost + abs(policy.rewards) + sum(lapsing))
    assert policy.optimal and abs(policy.net - followed) <= rounding and best - followed <= rounding
    for method in ("greedy", "look-ahead"):
        assert study.policy(method=method).bound >= best - rounding


@pytest.mark.parametrize(
    "changes",
    [
        {"costs": {"T": 0.01, "U": 0.005, "X": 1e18}, "candidates": ["T", "U", "X"]},
        {"costs": {"T": 0.01, "U": 0.005, "X": math.inf}, "candidates": ["T", "U", "X"]},
        {"groups": {"never": {"members": ["X"], "setup": math.inf}}, "candidates": ["T", "U", "X"]},
        {"rewards": {"X": [7e18, -3e18]}, "costs": {"T": 0.01, "U": 0.005, "X": 1}, "candidates": ["T", "U", "X"]},
        {"decisions": {"bet": {"on": "A", "payoffs": BET["payoffs"] | {"never": -1e18}}}},
        {"decisions": {"bet": {"on": "A", "payoffs": BET["payoffs"] | {"never": [9, -math.inf]}}}},
        {"decisions": {"bet": {"on": "A", "payoffs": {"go": [1e15 + 1, 1e15 - 1], "no": 1e15}}}},
        {"decisions": {"bet": BET, "other": {"on": "X", "payoffs": {"go": [7e18, -3e18], "no": 0}}}},
        {"decisions": {"bet": BET, "other": {"on": "X", "payoffs": {"go": [7e18, 3e18], "no": 0}}}},
        {
            "decisions": {"bet": BET, "lease": {"on": "X", "payoffs": {"keep": 1e18}, "unless_observed": "X"}},
            "candidates": ["T", "U", "X"],
        },
    ],
)
def test_one_large_number_hides_no_difference(changes):
    study = bet(**changes)
    for found in (study.select(method="exhaustive"), study.select(method="bounds"), study.rank()[0]):
        assert (found.observe, found.net) == (("T",), pytest.approx(0.39))
    assert (study.policy().next(), study.policy().net) == ("T", pytest.approx(0.39))


def test_a_large_variance_that_nothing_reduces_hides_no_difference():
    values = {"A": [0, 1], "X": [1e20, 3e20]}
    study = bet(decisions=None, targets=["A", "X"], measure="variance", values=values, size=1)
    for found in (study.select(method="exhaustive"), study.select(method="bounds"), study.rank()[0]):
        assert (found.observe, found.gain) == (("T",), pytest.approx(0.16))
    assert (study.policy().next(), study.policy().gain) == ("T", pytest.approx(0.16))


@pytest.mark.parametrize("measure", ["variance", "total-variance", lambda belief: 1 - belief @ belief])
def test_nothing_is_observed_about_a_target_that_is_certain(measure):
    values = None if callable(measure) else {"lung": [0.7, 0.3]}
    asked = {"targets": ["lung"], "candidates": ["smoke", "xray", "dysp"], "evidence": {"either": "no"}, "size": 2}
    study = bs.Study(bs.example("asia"), measure=measure, values=values, **asked)
    assert study.select().observe == () and study.policy().next() is None
    assert study.evaluate(study.candidates).distribution == {0: 1}


def test_a_difference_of_a_trillionth_is_seen_and_a_true_tie_goes_to_the_cheaper():
    assert bet(costs={"T": 0.4 - 1e-12, "U": 1}).select().observe == ("T",)
    assert bet(costs={"T": 0.4, "U": 1}).select().observe == ()
    assert bet(costs={"T": 0.4, "U": 1}).policy().next() is None


def test_a_policy_under_a_measure_takes_the_cheaper_of_two_equal_ways():
    copies = [bs.Node(name, YES, [[1, 0], [0, 1]], ["A"]) for name in ("Dear", "Cheap")]
    network = bs.Network([bs.Node("A", YES, [0.3, 0.7]), *copies])
    policy = bs.Study(network, targets=["A"], candidates=["Dear", "Cheap"], costs={"Dear": 2, "Cheap": 1}).policy(2)
    assert policy.usage == {"Dear": 0, "Cheap": 1}


def test_what_is_infinite_is_never_done():
    study = bet(costs={"T": math.inf})
    assert study.candidates == ("U",) and study.evaluate("T").net == -math.inf and "-inf" in repr(study.evaluate("T"))
    with pytest.raises(bs.BayescoutError, match="'T' is required, but is excluded, costs inf"):
        study.replace(require=["T"]).select()
    with pytest.raises(bs.BayescoutError, match="Every action of the decision 'bet' pays -inf"):
        bet(decisions={"bet": {"on": "A", "payoffs": {"go": [1, -math.inf], "no": [-math.inf, 0]}}}).select()
