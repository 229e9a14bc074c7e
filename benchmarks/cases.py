"""The models and questions that several benchmarks use."""

import os
from copy import copy
from functools import cached_property

import numpy as np

import bayescout as bs

SEEDS = (*range(101, 106), *range(201, 206))  # of basins; nothing is tuned on the last five

TARGETS = {
    "alarm": ["LVFAILURE", "HYPOVOLEMIA", "PULMEMBOLUS", "INTUBATION", "KINKEDTUBE", "DISCONNECT"],
    "hepar2": ["PBC", "Cirrhosis", "Steatosis", "ChHepatitis"],
    "pathfinder": ["Fault"],
}


def path_of(models, name):
    return next(path for folder in ("bnlearn", "made") for path in (models / folder).glob(f"{name}.bif*"))


def bnlearn(models):
    """The 24 networks, or those named in the environment variable ONLY."""
    paths = {path.name.split(".")[0]: path for path in sorted((models / "bnlearn").iterdir())}
    return {name: paths[name] for name in os.environ.get("ONLY", "").split() or paths}


def unused(model):
    """The model as it was loaded, without what earlier calls have worked out and left on it."""
    twin = copy(model)
    for name in vars(model):
        if isinstance(getattr(type(model), name, None), cached_property):
            delattr(twin, name)
    return twin


def read(beliefs):
    """Every posterior, as a list of numbers."""
    return [belief.values.tolist() for belief in beliefs.values()]


def proved_best(study, size, **options):
    """What the best set leaves."""
    found = study.select(size, time_limit=None, **options)
    assert found.optimal
    return found.remaining


def question(network, name):
    """Sites under variance for a basin; else diseases under entropy, with the leaves as candidates."""
    if name.startswith("basin"):
        sites = list(network.matching("S*"))
        return {"targets": sites, "candidates": sites, "measure": "variance"}
    return {"targets": TARGETS[name], "candidates": [leaf for leaf in network.leaves if leaf not in TARGETS[name]]}


def sampled_evidence(network, count, seed=0):
    """Worlds drawn from the network, each seen on another half of the leaves."""
    random, leaves = np.random.default_rng(seed), list(network.leaves)
    return [
        {leaf: world[leaf] for leaf in random.permutation(leaves)[: max(1, len(leaves) // 2)].tolist()}
        for world in bs.Engine(network).sample(count, seed=seed)
    ]


def drilling(network, seed=0):
    """Invented payoffs for each site."""
    random = np.random.default_rng(seed)
    return {
        site: {"dry": -int(random.integers(25, 60)), "oil": int(random.integers(40, 130))}
        for site in network.matching("S*")
    }


def chain(count, states=2, branches=1, seed=0):
    """A chain, or with more branches a tree."""
    random, names = np.random.default_rng(seed), [f"s{state}" for state in range(states)]

    def node(at):
        table = 0.4 * random.dirichlet(np.ones(states), states) + 0.6 * np.eye(states)
        return bs.Node(f"V{at}", names, table, [f"V{(at - 1) // branches}"]) if at else bs.Node("V0", names, table[0])

    return bs.Network(map(node, range(count)), "chain")
