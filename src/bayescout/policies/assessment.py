"""What can be told of a state of knowledge without looking ahead."""

from typing import NamedTuple

import numpy as np

from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.policies.game import Game
from bayescout.runtime.jit import kernel
from bayescout.runtime.lanes import beyond
from bayescout.runtime.rounding import CANCELLATION

COLUMN_WORK = 400  # spent on each candidate of a case outside the propagations


class Assessment(NamedTuple):
    """A row for each case."""

    cases: Ints
    merits: Floats  # on stopping
    spent: Floats
    beliefs: Floats  # by cell
    prices: Floats  # by candidate, as are the rest
    allowed: Bools
    rewards: Floats  # expected
    profits: Floats  # the same, less the price if that counts

    def select(self, rows: Ints) -> "Assessment":
        """Some of the rows, in ascending order."""
        if len(rows) == len(self.cases):
            return self
        return Assessment._make(field[rows] for field in self)


def assess(game: Game, cases: Ints) -> Assessment:
    beliefs = game.beliefs(cases)
    spent, prices, allowed = game.additions(cases)
    rewards = np.zeros(cases.shape)
    if game.rewards:
        _fill_expected_rewards(beliefs, game.cell_rewards, game.first_cell, game.sizes, rewards)
    return Assessment(
        cases=cases,
        merits=game.merits(cases),
        spent=spent,
        beliefs=beliefs,
        prices=prices,
        allowed=allowed,
        rewards=rewards,
        profits=rewards - prices if game.in_money else rewards,
    )


@kernel
def _fill_expected_rewards(beliefs: Floats, by_cell: Floats, first_cell: Ints, sizes: Ints, expected: Floats) -> None:
    """expected[case, c] = Σ_y P(c = y | case) reward(c, y), which is exactly 0 where gains and losses cancel."""
    for case in range(len(beliefs)):
        for column in range(len(sizes)):
            total = gross = 0.0
            for cell in range(first_cell[column], first_cell[column] + sizes[column]):
                part = beliefs[case, cell] * by_cell[cell]
                total += part
                gross += abs(part)
            expected[case, column] = beyond(total, CANCELLATION * gross)


def assessment_work(game: Game) -> float:
    """For one case."""
    if not len(game.sizes):
        return 1.0
    return game.belief_probe.work + game.scorer.work + COLUMN_WORK * len(game.sizes)


def prospects(game: Game, now: Assessment) -> Floats:
    """A guess at what the rewards still to come add to stopping: that of the best, without learning from them."""
    if not game.rewards:
        return np.zeros(len(now.cases))
    profits = now.profits
    if game.measure.lapses:
        profits = profits - game.forgone(now.cases)
    profits = profits * now.allowed
    room = game.longest - int((now.cases[:1] >= 0).sum())
    if game.rules.budget is None:
        best = -np.sort(-profits, axis=1)[:, :room]
    else:
        order = np.argsort(-profits, axis=1)[:, :room]
        bills = now.spent[:, None] + np.take_along_axis(now.prices, order, axis=1).cumsum(axis=1)
        best = np.take_along_axis(profits, order, axis=1) * (bills <= game.rules.limits.budget)
    delay = (1 - game.discount) * now.merits[:, None]  # the loss from putting off the decisions by one step
    return np.asarray(np.maximum(best - delay, 0) @ game.discount ** np.arange(best.shape[1]))
