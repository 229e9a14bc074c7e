"""Under a memory limit that no whole program fits, the answers are the same."""

import pickle
import tracemalloc

import numpy as np
import pytest
from brute import seeds
from brute_study import random_study
from hypothesis import given, settings

import bayescout as bs
from bayescout import engine
from bayescout.bounds.information import ChainRule
from bayescout.measures import Probe, ProgramScorer, as_sets, cutset, extender_for
from bayescout.runtime.errors import Cancelled
from bayescout.study.spec.question import Question

LIMIT = 400_000  # bytes


def close(expected):
    return pytest.approx(expected, abs=1e-10)


def tangle(count=11, seed=0):
    """Each pair of causes has a sign, so all the causes share a clique."""
    random = np.random.default_rng(seed)
    causes = [bs.Node(f"C{at}", ["no", "yes"], random.dirichlet([3, 3])) for at in range(count)]
    signs = [
        bs.Node(f"S{one}_{other}", ["no", "yes"], random.dirichlet([1, 1], (2, 2)), [f"C{one}", f"C{other}"])
        for one in range(count)
        for other in range(one)
    ]
    return bs.Network(causes + signs)


def keywords_for(network, **changes):
    """With a finding on every sign that is not a candidate, which keeps the causes tangled."""
    candidates = ["C2", "S1_0", "S5_3", "S7_1", "S9_8"]
    evidence = {name: "yes" for name in network.variables if name.startswith("S") and name not in candidates}
    evidence["C4"] = {"no": 0.2, "yes": 0.5}
    return {"targets": ["C0", "C1", "C3"], "candidates": candidates, "evidence": evidence} | changes


def limited_measure(**changes):
    network = tangle()
    question = Question(network, keywords_for(network, memory_limit=LIMIT, **changes))
    return question.measure, list(question.offer.candidates)


MONEY = {
    "targets": None,
    "decisions": {"treat": {"each": ["C0", "C2"], "payoffs": {"act": [-3, 5], "pass": 0}, "unless_observed": True}},
    "rewards": {"C2": [-1, 4]},
}


@pytest.mark.parametrize(
    "changes",
    [{"measure": "entropy"}, {"measure": "total-variance", "values": {"C*": [0, 2]}}, {"measure": min}, MONEY],
)
def test_every_call_gives_the_unlimited_answer(changes):
    network = tangle()
    free = bs.Study(network, **keywords_for(network, **changes))
    limited = free.replace(memory_limit=LIMIT)
    measure, candidates = limited_measure(**changes)
    with pytest.raises(bs.TooLarge):
        Probe(measure._replace(may_condition=False), candidates)

    assert limited.evaluate(["C2", "S7_1"]).gain == close(free.evaluate(["C2", "S7_1"]).gain)
    for found, expected in zip(limited.rank(), free.rank(), strict=True):
        assert (found.gain, found.largest_change) == close((expected.gain, expected.largest_change))
    found, expected = limited.select(2), free.select(2)
    assert (found.observe, found.optimal, found.gain) == (expected.observe, True, close(expected.gain))
    found, expected = limited.policy(2), free.policy(2)
    assert (found.optimal, found.gain) == (True, close(expected.gain))


