"""Every bound that a policy can print, against the value of the best policy found by brute force."""

from contextlib import suppress

import numpy as np
import pytest
from brute import seeds
from brute_study import MEASURES, RULES, Twin, random_study, wide_study
from hypothesis import given, settings

import bayescout as bs
from bayescout.examples import basin
from bayescout.policies import appraise, approximation, race, relaxation
from bayescout.policies.guide import UNKNOWN, can_be_guided
from bayescout.policies.lookahead import LookAhead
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


def best_search(game, work=WORK):
    return min(searches(game, work), key=lambda search: search.bound)


def wells(count, **keywords):
    return bs.Study(basin(count), rewards={"S*": {"dry": -45, "oil": 60}}, **keywords)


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


@pytest.mark.parametrize("aim", [*MEASURES, "lapses"])
@settings(max_examples=15)
@given(seeds)
def test_without_limits_or_a_discount_the_search_ends_at_the_best_value(aim, seed):
    network, keywords = random_study(seed, "rewards" if aim == "lapses" else aim, count=6)
    if aim == "lapses":
        network, keywords = with_lapses(network, keywords, seed)
    keywords = {key: value for key, value in keywords.items() if key not in ("budget", "require")} | {"size": 6}
    game = game_of(bs.Study(network, **keywords))
    best = Twin(network, keywords).game_value(1.0)
    if relaxation.perfect_information(game) > 0:
        search = best_search(game)
        assert search.is_solved and search.bound == pytest.approx(best, abs=1e-8)
        if can_be_guided(game):
            guide = search.guide()
            assert appraise(game, LookAhead(game, guide=guide), 1000, 0).merit(game) == pytest.approx(best, abs=1e-8)


@pytest.mark.parametrize("rules", RULES)
@settings(max_examples=4)
@given(seeds)
def test_no_policy_beats_the_search_where_a_game_falls_into_many_parts(rules, seed):
    network, keywords = wide_study(seed, "rewards", rules)
    keywords["rewards"] = {
        name: dict(zip(network.states(name), (5 + at, -6))) for at, name in enumerate(keywords["candidates"])
    }
    for decision in keywords["decisions"].values():
        if decision["on"] in keywords["rewards"]:
            decision["unless_observed"] = decision["on"]
    keywords["size"] = 3 if rules in ("size", "all") else 10
    study = bs.Study(network, **keywords)
    for discount in (1.0, 0.7):
        best = study.policy(discount=discount, method="exact").net
        assert best_search(game_of(study, discount), 1e10).bound >= best - 1e-9
        assert study.policy(discount=discount, method="look-ahead", time_limit=1).net <= best + 1e-9


def test_rules_that_link_many_candidates_are_loosened():
    sites = list(basin(10).matching("S*"))
    groups = {"rig": {"members": sites, "setup": 20}, "pair": {"members": sites[:2], "at_most": 1}}
    study = wells(10, groups=groups, after={later: [sites[0]] for later in sites[2:]})
    game = game_of(study)
    loose = relaxation.loosened(game)
    assert len(loose.results) == relaxation.MOST_TIED - 1 and not loose.rules.groups
    assert loose.rules.cost_of(game.column) == pytest.approx(20)
    search = best_search(game)
    assert search.bound >= study.policy().net and not can_be_guided(game)


@pytest.mark.parametrize(
    ("keywords", "slack"), [({"discount": 0.95}, 0.01), ({"size": 4}, 0.5), ({"costs": {"S*": 3}, "budget": 15}, 0.5)]
)
def test_the_search_ends_far_below_perfect_information(keywords, slack):
    study = wells(13, **keywords)
    best = study.policy().net
    game = game_of(study)
    assert best <= best_search(game).bound < best * (1 + slack)
    assert relaxation.perfect_information(game) > 2.5 * best


def test_a_joint_entropy_that_is_too_wide_for_a_table_is_bounded():
    study = bs.Study(basin(13), targets=["S*"], candidates=["S*"], measure="joint-entropy", size=4)
    best = study.policy().gain
    assert best <= best_search(game_of(study), 1e10).bound < 1.1 * best


@pytest.mark.parametrize(("work", "memory_limit"), [(3e8, "1 GB"), (WORK, "1 MB")])
def test_a_search_that_runs_short_still_bounds_and_guides(work, memory_limit):
    best = wells(14, discount=0.95).policy().net
    game = game_of(wells(14, discount=0.95, memory_limit=memory_limit))
    search = best_search(game, work)
    assert not search.is_solved and best < search.bound < 1.3 * best
    guide = search.guide()
    found = appraise(game, LookAhead(game, guesses=True, guide=guide), 2**14, 0)
    assert guide(game.start())[0] >= 0 and UNKNOWN in guide(found.ends.cases)
    assert 0.9 * best < found.merit(game) <= best


