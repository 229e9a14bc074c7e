"""Games in which the player is told more or bound by less, so that no rule gains more in the game itself."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from bayescout.policies.game import Game
from bayescout.rules import order_of

MOST_TIED = 5  # candidates that rules may link in a loosened game


def perfect_information(game: Game) -> float:
    """The bound when every result is known in advance."""
    return _most_gain(game) + _most_profit(game)


def _most_gain(game: Game) -> float:
    """The most that the merit can rise. Unlike a set, a policy can end a decision in just the states where it loses."""
    scale = game.scorer.scale
    most = scale.ceiling - scale.total_prior
    if game.measure.lapses:
        gains = scale.uncertainty[: len(game.measure.terms)].copy()
        for at, term in enumerate(game.scorer.measure.terms[: len(gains)]):
            if term.lapses_with in game.column:
                lapsed = game.forfeits[at].weights[0] if at in game.forfeits else 0.0
                gains[at] = np.maximum(term.weights.max(axis=0), lapsed) @ scale.beliefs[at] - scale.prior[at]
        most = float(gains.sum())
    return most + float(game.tolerance(most))


def _most_profit(game: Game) -> float:
    """From observing each candidate only where its reward passes its cost."""
    if not (game.rewards and len(game.sizes)):
        return 0.0
    profits = np.maximum(game.cell_rewards - game.rules.costs[game.candidates][game.owner], 0)
    of_all = float(profits @ game.beliefs(game.start())[0])
    if game.longest == len(game.sizes):
        return of_all
    # Which few are best depends on their results, so each counts at its best result.
    highest = np.maximum.reduceat(profits, game.first_cell)
    of_few = -np.sort(-highest)[: game.longest] @ game.discount ** np.arange(game.longest)
    return min(of_all, float(of_few))


def loosened(game: Game) -> Game:
    """With no size, budget or requirement, and only such groups and orders as link a few candidates.

    The set-up of a group that goes is shared out among its members.
    """
    linked = {variable: {variable} for variable in game.column}

    def links(variables: Collection[int]) -> bool:
        """Link them, unless that makes too many."""
        together = set[int]().union(*(linked.get(variable, ()) for variable in variables))
        if len(together) <= MOST_TIED:
            linked.update(dict.fromkeys(together, together))
        return len(together) <= MOST_TIED

    results = {variable: needs for variable, needs in game.results.items() if links([variable, *needs])}
    groups = tuple(group for group in game.rules.groups if links(group.members))
    others = replace(game.rules, groups=tuple(group for group in game.rules.groups if group not in groups))
    rules = replace(
        game.rules,
        costs=others.least_costs,
        groups=groups,
        required=(),
        after=order_of(results),
        size=None,
        budget=None,
    )
    return replace(game, rules=rules, results=results)
