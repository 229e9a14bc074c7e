"""Divide the targets into a few groups, within each of which they are nearly independent.

Any division gives a valid bound, so these are found by local search, and dependence is judged pair by pair.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from bayescout.measures import Kind, Measure, Probe, Term, as_sets, state_space
from bayescout.model.arrays import Floats, Ints

Scope = tuple[int, ...]  # variables, ascending
Partition = list[list[int]]  # groups of targets, by their positions in `targets_of`

TOLERANCES = (0.1, 0.01)  # of the dependence that is left within groups, as shares of what a typical set tells
TYPICAL_OUTCOMES = 256
LARGEST_GROUP = 2**10  # cells
ROUNDS = 3  # of the local search


def targets_of(measure: Measure) -> list[Scope]:
    """Terms that are about the same variables share a target."""
    return sorted(set(map(scope_of_term, measure.terms)))


def scope_of_term(term: Term) -> Scope:
    return tuple(sorted(term.variables))


def scope_of_group(targets: Sequence[Scope], group: Sequence[int]) -> Scope:
    return tuple(sorted({variable for target in group for variable in targets[target]}))


def entropy_of(scope: Scope) -> Term:
    return Term(Kind.ENTROPY, (scope,))


def partitions(measure: Measure, promising: Sequence[int]) -> list[Partition]:
    """The one with the fewest groups for each of the `TOLERANCES`, and the one that leaves each target alone.

    Observations can make independent targets dependent, so the most `promising` candidates serve as a typical set.
    """
    targets = targets_of(measure)
    alone = [[target] for target in range(len(targets))]
    if len(targets) == 1:
        return [alone]
    dependence, bits = _dependence(measure, targets, _typical_set(measure, promising))
    found = []
    unmet = [share * bits for share in TOLERANCES]
    for count in range(1, len(targets)):
        colours = _colouring(dependence, count)
        partition = [np.flatnonzero(colours == colour).tolist() for colour in np.unique(colours)]
        within = dependence[colours[:, None] == colours].sum() / 2
        cells = max(state_space(measure.graph, scope_of_group(targets, group)) for group in partition)
        if cells <= LARGEST_GROUP and any(within <= tolerance for tolerance in unmet):
            found.append(partition)
            unmet = [tolerance for tolerance in unmet if within > tolerance]
    return [*found, alone]


def _typical_set(measure: Measure, promising: Sequence[int]) -> list[int]:
    chosen: list[int] = []
    for candidate in promising:
        if state_space(measure.graph, [*chosen, candidate]) > TYPICAL_OUTCOMES:
            break
        chosen.append(candidate)
    return chosen


def _dependence(measure: Measure, targets: Sequence[Scope], observed: list[int]) -> tuple[Floats, float]:
    """Each pair's mutual information, the mean of that before and after the observations; and what those tell."""
    count = len(targets)
    pairs = list(combinations(range(count), 2))
    scopes = [*targets, *(scope_of_group(targets, pair) for pair in pairs)]
    terms = tuple(map(entropy_of, scopes))
    before, after = -Probe(measure._replace(terms=terms), sorted(observed)).read(as_sets([[], observed]))
    entropies = (before + after) / 2
    dependence = np.zeros((count, count))
    for (one, other), joint in zip(pairs, entropies[count:]):
        dependence[one, other] = dependence[other, one] = max(entropies[one] + entropies[other] - joint, 0.0)
    return dependence, float((before - after)[:count].sum())


def _colouring(dependence: Floats, count: int) -> Ints:
    """A colour for each target. Each in turn, the most dependent first, takes the one on which it depends least."""
    colours = np.full(len(dependence), -1)
    turns = np.argsort(-dependence.sum(axis=1), kind="stable")
    for target in np.tile(turns, ROUNDS):
        colours[target] = np.argmin([dependence[target, colours == colour].sum() for colour in range(count)])
    return colours
