"""Trees against plain set algebra."""

from itertools import combinations
from math import prod

import numpy as np
import pytest
from brute import seeds
from hypothesis import given
from hypothesis import strategies as st

from bayescout import BayescoutError, TooLarge
from bayescout.trees import KINDS, build_tree, eliminate


def random_problem(seed, most=16):
    """Has empty scopes, unused and one-state variables, and several parts."""
    random = np.random.default_rng(seed)
    count = int(random.integers(1, most))
    widths = random.choice(5, random.integers(0, 2 * count), p=[0.04, 0.1, 0.6, 0.2, 0.06])
    return random.integers(1, 6, count).tolist(), [random.permutation(count)[:width].tolist() for width in widths]


def edges(scopes):
    return {pair for scope in scopes for pair in combinations(sorted(scope), 2)}


def maximal(sets):
    return {a for a in sets if not any(set(a) < set(b) for b in sets)}


def assert_valid(tree, scopes):
    nodes = tree.nodes()
    assert all(array.dtype == np.int64 for array in tree)
    assert all(list(node) == sorted(set(node)) for node in nodes)
    assert all(parent == -1 or parent > child for child, parent in enumerate(tree.parent))
    tops = [v for node, up in zip(nodes, tree.parent) for v in node if up < 0 or v not in nodes[up]]
    assert sorted(tops) == sorted({v for scope in scopes for v in scope})  # the running intersection property
    for scope, home in zip(scopes, tree.home, strict=True):
        assert set(scope) <= set(nodes[home]) if scope else home == -1


@given(seeds)
def test_all_kinds_are_valid_and_cost_the_same(seed):
    sizes, scopes = random_problem(seed)
    cliques = build_tree(sizes, scopes).nodes()
    assert sorted(cliques) == sorted(maximal(cliques))
    trees = [build_tree(sizes, scopes, kind=kind) for kind in KINDS]
    for tree in trees:
        assert_valid(tree, scopes)
        assert maximal(tree.nodes()) == set(cliques)
        assert tree.total_states(sizes) == sum(prod(sizes[v] for v in clique) for clique in cliques)
    assert len({tree.additions(sizes) for tree in trees}) == 1


@given(seeds, st.booleans())
def test_each_step_has_the_least_fill_of_its_stage(seed, staged):
    sizes, scopes = random_problem(seed)
    stages = np.random.default_rng(seed).integers(0, 3, len(sizes)) * staged
    left, joined = {v for scope in scopes for v in scope}, edges(scopes)

    def around(v):
        return {a for a in left if (min(a, v), max(a, v)) in joined}

    def score(v):
        return stages[v], sum(sizes[a] * sizes[b] for a, b in edges([around(v)]) - joined)

    order, tree, _ = eliminate(sizes, scopes, stages)
    for v, node in zip(order.tolist(), tree.nodes()):
        assert score(v) == min(map(score, left))
        assert set(node) == around(v) | {v}
        joined |= edges([node])
        left.remove(v)
    assert not left


@given(seeds)
def test_almonds_are_distinct_and_neighbours_are_nested(seed):
    sizes, scopes = random_problem(seed)
    tree = build_tree(sizes, scopes, kind="almond")
    nodes = [set(node) for node in tree.nodes()]
    assert len(set(tree.nodes())) == len(nodes)
    assert all(node < nodes[up] or node > nodes[up] for node, up in zip(nodes, tree.parent) if up >= 0)
    assert set(tree.nodes()) - maximal(tree.nodes()) == set(build_tree(sizes, scopes).separators()) - {()}


@given(seeds)
def test_directed_tree_keeps_only_cliques_tables_and_joins(seed):
    sizes, scopes = random_problem(seed)
    tree = build_tree(sizes, scopes, kind="directed")
    for at, node in enumerate(tree.nodes()):
        assert node in maximal(tree.nodes()) or at in tree.home or (tree.parent == at).sum() > 1


@pytest.mark.parametrize("kind", KINDS)
def test_the_out_star_costs_linear_time(kind):
    count = 20_000
    tree = build_tree([2] * count, [(0,), *((0, v) for v in range(1, count))], kind=kind, reuse=1000)
    assert tree.total_states([2] * count) == 4 * (count - 1)
    assert tree.additions([2] * count) == 2 * count - 1
    if kind == "almond":
        assert len(tree.parent) == count  # the cliques and a single almond


def test_huge_cliques_are_counted_exactly_and_hopeless_ones_refused():
    assert build_tree([3] * 100, [range(100)], reuse=1000).total_states([3] * 100) == 3**100
    with pytest.raises(TooLarge, match="1e\\+60"):
        build_tree([2] * 5000, [range(5000)])


def test_a_misspelt_kind_is_refused():
    with pytest.raises(BayescoutError, match="Did you mean 'almond'"):
        build_tree([2], [[0]], kind="almnod")


def grid(side):
    """The families of a square grid, whose elimination adds many edges."""
    scopes = [[v] + [v - side] * (v >= side) + [v - 1] * (v % side > 0) for v in range(side**2)]
    return [2] * side**2, scopes


def test_elimination_makes_room_for_many_more_edges_than_it_began_with():
    count = 40
    star = [(0, v) for v in range(1, count)]
    hub_first = [0] + [1] * (count - 1)
    order, tree, states = eliminate([2] * count, star, hub_first)
    assert order[0] == 0
    assert_valid(tree, star)
    assert states == sum(2**width for width in range(1, count + 1))


def test_a_clique_that_only_elimination_makes_hopeless_is_refused():
    star = [(0, v) for v in range(1, 300)]
    with pytest.raises(TooLarge, match="too densely connected"):
        eliminate([2] * 300, star, [0] + [1] * 299)


def test_a_tree_that_will_be_reused_is_annealed_and_always_the_same():
    sizes, scopes = grid(10)
    tree = build_tree(sizes, scopes, reuse=100)
    assert_valid(tree, scopes)
    assert tree.nodes() == build_tree(sizes, scopes, reuse=100).nodes()
    assert tree.total_states(sizes) < build_tree(sizes, scopes, reuse=0).total_states(sizes)


@pytest.mark.parametrize("kind", KINDS)
def test_a_tree_that_is_made_like_another_is_as_good_with_no_search(monkeypatch, kind):
    sizes, scopes = grid(10)
    annealed = build_tree(sizes, scopes, kind=kind, reuse=100)
    monkeypatch.setattr("bayescout.trees.build.Annealer", None)
    with_a_leaf = [*scopes, (0, len(sizes))]
    tree = build_tree([*sizes, 2], with_a_leaf, reuse=100, like=annealed)
    assert_valid(tree, with_a_leaf)
    assert tree.total_states([*sizes, 2]) <= annealed.total_states(sizes) + 2 * sizes[0]
