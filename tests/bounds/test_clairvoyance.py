"""Regions and their bounds, against the full joint."""

import numpy as np
import pytest
from brute import full_joint, marginal, random_evidence, random_network
from brute_study import Twin

import bayescout as bs
from bayescout.bounds.clairvoyance import MoralGraph, Region, bracket
from bayescout.bounds.windows import windows_around
from bayescout.measures import Kind, Measure, Term, scorer_for
from bayescout.model import read_evidence

COUNT = 9
SEEDS = range(50)


class Case:
    """A sparse network with findings, in which each variable's entropy is a term, and some are observed."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.network = random_network(seed, COUNT, most_parents=2)
        self.evidence = random_evidence(self.network, seed, most=2)
        joint = full_joint(self.network, self.evidence)
        self.joint = joint / joint.sum()
        terms = tuple(Term(Kind.ENTROPY, ((variable,),)) for variable in range(COUNT))
        self.measure = Measure(self.network.graph, read_evidence(self.network, self.evidence), terms)
        self.graph = MoralGraph.of(self.measure, range(COUNT))
        self.observed = frozenset(self.some(4)) - self.measure.known

    def some(self, count):
        return self.random.permutation(COUNT)[:count].tolist()

    def names(self, variables):
        return [self.network.variables[variable] for variable in variables]

    def entropy(self, variables, given=()):
        if given:
            return self.entropy({*variables, *given}) - self.entropy(given)
        cells = np.ravel(marginal(self.network, self.joint, self.names(variables)))
        return -cells[cells > 0] @ np.log2(cells[cells > 0])

    def merits(self, targets, seen):
        return np.array([-self.entropy([target], seen) for target in targets])


def test_a_boundary_separates_and_holds_only_what_is_shared():
    dependent = 0
    for seed in SEEDS:
        case = Case(seed)
        members = case.some(4)
        region = Region(case.graph, members)
        families = [{child, *parents} - case.measure.known for child, parents in enumerate(case.network.graph.parents)]
        inside = set().union(*(families[child] for child in members))
        outside = set().union(*(families[child] for child in range(COUNT) if child not in members))
        assert set(region.inside) == inside
        assert region.boundary == inside & outside
        assert case.entropy(inside, outside) == pytest.approx(case.entropy(inside, region.boundary), abs=1e-9)
        interior = inside - region.boundary
        dependent += case.entropy(interior, outside - inside) < case.entropy(interior) - 1e-6
    assert dependent > 10


@pytest.mark.parametrize("outcomes", [4, 12, np.inf])
def test_windows_bracket_each_term(monkeypatch, outcomes):
    monkeypatch.setattr("bayescout.bounds.windows.quick_outcomes", lambda *_: outcomes)
    needs_boundary = is_informative = 0
    for seed in SEEDS:
        case = Case(seed)
        scorer = scorer_for(case.measure, case.observed)
        least, most = bracket(scorer, case.observed, windows_around(scorer, case.observed))
        truth = case.merits(range(COUNT), case.observed)
        assert (least <= truth + 1e-9).all()
        assert (truth <= most + 1e-9).all()
        if outcomes == np.inf:
            assert least == pytest.approx(most, abs=1e-9)
        needs_boundary += (least < truth - 1e-6).sum()
        is_informative += ((least > case.merits(range(COUNT), ()) + 1e-6) & (most < -1e-6)).sum()
    assert is_informative > 5
    assert needs_boundary > 5 or outcomes == np.inf


@pytest.mark.parametrize("measure", ["variance", "total-variance"])
@pytest.mark.parametrize("by_clusters", [False, True])
def test_the_thesis_bounds_hold_before_they_meet(measure, by_clusters):
    needs_boundary = is_informative = 0
    for seed in SEEDS:
        case = Case(seed)
        observe = case.names(case.observed)
        targets = case.names(case.some(2))
        values = {name: dict(zip(case.network.states(name), (0, 1, 3))) for name in targets}
        keywords = {"targets": targets, "measure": measure, "values": values, "evidence": case.evidence}
        twin = Twin(case.network, keywords)
        truth = -twin.merit(twin.joint, ()) - twin.value(observe)
        clusters = [[name] for name in case.network.variables] if by_clusters else None
        for reach in (0, 1):
            found = bs.Study(case.network, **keywords).bounds(observe, clusters, reach=reach)
            assert found.lower - 1e-9 <= truth <= found.upper + 1e-9
            needs_boundary += found.upper > truth + 1e-6
            is_informative += 1e-6 < found.lower < truth - 1e-6
    assert needs_boundary > 2
    assert is_informative > 2
