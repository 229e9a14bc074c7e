"""Every bound that a policy can print, against the value of the best policy found by brute force."""

import numpy as np
import pytest
from brute import seeds
from brute_study import MEASURES, Twin, random_study
from hypothesis import given, settings

import bayescout as bs
from bayescout.policies import relaxation
from bayescout.policies.race import searches
from bayescout.study.calls.policies import game_for

WORK = 1e11


def with_lapses(network, keywords, seed):
    """Decisions that may have no safe action, and that end when some candidate is observed."""
    random = np.random.default_rng(seed)
    for decision in keywords["decisions"].values():
        decision.setdefault("unless_observed", str(random.choice(keywords["candidates"])))
        del decision["payoffs"]["pass"]
    return network, keywords


def game_of(study, discount=None):
    return game_for(study._question, study._question.limits.rules(None, None), discount)


@pytest.mark.parametrize("aim", [*MEASURES, "lapses"])
@settings(max_examples=20)
@given(seeds)
def test_no_policy_beats_any_bound(aim, seed):
    network, keywords = random_study(seed, "rewards" if aim == "lapses" else aim, count=6)
    if aim == "lapses":
        network, keywords = with_lapses(network, keywords, seed)
    study, twin = bs.Study(network, **keywords), Twin(network, keywords)
    for discount in (1.0, 0.8) if aim in ("decisions", "rewards") else (1.0,):
        game = game_of(study, discount)
        bounds = [relaxation.perfect_information(game)]
        if game.longest and bounds[0] > 0:
            bounds += [search.bound for search in searches(game, WORK)]
        printed = [study.policy(discount=discount, method=method).bound for method in ("greedy", "look-ahead")]
        assert min(bounds + printed) >= twin.game_value(discount) - 1e-9


def test_a_policy_can_end_a_decision_only_where_it_would_lose():
    yes = ["yes", "no"]
    site = bs.Node("Site", ["good", "bad"], [0.5, 0.5])
    signs = bs.Node("Survey", yes, [[0.9, 0.1], [0.1, 0.9]], ["Site"]), bs.Node("Well", yes, np.eye(2), ["Site"])
    lease = {"on": "Site", "payoffs": {"keep": [100, -100], "sell": [10, -60]}, "unless_observed": "Well"}
    study = bs.Study(bs.Network([site, *signs]), decisions={"lease": lease}, candidates=["Survey", "Well"])
    assert study.policy().net == pytest.approx(40) and study.policy(method="greedy").bound >= 40
