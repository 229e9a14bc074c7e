"""The files beside this one were written by release 0.1.0."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import bayescout as bs

HERE = Path(__file__).parent


def test_a_study_and_a_policy():
    assert bs.load_study(HERE / "study.toml").select().gain == pytest.approx(1.7194163823)
    assert bs.load_policy(HERE / "policy.json").next({"Reader1": "1", "Reader2": "2"}) == "Consensus"


@pytest.mark.parametrize(
    ("method", "model", "size", "gain"),
    [("exhaustive", "basin20", 7, 2.3575685392), ("bounds", "basin40", 5, 2.2674356578)],
)
def test_a_checkpoint_goes_on_from_where_it_was(tmp_path, method, model, size, gain):
    study = bs.Study(bs.example(model), targets=["S*"], candidates=["S*"], measure="variance")
    path = shutil.copy(HERE / f"{method}.npz", tmp_path)
    soon = study.select(size, checkpoint=path, gap=1e-3, time_limit=0.3)
    assert soon.scored >= np.load(HERE / f"{method}.npz")["scored"] and soon.bound >= gain - 1e-9
    best = study.select(size, checkpoint=path, time_limit=None)
    assert best.optimal and best.method == method and best.gain == pytest.approx(gain)


def test_a_proof_from_clusters_keeps_its_bound_before_any_list_is_rebuilt(tmp_path):
    study = bs.Study(bs.example("basin40"), targets=["S*"], candidates=["S*"], measure="variance")
    path = shutil.copy(HERE / "bounds.npz", tmp_path)
    for _ in range(2):  # from version 1, and then from the present one
        found = study.select(5, checkpoint=path, gap=0.9)  # so it stops at once
        assert found.gain == pytest.approx(2.2674356578) and found.bound == pytest.approx(2.5591835984)


def test_branch_and_bound_resumes_with_its_best_set_and_its_bound(tmp_path):
    study = bs.Study(bs.example("basin20"), targets=["K*"], candidates=["S*"], costs={"S*": 2, "S1*": 3}, budget=12)
    path = shutil.copy(HERE / "branching.npz", tmp_path)
    soon = study.select(checkpoint=path, gap=0.15, workers=1)
    assert soon.gain == pytest.approx(0.5671837921) and soon.gain <= soon.bound <= 0.6383400228
    best = study.select(checkpoint=path, time_limit=None)
    assert best.optimal and best.observe == soon.observe


def test_a_proof_that_a_large_number_blurred_is_begun_again(tmp_path):
    """Version 1 let every set tie here, and called observing nothing optimal."""
    coins = [bs.Node(name, ["0", "1"], [0.5, 0.5]) for name in "ABX"]
    odd = bs.Node("odd", ["0", "1"], np.eye(2)[[[0, 1], [1, 0]]], ["A", "B"])
    bet = {"bet": {"on": "odd", "payoffs": {"go": [1, -1], "no": 0}}}
    study = bs.Study(bs.Network([*coins, odd]), decisions=bet, candidates=["A", "B", "X"], costs={"X": 1e15})
    best = study.select(checkpoint=shutil.copy(HERE / "blurred.npz", tmp_path))
    assert best.optimal and best.observe == ("A", "B")
