"""Exhaustive search from half-tables, against brute force and against the tree of sets."""

import pickle
from collections import Counter
from itertools import combinations
from math import prod

import numpy as np
import pytest
from brute_study import MEASURES, RULES, Twin, wide_study
from exact_money import random_money_study

import bayescout as bs
from bayescout.examples import basin
from bayescout.measures import Probe, ProgramScorer, members
from bayescout.measures.halves import Estimator, HalfScorer
from bayescout.search.heuristics import Heuristics
from bayescout.search.proofs.halves import Halves
from bayescout.search.screening import Screen
from bayescout.search.subsets import Subsets

SITES = {"targets": ["S*"], "candidates": ["S*"], "measure": "variance"}


@pytest.fixture
def eager(monkeypatch):
    """Every cut seems to pay, and rectangles are small. Gives the list of the cuts that were used."""
    for name in ("proofs.halves.LEAST_WORK", "proofs.halves.LEAST_UNIT", "blocks.CALL_WORK"):
        monkeypatch.setattr(f"bayescout.search.{name}", 0)
    monkeypatch.setattr("bayescout.search.proofs.halves.allowed_share", lambda rules: np.inf)
    monkeypatch.setattr(Estimator, "work", lambda self, effort, rows, outcomes: outcomes)
    cuts = []
    all_pairs = HalfScorer.all_pairs
    monkeypatch.setattr(HalfScorer, "all_pairs", lambda *given: cuts.append(given[1]) or all_pairs(*given))
    return cuts


def answers(found):
    return {answer.observe: answer.gain if answer.net is None else answer.net for answer in (found, *found.runners_up)}


def by_the_tree(monkeypatch, study, **options):
    with monkeypatch.context() as patch:
        patch.setattr(Halves, "suits", lambda search: False)
        return answers(study.select(method="exhaustive", **options))


def proof_in(path):
    with np.load(path) as archive:
        return str(archive["search"])


@pytest.mark.parametrize(("count", "fewest", "most"), [(0, 0, 0), (1, 1, 1), (5, 0, 5), (6, 1, 3), (7, 4, 4)])
def test_any_run_of_subsets(count, fewest, most):
    sizes = (2, 3, 1, 4, 2, 2, 3, 5, 2)
    subsets = Subsets(tuple(range(count)), fewest, most, required=(8,))
    expected = [(*chosen, 8) for size in range(fewest, most + 1) for chosen in combinations(range(count), size)]
    rows = subsets.take(range(subsets.total))
    assert Counter(map(members, rows)) == Counter(expected)
    for start in range(subsets.total):
        assert subsets.take(range(start, subsets.total)).tolist() == rows[start:].tolist()
    outcomes = [prod(sizes[variable] for variable in chosen) for chosen in expected]
    assert (subsets.outcomes(sizes), subsets.most_outcomes(sizes)) == (sum(outcomes), max(outcomes))


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("measure", [measure for measure in MEASURES if measure != "function"])
def test_the_best_sets_and_the_order_of_ties(monkeypatch, eager, measure, rules):
    monkeypatch.setattr(Heuristics, "greedy", lambda self: None)
    for top in (1, 7):
        network, keywords = wide_study(top + len(RULES) * MEASURES.index(measure) + RULES.index(rules), measure, rules)
        study = bs.Study(network, **keywords)
        found = answers(study.select(method="exhaustive", top=top))
        best = sorted(Twin(network, keywords).allowed_values().values(), reverse=True)[:top]
        assert list(found.values()) == pytest.approx(best, abs=1e-9)
        assert list(found) == list(by_the_tree(monkeypatch, study, top=top))
    assert eager


@pytest.mark.parametrize("lapses", [False, True])
def test_amounts_over_twenty_orders_of_magnitude(monkeypatch, eager, lapses):
    monkeypatch.setattr(Heuristics, "greedy", lambda self: None)
    for seed in range(40):
        network, keywords = random_money_study(seed, lapses=lapses)
        study = bs.Study(network, **keywords)
        assert list(answers(study.select(method="exhaustive", top=3))) == list(by_the_tree(monkeypatch, study, top=3))
    assert eager