@pytest.mark.parametrize("measure", ["entropy", "error", "total-variance", "joint-entropy", "decisions"])
@settings(max_examples=8)
@given(seeds)
def test_any_cutset_gives_the_same_readings(measure, seed):
    """Even one with observed variables, targets, findings and impossible states."""
    question = Question(*random_study(seed, measure, rules=False))
    measure = question.measure
    observable = sorted({*question.offer.candidates, *measure.findings})
    random = np.random.default_rng(seed)
    cut = [at for at in random.permutation(7)[:3].tolist() if at not in measure.known]

    def too_large(*_, **__):
        raise bs.TooLarge

    queries = [part for term in measure.terms for part in term.parts]
    whole = Probe(measure, observable)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "compile_program", too_large)
        patch.setattr(cutset, "_cut_within", lambda *_: cutset._cut_at(cut, measure, observable, queries))
        patch.setattr(cutset, "LARGEST_CHUNK", 1)
        sliced = pickle.loads(pickle.dumps(Probe(measure, observable)))
    sets = as_sets([(), observable[:1], observable[-3:], observable[:3]])
    worlds = engine.sample_worlds(measure.graph, measure.findings, 9, 0).copy()
    worlds[::2, observable[0]] = -1
    assert sliced.read(sets) == close(whole.read(sets))
    assert sliced.read(sets, by_outcome=True) == close(whole.read(sets, by_outcome=True))
    assert sliced.cells(sets) == close(whole.cells(sets))
    assert sliced.read(sets, worlds=worlds) == close(whole.read(sets, worlds=worlds))
    assert sliced.cells(sets, worlds) == close(whole.cells(sets, worlds))


def test_findings_too_improbable_for_floating_point_are_absorbed():
    network = tangle()
    rare = [bs.Node(f"R{at}", ["no", "yes"], [[1, 1e-60], [1, 2e-60]], [f"C{at}"]) for at in range(6)]
    signs = [name for name in network.variables if name.startswith("S")]
    network = bs.Network([*network.nodes, *rare])
    question = Question(network, {"targets": ["C0"], "candidates": signs, "evidence": {r.name: "yes" for r in rare}})
    candidates = list(question.offer.candidates)
    whole = Probe(question.measure, candidates)
    sliced = Probe(question.measure._replace(memory_limit=LIMIT), candidates)
    assert sliced.work > whole.work
    assert sliced.read(as_sets([candidates[:2]])) == close(whole.read(as_sets([candidates[:2]])))


def test_impossible_findings_are_refused():
    network = tangle()
    copy = bs.Node("Copy", ["no", "yes"], np.eye(2), ["C5"])
    question = Question(bs.Network([*network.nodes, copy]), {"targets": ["C0"], "candidates": ["S*"]})
    index = question.network.index
    measure = question.measure.knowing({index("C5"): 0, index("Copy"): 1})._replace(memory_limit=LIMIT / 2)
    with pytest.raises(bs.ImpossibleEvidence):
        cutset.CutsetSweeper(measure, list(question.offer.candidates))


def test_the_memory_stays_within_the_limit():
    network = tangle(16)
    asked = keywords_for(network)

    def peak_of_select(limit):
        study = bs.Study(network, **asked, memory_limit=limit)
        tracemalloc.start()
        gain = study.select(2, workers=1).gain
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return gain, peak

    bs.Study(tangle(), **keywords_for(tangle()), memory_limit=LIMIT).select(2)  # loads the kernels
    limit = 2e6
    expected, unlimited_peak = peak_of_select(2e9)
    gain, peak = peak_of_select(limit)
    assert gain == close(expected)
    assert peak < limit < unlimited_peak / 3


def test_speed_ups_give_way():
    measure, candidates = limited_measure()
    scorer = ProgramScorer(measure, candidates)
    assert extender_for(scorer, candidates, candidates) is None
    with pytest.raises(bs.TooLarge):
        ChainRule(scorer, candidates, (), 2)


def test_a_cancelled_run_stops_between_slices(monkeypatch):
    measure, candidates = limited_measure()
    probe = Probe(measure, candidates)
    compile_program = engine.compile_program
    slices = []

    def cancelling(*given, **more):
        slices.append(run.cancel())
        return compile_program(*given, **more)

    monkeypatch.setattr(engine, "compile_program", cancelling)
    with bs.Run() as run, pytest.raises(Cancelled):
        probe.read(as_sets([candidates]))
    assert len(slices) == 1


def test_what_would_take_too_long_is_refused_with_the_memory_it_needs():
    network = tangle(34)
    study = bs.Study(network, targets=["C0"], candidates=["S*"], memory_limit="10 MB")
    with pytest.raises(bs.TooLarge, match=r"needs \S+ [GT]B, and the memory limit is 10 MB"):
        study.select(1)
