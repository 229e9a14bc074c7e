"""Bellman's equation, for the states of knowledge that have k observations (thesis, section 4.2).

    V(s)    = max( γᵏ P(s) merit(s),  max over the allowed candidates c of Q(s, c) )
    Q(s, c) = Σ_y V(s, c = y)  +  γᵏ Σ_y P(s, c = y) reward(c, y)  −  γᵏ P(s) price(s, c)

Here y is a result of c, and γ is the discount. Each value is discounted to the start and weighted by the probability of
its state, so nothing is divided.
"""

from typing import NamedTuple

import numpy as np

from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.policies.game import STOP
from bayescout.runtime.jit import inlined_kernel, kernel
from bayescout.runtime.lanes import beyond
from bayescout.runtime.rounding import CANCELLATION, EPSILON, WORST_CANCELLATION, Rounding


class Prohibitions(NamedTuple):
    """The candidate `column[i]` may not be observed where the candidate `earlier[i]` has shown `result[i]`."""

    column: Ints
    earlier: Ints
    result: Ints


class Stage(NamedTuple):
    """The constants of the equation for one k."""

    sizes: Ints  # each candidate's number of states
    results: Ints  # how many of those the next layer tells apart
    first_cell: Ints
    reward: Floats  # γᵏ reward(c, y), by cell
    cost_weight: float  # γᵏ, or 0 if prices count only against the budget
    rounding: Rounding
    prohibitions: Prohibitions


class Values(NamedTuple):
    """For each state in a layer."""

    chance: Floats  # P(s)
    value: Floats  # V(s)
    spending: Floats  # from here on, times P(s). It is kept only where it breaks ties, and is otherwise empty.
    choice: Ints


class Sums(NamedTuple):
    """Over the results y of one candidate c, for each state s of one set."""

    value: Floats  # Σ V(s, c = y)
    reward: Floats  # γᵏ Σ P(s, c = y) reward(c, y)
    spending: Floats


class Sets(NamedTuple):
    """Some of a layer's sets."""

    seen: Bools  # (sets, candidates)
    start: Ints  # of each one's states, and then their end
    child: Ints  # (sets, candidates): the set in the next layer that has the candidate too, or -1 if it is not allowed
    child_start: Ints  # of the states of each set in the next layer
    price: Floats  # (sets, candidates), or one row for all the sets


@kernel
def back_up(stage: Stage, sets: Sets, now: Values, later: Values, sums: Sums) -> None:
    """V(s) = max(V(s), max_c Q(s, c)), where `now` comes with the value of stopping. `sums` is scratch space."""
    for row in range(len(sets.seen)):
        first = sets.start[row]
        end = sets.start[row + 1]
        states = _between(now, first, end)
        prices = sets.price[min(row, len(sets.price) - 1)]
        for state in range(end - first):
            states.choice[state] = STOP
        stride = end - first  # outcomes are in C order, so this is the number of those of the set's later columns
        for column in range(sets.child.shape[1]):
            child = sets.child[row, column]
            if sets.seen[row, column]:
                stride //= stage.results[column]
            elif child >= 0:
                successors = _between(later, sets.child_start[child], len(later.chance))
                _sum_over_results(stage, column, stride, successors, states.chance, sums)
                _prohibit(stage, sets.seen[row], column, sums.value[: end - first])
                _maximise(stage, column, prices[column], sums, states)
        for state in range(end - first):
            if states.chance[state] == 0:
                states.value[state] = 0.0


@inlined_kernel
def _between(values: Values, first: int, end: int) -> Values:
    return Values(
        chance=values.chance[first:end],
        value=values.value[first:end],
        spending=values.spending[first:end],
        choice=values.choice[first:end],
    )


@inlined_kernel
def _sum_over_results(stage: Stage, column: int, stride: int, later: Values, chance: Floats, sums: Sums) -> None:
    """The `sums`, and P(s) = Σ_y P(s, c = y), for each state s of one set.

    `later` starts with the states of the larger set, among which the results of c lie `stride` apart. Indices are
    unsigned, which spares Numba's test for negative ones.
    """
    results = stage.results[column]
    rewards = stage.reward[stage.first_cell[column] :]
    step = np.uint64(stride)
    if results == 2 and stride & (stride - 1) == 0 and not len(later.spending):  # the usual case, without inner loops
        for index in range(len(chance)):
            state = np.uint64(index)
            first = state + (state & ~(step - np.uint64(1)))  # the state, with a 0 put in at the stride's bit
            second = first + step
            first_reward = rewards[0] * later.chance[first]
            second_reward = rewards[1] * later.chance[second]
            gross = abs(first_reward) + abs(second_reward)
            chance[state] = later.chance[first] + later.chance[second]
            sums.value[state] = later.value[first] + later.value[second]
            sums.reward[state] = beyond(first_reward + second_reward, CANCELLATION * gross)
        return
    for block in range(len(chance) // stride):
        for offset in range(stride):
            state = np.uint64(block * stride + offset)
            successor = np.uint64(block * results * stride + offset)
            mass = value = reward = gross = spending = 0.0
            for result in range(results):
                mass += later.chance[successor]
                value += later.value[successor]
                reward += rewards[result] * later.chance[successor]
                gross += abs(rewards[result] * later.chance[successor])
                if len(later.spending):
                    spending += later.spending[successor]
                successor += step
            chance[state] = mass
            sums.value[state] = value
            sums.reward[state] = beyond(reward, CANCELLATION * gross)
            sums.spending[state] = spending


@inlined_kernel
def _prohibit(stage: Stage, seen: Bools, column: int, later_value: Floats) -> None:
    """Q(s, c) = −∞ in each state s of a set whose results do not allow the candidate c."""
    prohibitions = stage.prohibitions
    for at in range(len(prohibitions.column)):
        if prohibitions.column[at] == column:
            earlier = prohibitions.earlier[at]
            stride = _stride(stage.sizes, seen, earlier)
            for state in range(len(later_value)):
                if state // stride % stage.sizes[earlier] == prohibitions.result[at]:
                    later_value[state] = -np.inf


@kernel
def _stride(sizes: Ints, seen: Bools, column: int) -> int:
    """How far apart the results of one of a set's members lie among its states."""
    stride = 1
    for other in range(column + 1, len(seen)):
        if seen[other]:
            stride *= sizes[other]
    return stride


@inlined_kernel
def _maximise(stage: Stage, column: int, price: float, sums: Sums, states: Values) -> None:
    """V(s) = max(V(s), Q(s, c)). The candidate must win by more than rounding, or else tie and spend less."""
    charge = stage.cost_weight * price
    for state in range(len(states.chance)):
        chance = states.chance[state]
        later_value = sums.value[state]
        reward = sums.reward[state]
        best = states.value[state]
        q = later_value + (reward - charge * chance)
        tolerance = _tolerance(stage.rounding, chance, abs(later_value), abs(reward) + charge * chance)
        wins = q - tolerance > best
        if len(states.spending):
            spending = price * chance + sums.spending[state]
            wins |= (q + tolerance >= best) & (spending < states.spending[state] * (1 - CANCELLATION))
            states.spending[state] = spending if wins else states.spending[state]
        states.value[state] = q if wins else best  # with no branch, the loop runs on vectors
        states.choice[state] = column if wins else states.choice[state]


@inlined_kernel
def _tolerance(rounding: Rounding, chance: float, merit: float, money: float) -> float:
    """`Game.tolerance`, for figures that are weighted by a chance."""
    parts = min(rounding.stakes * chance, WORST_CANCELLATION * merit)
    return 16 * EPSILON * (rounding.floor * chance + merit + parts + money)
