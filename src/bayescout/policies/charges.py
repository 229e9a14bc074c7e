"""Games with a charge λ on each observation, and how their gains bound a game with limits and a discount.

A *gain curve* is a bound on what a game gains over stopping at once, at each of some multipliers λ. Like the true gain,
it must be convex, and fall by no more than the discounted number of observations, 1 / (1 − γ), for each unit of λ.
"""

from typing import NamedTuple

import numpy as np

from bayescout.model.arrays import Floats
from bayescout.policies.game import Game
from bayescout.runtime.jit import inlined_kernel

FOR_DISCOUNT = 8  # multipliers
FOR_LIMIT = 16


class Charges(NamedTuple):
    """Multipliers on the number of observations, rising from 0, and then any on their cost."""

    by_candidate: Floats  # (candidates, multipliers)
    allowances: Floats  # the most that a path within the limits is charged. With a gain curve, it bounds the game.
    discount: float
    delays: Floats  # (1 − γ) / Δλ between neighbouring multipliers on the number, and 0 after those


def charges_for(game: Game, most_gain: float) -> Charges:
    """They reach as high as can help, in a game that gains no more than this."""
    most_observations = float((game.discount ** np.arange(game.longest)).sum())
    count = FOR_LIMIT if game.longest < len(game.sizes) else FOR_DISCOUNT if game.discount < 1 else 1
    highest = max(most_gain / most_observations, game.cell_rewards.max() * (game.discount < 1))
    multipliers = _rising_to(highest, count)
    by_candidate = np.tile(multipliers, (len(game.sizes), 1))
    allowances = multipliers * most_observations
    delays = (1 - game.discount) / np.diff(multipliers)

    costs = game.rules.least_costs[game.candidates]
    budget = game.rules.limits.budget
    if 0 < budget < np.sort(costs)[::-1][: game.longest].sum():  # the number alone does not say all
        on_cost = _rising_to(most_gain / budget, FOR_LIMIT)[1:]
        by_candidate = np.hstack([by_candidate, np.outer(costs, on_cost)])
        allowances = np.append(allowances, on_cost * budget)
        delays = np.append(delays, np.zeros(len(on_cost)))
    return Charges(by_candidate=by_candidate, allowances=allowances, discount=float(game.discount), delays=delays)


def _rising_to(highest: float, count: int) -> Floats:
    return np.asarray(highest * np.linspace(0, 1, count) ** 1.5)


@inlined_kernel
def join(gains: Floats, other: Floats, delays: Floats) -> None:
    """`gains` becomes the curve of two independent games that share one player (Whittle 1980; Brown and Smith 2013).

        gain(λ) ≤ ∫_λ^∞ n₁ + n₂ − (1 − γ) n₁ n₂,  where nᵢ = −gainᵢ′

    The integrand is the discounted number of observations, were the games played in turn. The integral rises with each
    curve, and a curve lies below its chords. Past the last multiplier the gains are just added.
    """
    last = len(gains) - 1
    lost = 0.0  # by each game's waiting for the other
    previous = gains[last]
    gains[last] += other[last]
    for at in range(last - 1, -1, -1):
        lost += delays[at] * (gains[at] - previous) * (other[at] - other[at + 1])
        previous = gains[at]
        gains[at] += other[at] - lost