def test_taking_a_guide_does_not_disturb_the_search():
    game = game_of(wells(14, discount=0.95))
    alone = [search.bound for search in searches(game, 3e8)]
    assert [search.guide() and search.bound for search in searches(game, 3e8)] == alone


@pytest.fixture
def works(monkeypatch):
    """That of each search of the planner, after each of its rounds."""
    done = []

    def watched(*arguments):
        for search in searches(*arguments):
            done.append(search.work)
            yield search

    monkeypatch.setattr(approximation, "searches", watched)
    monkeypatch.setattr(approximation, "USUAL_SECONDS", 1)
    return done


@pytest.mark.parametrize(("setting", "lax"), [("ENOUGH_GAP", 0.5), ("LEAST_CLOSING", 0.9)])
def test_the_search_ends_when_the_gap_is_small_or_is_not_closing(monkeypatch, works, setting, lax):
    study = wells(22, discount=0.99)
    steady = study.policy(method="look-ahead", time_limit=None)
    steady_work = max(works)
    works.clear()
    monkeypatch.setattr(approximation, setting, lax)
    early = study.policy(method="look-ahead", time_limit=None)
    assert max(works) < steady_work / 4 and early.bound > steady.bound


def test_a_search_that_does_no_better_than_perfect_information_gives_up(monkeypatch):
    game = game_of(wells(20, discount=0.99))
    *_, steady = searches(game, 1e9)
    monkeypatch.setattr("bayescout.policies.expansion.NO_BETTER", 0)
    *_, futile = searches(game, 1e9)
    assert futile.work < 2 * race.PROBATION_SHARE * 1e9 < steady.work


def test_a_consultation_searches_only_for_a_guide_and_briefly(works):
    wells(25, size=12).consult(time_limit=None).skip()
    assert not works
    wells(25).consult(time_limit=None).skip()
    assert 0 < max(works) < 0.05 * approximation.WORK_PER_SECOND


def test_a_search_that_is_interrupted_leaves_the_rule_that_it_had_found(monkeypatch):
    def interrupted(*arguments):
        for search in searches(*arguments):
            yield search
            if search.work > 3e9:
                raise KeyboardInterrupt

    study = wells(25, discount=0.99)
    monkeypatch.setattr(approximation, "searches", interrupted)
    found = study.policy()
    assert (found.method, found.stopped) == ("look-ahead", "interrupted") and found.over_greedy > 0


def test_a_guided_policy_advises_the_same_when_it_is_saved_and_loaded(tmp_path, works):
    found = wells(11, discount=0.95).policy(method="look-ahead", time_limit=None)
    found.save(tmp_path / "policy.json")
    loaded = bs.load_policy(tmp_path / "policy.json")
    for results in np.random.default_rng(0).choice(["dry", "oil"], (20, 11), p=[0.3, 0.7]):
        findings = {}
        with suppress(bs.ImpossibleEvidence):
            while site := found.next(findings):
                assert loaded.next(findings) == site
                findings[site] = str(results[len(findings)])
            assert loaded.next(findings) is None


def test_with_no_room_for_a_search_the_bound_is_that_from_perfect_information(monkeypatch):
    monkeypatch.setattr("bayescout.policies.items.MOST_CELLS", 10)
    study = wells(8)
    found = study.policy(method="look-ahead")
    assert found.method == "look-ahead" and found.bound == relaxation.perfect_information(game_of(study))


def test_the_guide_closes_the_gap_that_looking_ahead_leaves():
    study = wells(12, discount=0.99)
    game = game_of(study)
    found = study.policy(method="look-ahead", time_limit=20)
    assert found.gap < 0.002 and not found.optimal
    assert appraise(game, LookAhead(game, depth=2, guesses=True), 2**14, 0).merit(game) < 0.998 * found.net


def test_a_policy_can_end_a_decision_only_where_it_would_lose():
    yes = ["yes", "no"]
    site = bs.Node("Site", ["good", "bad"], [0.5, 0.5])
    signs = bs.Node("Survey", yes, [[0.9, 0.1], [0.1, 0.9]], ["Site"]), bs.Node("Well", yes, np.eye(2), ["Site"])
    lease = {"on": "Site", "payoffs": {"keep": [100, -100], "sell": [10, -60]}, "unless_observed": "Well"}
    study = bs.Study(bs.Network([site, *signs]), decisions={"lease": lease}, candidates=["Survey", "Well"])
    assert study.policy().net == pytest.approx(40) and study.policy(method="greedy").bound >= 40
