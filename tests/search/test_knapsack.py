"""What later candidates can add under a size, a budget and set-up costs, against brute force."""

from itertools import combinations

import numpy as np
import pytest

from bayescout.rules import Group, Rules
from bayescout.search.node_bounds.knapsack import Knapsack

COUNT = 7


def best_additions(rules, order, held, room, amounts):
    """For each child that is allowed."""
    best = {}
    for child in range(COUNT - 1):
        ways = (way for size in range(room + 1) for way in combinations(range(child + 1, COUNT - 1), size))
        sums = [amounts[list(way)].sum() for way in ways if rules.allows([held, order[child], *order[list(way)]])]
        if sums:
            best[child] = max(sums)
    return best


@pytest.mark.parametrize("seed", range(30))
def test_no_allowed_addition_passes_the_bound(seed):
    random = np.random.default_rng(seed)
    groups = tuple(Group("lab", frozenset(random.permutation(COUNT)[:3].tolist()), 0.2, most) for most in (None, 2))
    rules = Rules(tuple(range(COUNT)), random.integers(0, 4, COUNT) / 10, groups, budget=random.integers(5, 12) / 10)
    held, *order = random.permutation(COUNT).tolist()
    order = np.array(order)
    amounts = random.normal(1, 1, COUNT - 1)
    room = int(random.integers(0, 5))
    (most,) = Knapsack(rules, order, np.array([[held]]), np.zeros(1, int), room).most(amounts[None])
    for child, best in best_additions(rules, order, held, room, amounts).items():
        assert best <= most[child] + 1e-12


def test_it_is_exact_under_a_budget_once_the_set_up_is_paid():
    random = np.random.default_rng(0)
    rules = Rules(tuple(range(COUNT)), np.array([1.0, 2, 5, 3, 4, 1, 3]), (Group("lab", {0, 2, 4}, 6.0),), budget=16)
    order = np.arange(1, COUNT)
    amounts = random.random(COUNT - 1)
    (most,) = Knapsack(rules, order, np.array([[0]]), np.zeros(1, int), COUNT).most(amounts[None])
    assert most.tolist() == pytest.approx(list(best_additions(rules, order, 0, COUNT, amounts).values()))
