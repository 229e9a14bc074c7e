"""Every proof in the folder, against brute force; and which of them runs."""

import numpy as np
import pytest
from brute_study import MEASURES, RULES, Twin, wide_study

import bayescout as bs
from bayescout.examples import basin
from bayescout.search.cluster_lists import max_plus_convolution
from bayescout.search.discovery import implementations
from bayescout.search.heuristics import Heuristics
from bayescout.search.proofs import Proof
from bayescout.search.proofs.branch_and_bound import BranchAndBound

TOP = 6


def proof_in(path):
    with np.load(path) as archive:
        return str(archive["search"])


def value(result):
    return result.gain if result.net is None else result.net


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("measure", MEASURES)
def test_every_proof_against_brute_force(monkeypatch, tmp_path, measure, rules):
    """With no heuristic to find the best sets for it."""
    monkeypatch.setattr(Heuristics, "greedy", lambda self: None)
    monkeypatch.setattr(Heuristics, "exchange", lambda self, start: None)
    monkeypatch.setattr("bayescout.runtime.run.REPORT_INTERVAL", -1)
    monkeypatch.setattr(BranchAndBound, "suits", lambda search: True)  # it holds without a strong bound too
    monkeypatch.setattr("bayescout.bounds.clusters.parts.SMALL", 4)
    seed = 3 + len(RULES) * MEASURES.index(measure) + RULES.index(rules)
    network, keywords = wide_study(seed, measure, rules)
    study = bs.Study(network, **keywords)
    values = Twin(network, keywords).allowed_values()
    best = sorted(values.values(), reverse=True)[:TOP]
    reached = set()
    for kind in implementations(Proof):
        path = tmp_path / f"{kind.name}.npz"
        reports = []
        with monkeypatch.context() as patch:
            patch.setattr(kind, "priority", np.inf)
            found = study.select(method=kind.method, top=TOP, checkpoint=path, progress=reports.append)
        reached.add(proof_in(path))
        answers = [found, *found.runners_up]
        assert [value(answer) for answer in answers] == pytest.approx(best, abs=1e-7), kind.name
        assert [values[frozenset(answer.observe)] for answer in answers] == pytest.approx(best, abs=1e-7), kind.name
        assert min(report.bound for report in reports) >= best[0] - 1e-7, kind.name
        assert found.optimal == (measure != "function" or kind.method == "exhaustive"), kind.name
    assert reached >= {"exhaustive", "branching", "clusters"}


@pytest.mark.parametrize(
    ("count", "method", "keywords", "proof"),
    [
        (8, "auto", {}, "exhaustive"),
        (30, "auto", {"size": 4}, "halves"),
        (30, "auto", {"size": 7}, "clusters"),
        (30, "auto", {"targets": ["K1"], "measure": "entropy", "size": 7}, "branching"),
        (20, "exhaustive", {}, "exhaustive"),
        (12, "auto", {"targets": ["K1"], "measure": lambda belief: 1 - belief @ belief}, "exhaustive"),
        (20, "bounds", {"candidates": ["S1a", "S2a", "S3a"]}, "branching"),  # no strong bound, and no clusters
    ],
)
def test_which_proof_runs(tmp_path, count, method, keywords, proof):
    usual = {"targets": ["S*"], "candidates": ["S*"], "measure": "variance", "size": 2}
    found = bs.Study(basin(count), **usual | keywords).select(method=method, gap=0.3, checkpoint=tmp_path / "saved.npz")
    assert proof_in(tmp_path / "saved.npz") == proof
    assert found.method == ("exhaustive" if proof in ("exhaustive", "halves") else "bounds")


@pytest.mark.parametrize(("left", "right", "counts"), [(1, 1, 1), (3, 5, 7), (5, 2, 4)])
def test_the_max_plus_convolution(left, right, counts):
    random = np.random.default_rng(counts)
    first = random.normal(size=left)
    second = random.normal(size=right)
    sums = np.add.outer(first, second)
    out = np.empty(counts)
    max_plus_convolution(first, second, out)
    assert out.tolist() == [sums[np.indices(sums.shape).sum(axis=0) == count].max() for count in range(counts)]
