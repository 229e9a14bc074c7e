"""The bound for a few targets, and its parts, against brute force."""

from itertools import combinations

import numpy as np
import pytest
from brute import random_network
from brute_study import Twin, entropy, random_study

import bayescout as bs
from bayescout.bounds import independence, information, kinks
from bayescout.bounds.information import ChainRule
from bayescout.examples import basin
from bayescout.measures import as_sets

MEASURES = ("entropy", "variance", "error", "joint-entropy", "total-variance", "decisions")


def scorer_of(study):
    question = study._question
    return question.setting.scorer(question.offer.rules.candidates)


def clinic(tests=8):
    """B mostly follows A, and C is independent of both. Each test is a noisy reading of one or two of them."""
    random = np.random.default_rng(0)
    nodes = [
        bs.Node("A", ["0", "1"], [0.6, 0.4]),
        bs.Node("B", ["0", "1"], [[0.9, 0.1], [0.1, 0.9]], ["A"]),
        bs.Node("C", ["0", "1"], [0.7, 0.3]),
    ]
    for test in range(tests):
        parents = [["A"], ["B"], ["C"], ["A", "C"]][test % 4]
        chances = 0.15 + 0.7 * 0.8**test * np.indices((2,) * len(parents)).mean(axis=0) * random.uniform(0.7, 1)
        nodes.append(bs.Node(f"X{test}", ["0", "1"], np.stack([1 - chances, chances], axis=-1), parents))
    return bs.Network(nodes)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("measure", MEASURES)
def test_no_set_passes_any_line(monkeypatch, measure, seed):
    """With tolerances so wide that dependent targets share a group too."""
    monkeypatch.setattr(independence, "TOLERANCES", (np.inf, 0.3, 0.01))
    seed += 10 * MEASURES.index(measure)
    network, keywords = random_study(seed, measure, rules=False, network=random_network(seed, 7, zeros=0.15))
    twin = Twin(network, keywords)
    scorer = scorer_of(bs.Study(network, **keywords))
    chain = ChainRule(scorer, scorer.observable, required=(), room=3)
    names = [network.variables[candidate] for candidate in chain.order]
    for size in range(1, min(len(names), 4) + 1):
        for places in combinations(range(len(names)), size):
            gain = twin.value([names[place] for place in places])
            for depth, child in enumerate(places):
                starts, bits = chain.parts(as_sets([chain.order[list(places[:depth])]]), np.array([child]))
                later = bits[0, list(places[depth + 1 :])].sum()
                assert gain <= (starts[:, 0, child] + chain.lines.slopes * later).min() + 1e-11


def test_dependent_targets_are_kept_apart():
    scorer = scorer_of(bs.Study(clinic(), targets=["A", "B", "C"], candidates=["X*"]))
    fewest, *_, alone = independence.partitions(scorer.measure, scorer.observable)
    assert len(fewest) == 2 and not any({0, 1} <= set(group) for group in fewest)
    assert alone == [[0], [1], [2]]


@pytest.mark.parametrize("rate", [1e-4, 0.1, 1, 10, 1e6])
@pytest.mark.parametrize("advantage", [[-1, 1], [-9, 1], [-1, 0.5, 3], [-1e5, 1], [-1e300, 1], [0, 2]])
def test_no_news_beats_a_softened_kink(advantage, rate):
    random = np.random.default_rng(0)
    advantage = np.array(advantage, float)
    payoffs, used = kinks.softened(advantage, rate)
    assert used <= rate
    for _ in range(200):
        belief = random.dirichlet(np.full(len(advantage), 0.5))
        joint = belief[:, None] * random.dirichlet(np.full(2, random.choice([0.1, 1, 30])), len(advantage))
        bits = entropy(joint.sum(axis=0)) + entropy(belief) - entropy(joint.ravel())
        assert np.maximum(advantage @ joint, 0).sum() <= (payoffs @ belief).max() + used * bits + 1e-12


def test_a_softened_kink_is_exact_far_from_it_and_tight_at_it():
    payoffs, _ = kinks.softened(np.array([-1.0, 1.0]), np.log(2))  # 1 for each nat
    assert (payoffs @ [0.8, 0.2]).max() == 0
    assert (payoffs @ [0.2, 0.8]).max() == pytest.approx(0.6)
    assert (payoffs @ [0.5, 0.5]).max() == pytest.approx(np.log(np.cosh(0.5)), rel=1e-6)


@pytest.mark.parametrize("measure", ["entropy", "variance", "error"])
def test_dependent_targets_within_a_budget_are_proved_from_few_sets(measure):
    costs = {f"X{test}": 2 + test % 3 for test in range(14)}
    study = bs.Study(clinic(14), targets=["A", "B", "C"], candidates=["X*"], measure=measure, costs=costs, budget=18)
    found = study.select(method="bounds", workers=1)
    everything = study.select(method="exhaustive", workers=1)
    assert found.optimal and found.observe == everything.observe
    assert found.scored < everything.scored / 5


def test_many_targets_suit_the_bound_only_if_they_are_entangled():
    random = np.random.default_rng(0)
    diseases = [bs.Node(f"D{at}", ["0", "1"], [0.8, 0.2]) for at in range(11)]
    causes = [[f"D{at}" for at in random.permutation(11)[:4]] for _ in range(7)]
    signs = [bs.Node(f"X{at}", ["0", "1"], random.dirichlet([1, 1], (2,) * 4), own) for at, own in enumerate(causes)]
    study = bs.Study(bs.Network([*diseases, *signs]), targets=["D*"], candidates=["X*"], size=4)
    entangled = scorer_of(study)
    apart = scorer_of(bs.Study(basin(11), targets=["S*"], candidates=["S*"]))
    assert information.suits(entangled.measure, entangled.observable)
    assert not information.suits(apart.measure, apart.observable)
    assert study.select(method="bounds").observe == study.select(method="exhaustive").observe


@pytest.mark.parametrize("chance", np.linspace(0.1, 0.9, 9))
def test_a_decision_that_no_news_can_change(chance):
    """Its uncertainty is 0, or just above it by rounding."""
    cause = bs.Node("A", ["0", "1"], [chance, 1 - chance])
    tests = [bs.Node(f"X{at}", ["0", "1"], [[0.7, 0.3], [0.2, 0.8]], ["A"]) for at in range(3)]
    decision = {"on": "A", "payoffs": {"act": [0.7, 3.1], "pass": 0}}
    study = bs.Study(bs.Network([cause, *tests]), decisions={"d": decision}, candidates=["X*"])
    scorer = scorer_of(study)
    starts, _ = ChainRule(scorer, scorer.observable, required=(), room=2).parts(as_sets([()]), np.zeros(1, int))
    assert starts.min(axis=0) == pytest.approx(0, abs=1e-9)
