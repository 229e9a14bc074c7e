"""The bounds beside answers that no proof gave."""

import numpy as np
import pytest

import bayescout as bs
from bayescout.examples import basin
from bayescout.search import comparison, driver
from bayescout.search.proofs.clusters import ClusterProof

SITES = {"targets": ["S*"], "candidates": ["S*"], "measure": "variance"}


@pytest.fixture
def unhurried(monkeypatch):
    monkeypatch.setattr(driver, "BOUNDING_SECONDS", 600)


@pytest.mark.parametrize("method", ["greedy", "backward", "exchange"])
@pytest.mark.parametrize(("sites", "size"), [(12, 3), (14, 7)])
def test_a_heuristic_keeps_its_own_set_and_gets_the_bound_of_a_proof(unhurried, monkeypatch, method, sites, size):
    study = bs.Study(basin(sites, seed=3), **SITES)
    best = study.select(size)
    reports = []
    found = study.select(size, method=method, progress=reports.append)
    assert found.bound == pytest.approx(best.gain)
    assert found.optimal == (found.observe == best.observe)
    assert found.method == method and found.stopped is None
    assert all(report.best <= found.gain + 1e-12 for report in reports)
    monkeypatch.setattr(driver._Search, "_bound_answer", lambda *_: None)
    assert study.select(size, method=method).observe == found.observe


def test_greedy_is_not_called_optimal_where_a_better_set_was_found(unhurried):
    coins = [bs.Node(name, ["0", "1"], [0.5, 0.5]) for name in "AB"]
    odd = bs.Node("odd", ["0", "1"], np.eye(2)[[[0, 1], [1, 0]]], ["A", "B"])
    hint = bs.Node("hint", ["0", "1"], [[0.7, 0.3], [0.3, 0.7]], ["odd"])
    found = bs.Study(bs.Network([*coins, odd, hint]), targets=["odd"], candidates=["A", "B", "hint"]).select(
        2, method="greedy"
    )
    assert "hint" in found.observe and not found.optimal and found.bound == pytest.approx(1)


def test_a_proof_that_is_cut_short_still_gives_its_bound(unhurried, monkeypatch):
    bound = ClusterProof.bound
    study = bs.Study(basin(40, seed=1), **SITES)
    best = study.select(6)

    def until_near(search):
        if isinstance(search.proof, ClusterProof) and bound(search.proof) < 1.2 * best.gain:
            raise driver.OutOfTime("The time is up.")

    monkeypatch.setattr(driver.SearchState, "tick", until_near)
    found = study.select(6, method="greedy")
    assert best.gain < found.bound < 1.2 * best.gain and not found.optimal and found.stopped is None


def test_the_bounds_of_a_curve_never_fall(monkeypatch):
    """Even if only its last point had the time for a proof."""
    complete = ClusterProof.complete
    monkeypatch.setattr(
        ClusterProof, "complete", lambda proof: proof._search.objective.rules.size < 4 or complete(proof)
    )
    points = bs.Study(basin(20), **SITES).curve(4, method="bounds").points
    assert points[-1].optimal and not points[-2].optimal
    assert [point.bound for point in points[1:]] == pytest.approx([points[-1].gain] * (len(points) - 1))


def test_a_greedy_curve_keeps_the_better_sets_that_its_proofs_met(unhurried, monkeypatch):
    """In money, a better set of fewer members can be the best at a larger size too."""
    monkeypatch.setattr("bayescout.search.proofs.exhaustive.TINY_SEARCH", 0)
    monkeypatch.setattr("bayescout.search.proofs.halves.QUICK_WORK", 0)
    network = basin(24, seed=2)
    drill = {"drill": {"dry": -40, "oil": 60}, "pass": 0}
    decisions = {site: {"on": site, "payoffs": drill} for site in network.matching("S*")}
    misses = 0
    for cost in (14, 18, 22, 26):
        study = bs.Study(network, decisions=decisions, candidates=["S*"], costs={"S*": cost})
        for greedy, best in zip(study.curve(6, method="greedy").points, study.curve(6).points):
            assert greedy.bound == pytest.approx(best.net)
            misses += greedy.net < best.net - 1e-9
    assert misses


def test_many_required_members_are_too_dear_for_a_cluster_and_not_too_large(unhurried):
    network = basin(120, seed=1)
    study = bs.Study(network, **SITES, require=list(network.matching("S*"))[::2])
    found = study.select(62, method="greedy", time_limit=20)
    assert len(found.observe) == 62 and found.interval[0] <= found.bound <= found.prior


def test_the_runners_up_of_a_heuristic_are_not_passed_off_as_proved(unhurried):
    found = bs.Study(basin(12), **SITES).select(1, method="greedy", top=3)
    assert found.optimal and "Other good sets" in str(found)


def test_neighbourhoods_find_about_as_good_a_set_as_exact_steps(monkeypatch):
    monkeypatch.setattr(driver._Search, "_bound_answer", lambda *_: None)
    study = bs.Study(basin(60, seed=1), **SITES)
    exact = study.select(11, method="greedy")
    monkeypatch.setattr(comparison, "STEP_WORK", 1.0)
    monkeypatch.setattr(comparison, "FEWEST_WORLDS", 1)  # so a sample would be of no use
    assert study.select(11, method="greedy").gain > 0.99 * exact.gain