def test_each_point_of_a_curve_has_its_own_plan(monkeypatch, eager):
    monkeypatch.setattr(Heuristics, "greedy", lambda self: None)
    study = bs.Study(basin(9, 1), **SITES, size=5)
    found = [point.observe for point in study.curve(method="exhaustive")]
    assert eager
    assert found[-5:] == [next(iter(by_the_tree(monkeypatch, study, size=size))) for size in range(1, 6)]


def test_each_set_is_met_once(eager):
    study = bs.Study(basin(9, 1), **SITES, require=["S2a"])
    found = study.select(5, method="exhaustive", top=1000)
    greedy = study.select(5, method="greedy")
    assert len(answers(found)) == 1 + found.scored - greedy.scored == 1 + 8 + 28 + 56 + 70
    assert len(set(eager)) > 2


def test_few_sets_reach_the_ordinary_scorer(monkeypatch):
    scored = []
    merits = ProgramScorer.merits
    monkeypatch.setattr(ProgramScorer, "merits", lambda *given: scored.append(len(given[1])) or merits(*given))
    found = bs.Study(basin(25, 1), **SITES).select(5, method="exhaustive")
    assert found.optimal and sum(scored) < found.scored / 20


@pytest.mark.parametrize(
    ("keywords", "proof"),
    [
        ({"size": 4}, "halves"),
        ({"size": 1}, "exhaustive"),
        ({"size": 3, "targets": ["K1"], "measure": lambda belief: 1 - belief @ belief}, "exhaustive"),
        ({"budget": 10, "costs": {"S*": 6, "S1*": 1, "S2*": 1, "S3*": 1}}, "exhaustive"),  # few sets are allowed
    ],
)
def test_it_runs_where_it_is_less_work(tmp_path, keywords, proof):
    bs.Study(basin(20, 1), **SITES | keywords).select(method="exhaustive", checkpoint=tmp_path / "saved.npz")
    assert proof_in(tmp_path / "saved.npz") == proof


@pytest.mark.parametrize("memory_limit", ["2GB", "300kB"])
def test_it_resumes_with_other_workers_and_less_memory(monkeypatch, tmp_path, memory_limit):
    monkeypatch.setattr("bayescout.runtime.run.REPORT_INTERVAL", -1)
    monkeypatch.setattr(Heuristics, "greedy", lambda self: None)
    network = basin(20, 2)
    study = bs.Study(network, **SITES, size=5)
    whole = study.select(method="exhaustive", top=3)

    def interrupt(progress):
        if progress.scored > whole.scored / 2:
            raise KeyboardInterrupt

    path = tmp_path / "saved.npz"
    first = study.select(method="exhaustive", top=3, workers=2, checkpoint=path, progress=interrupt)
    assert (first.stopped, first.optimal, proof_in(path)) == ("interrupted", False, "halves")
    study = bs.Study(network, **SITES, size=5, memory_limit=memory_limit)
    resumed = study.select(top=3, workers=1, checkpoint=path)
    assert resumed.optimal and first.scored < resumed.scored == whole.scored
    assert answers(resumed) == pytest.approx(answers(whole), abs=1e-12)


def test_its_tables_keep_within_a_small_memory_limit(monkeypatch):
    tables = []
    table = Probe.table
    monkeypatch.setattr(Probe, "table", lambda *given: tables.append(table(*given)) or tables[-1])
    found = bs.Study(basin(20, 2), **SITES, memory_limit="4MB").select(5, method="exhaustive")
    assert max(table.nbytes for table in tables) < 4e6 / 8
    assert found.observe == bs.Study(basin(20, 2), **SITES).select(5, method="bounds").observe


def test_its_tasks_can_be_sent_to_a_cluster(monkeypatch):
    study = bs.Study(basin(20, 2), **SITES)
    expected = answers(study.select(4, method="exhaustive", top=3))
    shortlist = Screen.shortlist
    monkeypatch.setattr(Screen, "shortlist", lambda *task: shortlist(*pickle.loads(pickle.dumps(task))))
    assert answers(study.select(4, method="exhaustive", top=3, workers=1)) == expected
