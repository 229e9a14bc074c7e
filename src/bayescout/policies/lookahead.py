"""Rules for games that are too large to solve: the greedy one, and those that look a few observations ahead."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayescout.measures import UNIT_WORK
from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.policies.assessment import Assessment, assess, assessment_work, prospects
from bayescout.policies.game import STOP, Game, OnProgress, children, uncounted
from bayescout.policies.guide import UNKNOWN, Guide
from bayescout.runtime.run import current_run
from bayescout.runtime.workers import Workers

BEAM = 3  # the observations that are followed beyond the first step


@dataclass(frozen=True)
class LookAhead:
    """Takes what is required first, and then the observation that is best over the next `depth`.

    The greedy rule has a depth of 1, and never `guesses` at what lies beyond. With a depth of 0 it stops when it may.
    """

    game: Game
    depth: int = 1
    guesses: bool = False
    breadth: int | None = None  # if given, only so many candidates are tried: those with the best profits
    multiplier: float = 0.0  # charged on each unit of cost, so that the budget lasts
    guide: Guide | None = None  # followed wherever it knows the way

    @property
    def work(self) -> float:
        """For one choice."""
        game = self.game
        if not self._values_results:
            return assessment_work(game)
        tried = min(self.breadth or len(game.sizes), len(game.sizes))
        results = float(game.sizes.mean())
        followed = sum((BEAM * results) ** step for step in range(self.depth))
        return assessment_work(game) * (1 + tried * results * followed)

    @property
    def _values_results(self) -> bool:
        """Whether the case that follows an observation counts, and not only its profit."""
        return self.guesses or bool(self.game.measure.terms)

    def __call__(self, cases: Ints, on_progress: OnProgress = uncounted) -> Ints:
        """It works on the threads of the current run, and never on its cluster."""
        if not cases.shape[1]:
            return np.full(len(cases), STOP)
        choices = self.guide(cases) if self.guide else np.full(len(cases), UNKNOWN)
        left = np.flatnonzero(choices == UNKNOWN)
        done = 0
        with Workers(current_run().workers) as workers:
            for columns in workers.map(LookAhead._choose, self, _units(cases[left], self.work)):
                choices[left[done : done + len(columns)]] = columns
                done += len(columns)
                on_progress(len(columns))
        return choices

    def _choose(self, cases: Ints) -> Ints:
        game = self.game
        now = assess(game, cases)
        due = now.allowed & game.required
        if due.any() or not self.depth:  # equally many observations, so all cases have the same left to make
            return np.where(due.any(axis=1), due.argmax(axis=1), STOP)
        worths = self._worths(now, self.depth)
        tolerance = game.tolerance(now.merits[:, None], np.abs(now.rewards) + now.prices * game.in_money)
        # The multiplier ranks the candidates, but is no reason to stop with money left.
        pays = worths + self.multiplier * now.prices > now.merits[:, None] + tolerance
        best = np.where(pays, worths, -np.inf).argmax(axis=1)
        return np.where(pays.any(axis=1), best, STOP)

    def _worths(self, now: Assessment, depth: int) -> Floats:
        """Of observing each candidate next. Only the few that are best over one step are followed further."""
        tried = now.allowed
        if self.breadth is not None:
            tried = _best(np.where(now.allowed, now.profits, -np.inf), self.breadth)
        worths = self._expected(now, tried, 0)
        if depth == 1:
            return worths
        return self._expected(now, _best(worths, BEAM), depth - 1)

    def _expected(self, now: Assessment, tried: Bools, depth: int) -> Floats:
        """Q(s, c) = profit(s, c) − λ price(s, c) + γ Σ_y P(y | s) V(s, c = y), with V looking `depth` further."""
        game = self.game
        future = np.zeros(now.cases.size)
        if self._values_results:
            rows, cells, later = children(game, now.cases, now.beliefs * tried[:, game.owner])
            values = [self._values(unit, depth) for unit in _units(later, assessment_work(game))]
            weighted = now.beliefs[rows, cells] * np.concatenate([np.zeros(0), *values])
            future += np.bincount(rows * len(game.sizes) + game.owner[cells], weighted, now.cases.size)
        worths = now.profits - self.multiplier * now.prices + game.discount * future.reshape(now.cases.shape)
        return np.where(tried, worths, -np.inf)

    def _values(self, cases: Ints, depth: int) -> Floats:
        """V(s) = max(merit(s), max_c Q(s, c)). At the horizon it is the merit, and any guess at what lies beyond."""
        if not depth and not (self.guesses and self.game.rewards):
            return self.game.merits(cases)
        now = assess(self.game, cases)
        if not depth:
            return np.asarray(now.merits + prospects(self.game, now))
        return np.asarray(np.maximum(now.merits, self._worths(now, depth).max(axis=1)))


def budget_multiplier(game: Game) -> float:
    """Half the worth for its price of the first candidate that the budget would leave out, taking each on its own."""
    if game.rules.budget is None or not len(game.sizes):
        return 0.0
    now = assess(game, game.start())
    gains = LookAhead(game)._worths(now, 1)[0] - now.merits[0]
    prices = now.prices[0]
    priced = np.flatnonzero((prices > 0) & (gains > 0))
    order = priced[np.argsort(-gains[priced] / prices[priced])]
    left_out = order[prices[order].cumsum() > game.rules.limits.budget]
    if not len(left_out):
        return 0.0
    return 0.5 * float(gains[left_out[0]] / prices[left_out[0]])


def _units(cases: Ints, work_each: float) -> Iterator[Ints]:
    step = 1 + int(UNIT_WORK / work_each)
    for first in range(0, len(cases), step):
        yield cases[first : first + step]


def _best(worths: Floats, count: int) -> Bools:
    """The highest few in each row, of those above −∞."""
    chosen = np.zeros(worths.shape, bool)
    np.put_along_axis(chosen, np.argsort(-worths, axis=1, kind="stable")[:, :count], True, axis=1)
    return np.asarray(chosen & (worths > -np.inf))
