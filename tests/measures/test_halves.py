"""Scoring from half-tables, against the full joint and against the ordinary scorer."""

from itertools import combinations, product

import numpy as np
import pytest
from brute_study import MEASURES, Twin, random_study

from bayescout.examples import basin
from bayescout.measures import ProgramScorer, as_sets, scorer_for
from bayescout.measures.halves import CutScorer, Cutter, Estimator, HalfScorer
from bayescout.measures.halves.forms import Folded, Shared, Sided
from bayescout.study.spec.question import Question

IN_KERNELS = [measure for measure in MEASURES if measure != "function"]


def subsets(variables, most):
    return [chosen for size in range(most + 1) for chosen in combinations(variables, size)]


@pytest.mark.parametrize("measure", IN_KERNELS)
def test_every_pair_across_any_cut(monkeypatch, measure):
    """The networks have zeros, findings and three-state variables, and the cuts are drawn at random."""
    monkeypatch.setattr("bayescout.measures.halves.forms.FEWEST_FOLDED", 2)
    forms = set()
    for seed in range(30):
        random = np.random.default_rng(seed)
        network, keywords = random_study(seed, measure, rules=False)
        keywords |= {"rewards": {}} if "rewards" in keywords else {}
        asked = Question(network, keywords).measure
        if not asked.terms:
            continue
        variables = len(network.variables)
        candidates = [network.index(name) for name in keywords["candidates"]]
        scorer = ProgramScorer(asked, candidates)
        estimator = Estimator(scorer)
        cut = Cutter(scorer).cut(np.flatnonzero(random.random(variables) < 0.5).tolist())
        forms.add(type(estimator.form(cut)))
        left = subsets([variable for variable in candidates if variable in cut.left], 2)
        right = subsets([variable for variable in candidates if variable not in cut.left], 2)
        sets = [(*first, *second) for first in left for second in right]
        halves = HalfScorer(estimator, [cut])

        table, error = halves.all_pairs(cut, as_sets(left), as_sets(right))
        merits = table.ravel()
        assert np.abs(merits - scorer.merits(as_sets(sets))).max() <= error < 1e-6
        twin = Twin(network, keywords)
        gains = [twin.value([network.variables[at] for at in chosen]) for chosen in sets]
        assert merits - scorer.scale.total_prior == pytest.approx(gains, abs=1e-9)
        some = random.integers(len(sets), size=20)
        again = halves.some_pairs(cut, as_sets(left), as_sets(right), *np.divmod(some, len(right)))
        assert again == pytest.approx(merits[some], abs=1e-9)
    assert forms >= {"variance": {Sided, Folded}, "entropy": {Sided, Shared}, "error": {Sided, Shared}}.get(
        measure, {Sided}
    )


def across_a_basin(**keywords):
    """A scorer, one side of a narrow cut, and every set of two sites from each side."""
    network = basin(24, 3)
    question = Question(network, {"targets": ["S*"], "candidates": ["S*"], "measure": "variance"} | keywords)
    sites = question.offer.rules.candidates
    scorer = scorer_for(question.measure, sites)
    even = [branch for branch in Cutter(scorer).branches() if 8 <= len(branch.among(sites)) <= 16]
    west = min(even, key=lambda branch: branch.states).among(range(len(network.variables)))
    pairs = [combinations([site for site in sites if (site in west) == side], 2) for side in (True, False)]
    return scorer, west, as_sets([(*first, *second) for first, second in product(*pairs)])


@pytest.mark.parametrize("memory_limit", ["2GB", "2MB"])
def test_a_batch_that_shares_its_halves_is_scored_from_them(monkeypatch, memory_limit):
    scorer, west, sets = across_a_basin(memory_limit=memory_limit)
    sets = np.random.default_rng(0).permuted(sets[::2], axis=1)
    expected = scorer.merits(sets)
    halves = CutScorer(scorer, west)
    assert halves.work(sets) < scorer.work * scorer.outcomes(sets).sum()
    monkeypatch.setattr(scorer, "merits", None)
    assert np.abs(halves.merits(sets) - expected).max() <= halves.error(sets) < 1e-8


@pytest.mark.parametrize(("measure", "step"), [("variance", 301), (lambda belief: 1 - belief @ belief, 500)])
def test_other_batches_go_to_the_ordinary_scorer(measure, step):
    scorer, west, sets = across_a_basin(measure=measure)
    sets = sets[::step]
    halves = CutScorer(scorer, west)
    assert halves.work(sets) == scorer.work * scorer.outcomes(sets).sum()
    assert halves.merits(sets).tolist() == scorer.merits(sets).tolist()
