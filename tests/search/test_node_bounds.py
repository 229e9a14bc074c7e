"""Every bound in the folder, against brute force."""

from itertools import combinations

import numpy as np
import pytest
from brute_study import MEASURES, Twin, wide_study

import bayescout as bs
from bayescout.examples import basin
from bayescout.search import frontier
from bayescout.search.node_bounds import suitable_bounds
from bayescout.search.node_bounds.information import Information
from bayescout.search.proofs.branch_and_bound import BranchAndBound


@pytest.mark.parametrize("rules", ["size", "budget", "all"])
@pytest.mark.parametrize("measure", MEASURES)
def test_no_descendant_beats_a_bound(monkeypatch, measure, rules):
    searches = []
    monkeypatch.setattr(BranchAndBound, "suits", lambda search: not searches.append(search))
    network, keywords = wide_study(100 + MEASURES.index(measure), measure, rules)
    bs.Study(network, **keywords).select(method="bounds")
    objective = searches[0].objective
    required = objective.rules.required
    values = {
        frozenset(map(network.variables.index, names)): value
        for names, value in Twin(network, keywords).allowed_values().items()
    }
    for kind in suitable_bounds(objective):
        bound = kind(objective, np.array(objective.rules.optional, np.int32), may_reorder=True)
        order = bound.order.tolist()
        checked = 0
        for depth in range(objective.rules.room - 1):
            for places in combinations(range(len(order) - 1), depth):
                node = [*required, *(order[place] for place in places)]
                first = max(places, default=-1) + 1
                room = objective.rules.room - depth - 1
                (alone,), (with_later,) = bound.of_children(np.array([node], np.int32), np.array([first]), room)
                for place in range(first, len(order)):
                    child = {*node, order[place]}
                    for chosen, value in values.items():
                        if child <= chosen <= {*child, *order[place:]}:
                            assert value <= (alone if chosen == child else with_later)[place] + 1e-9, (kind, chosen)
                            checked += 1
        assert checked


def test_the_information_bound_prunes(monkeypatch):
    study = bs.Study(basin(20), targets=["K1"], candidates=["S*"], size=5)
    pruned = study.select(method="bounds", workers=1)
    monkeypatch.setattr(Information, "of_children", lambda self, sets, *_: np.full((2, len(sets), 20), np.inf))
    unpruned = study.select(method="bounds", workers=1)
    assert pruned.observe == unpruned.observe and pruned.scored < unpruned.scored / 2


def test_the_highest_bound_goes_first_unless_the_frontier_is_large(monkeypatch):
    monkeypatch.setattr("bayescout.search.state.UNIT_WORK", 1e6)
    study = bs.Study(basin(20), targets=["K*"], candidates=["S*"], size=5)
    best_first = study.select(method="bounds", workers=1, gap=0.1)
    monkeypatch.setattr(frontier, "LARGEST_FRONTIER", 0)
    depth_first = study.select(method="bounds", workers=1, gap=0.1)
    assert best_first.stopped == "gap" and best_first.scored < depth_first.scored
