"""For a game that is too large to solve: the best rule that the work allows, and a bound on every rule."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bayescout.measures import WORK_PER_SECOND, relative_gap
from bayescout.policies import relaxation
from bayescout.policies.appraisal import Appraisal, appraise
from bayescout.policies.game import Choose, Game, OnProgress, uncounted
from bayescout.policies.guide import Guide, can_be_guided
from bayescout.policies.lookahead import LookAhead, budget_multiplier
from bayescout.policies.race import searches
from bayescout.runtime.errors import OutOfTime, TooLarge
from bayescout.runtime.run import Progress, Stop, current_run

USUAL_SECONDS = 60  # a look-ahead is planned for the time limit, or for this if there is none
MOST_SECONDS = 3600  # and never for longer than this
DEEPEST = 4  # observations that are looked ahead

SEARCH_SHARE = 0.6  # of the work, at most
GUIDE_SHARE = 1 / 30  # the same, if only a guide is wanted
TIME_SHARE = 0.8  # of the time left, after which the search ends whatever its work

# When the search has done enough. Shares are of its work.
ENOUGH_GAP = 0.01
PATIENT_SHARE = 0.1  # until which it holds out for a smaller gap, in proportion, since that comes cheap
FIRST_REVIEW = 0.006  # the share after which the gap is first reviewed
LONGEST_INTERVAL = 0.1  # between reviews, which otherwise come each time that the work has doubled
LEAST_CLOSING = 0.1  # of the gap, from one review to the next

FEWEST_PATHS = 32
ENOUGH_PATHS = 500  # to value a look-ahead by; one that is too slow for that gives way to a simpler one
MOST_PATHS = 20_000

# Seconds for which work may go on after the run has stopped. Both count from the stop.
GRACE = 0.8  # to have any answer at all
SHORT_GRACE = 0.5  # to value a rule that is at hand


class Planned(NamedTuple):
    choose: Choose
    appraisal: Appraisal
    bound: float
    optimal: bool
    method: str  # "exact", "look-ahead", "greedy" or "none"
    depth: int | None = None  # of the look-ahead
    stopped: Stop | None = None


class Approximation:
    """A rule and a bound that improve step by step, so that there is an answer whenever the run stops."""

    def __init__(self, game: Game, seed: int) -> None:
        self._game = game
        self._seed = seed
        self._best: Planned | None = None
        self._states = 0  # in which a choice has been made

    def improve(self, is_greedy: bool, wants_bound: bool) -> None:
        """The steps are sized by work, not by the clock, so that a seed gives the same answer each time."""
        time_limit = current_run().time_limit
        seconds = USUAL_SECONDS if time_limit is None else min(time_limit, MOST_SECONDS)
        work = seconds * WORK_PER_SECOND
        self._be_greedy(work / 4 if is_greedy else work / 40)
        if is_greedy:
            self._search(work / 12)
        elif can_be_guided(self._game):
            guide = self._search(work * (SEARCH_SHARE if wants_bound else GUIDE_SHARE), guides=True)
            self._look_ahead(work / 5, guide)
        else:  # the rule comes first, so that the search knows the gap
            self._look_ahead(work / 3)
            if wants_bound:
                self._search(work * SEARCH_SHARE)

    def answer(self, stopped: Stop | None) -> Planned:
        if stopped == "interrupted" and self._incumbent().method == "none":
            with current_run().overtime(SHORT_GRACE).until_stopped():
                self._be_greedy(SHORT_GRACE / 10 * WORK_PER_SECOND)
        return self._incumbent()._replace(stopped=stopped)

    def _incumbent(self) -> Planned:
        """The best so far. To begin with, that is to observe only what is required."""
        if self._best is None:
            with current_run().overtime(GRACE):
                rule = LookAhead(self._game, depth=0)
                appraisal = appraise(self._game, rule, FEWEST_PATHS, self._seed)
                bound = relaxation.perfect_information(self._game)
            self._best = Planned(choose=rule, appraisal=appraisal, bound=bound, optimal=False, method="none")
        return self._best

    def _be_greedy(self, work: float) -> None:
        incumbent = self._incumbent()
        rule, appraisal = greedy_rule(self._game, work, self._seed, self._on_progress)
        self._best = incumbent._replace(choose=rule, appraisal=appraisal, method="greedy", depth=1)

    def _search(self, work: float, guides: bool = False) -> Guide | None:
        """Tighten the bound, until the gap is small or has all but stopped closing.

        If the search `guides`, its moves are tried as a rule at each review, and it gives the last guide.
        """
        if not (self._game.longest and self._incumbent().bound > 0 and self._gap()):
            return None
        run = current_run()
        best = None
        review_at = FIRST_REVIEW * work
        reviewed_slack = math.inf
        with suppress(OutOfTime, TooLarge), run.part(TIME_SHARE * run.seconds_left):
            for search in searches(self._game, work, self._on_progress):
                if search.bound < self._incumbent().bound:
                    self._best = self._incumbent()._replace(bound=search.bound)
                    best = search
                if search.work >= review_at:
                    if guides and best:
                        self._try_guide(best.guide(), work / 300)
                    if self._slack() > (1 - LEAST_CLOSING) * reviewed_slack:
                        break
                    reviewed_slack = self._slack()
                    review_at = search.work + min(search.work, LONGEST_INTERVAL * work)
                if self._gap() <= ENOUGH_GAP * min(search.work / (PATIENT_SHARE * work), 1):
                    break
        return best.guide() if guides and best else None

    def _try_guide(self, guide: Guide, work: float) -> None:
        """The greedy rule with this guide replaces the incumbent, if it is surely worth more."""
        rule = LookAhead(self._game, guide=guide)
        appraisal = _appraise_within(rule, work, self._seed, self._on_progress)
        if self._beats(appraisal, self._incumbent().appraisal):
            self._adopt(rule, appraisal)

    def _look_ahead(self, work: float, guide: Guide | None = None) -> None:
        """It replaces the incumbent, unless that is surely worth more."""
        rule = replace(_affordable_look_ahead(self._game, work), guide=guide)
        if guide:  # it spares work, which goes into more paths
            work /= _share_unguided(self._game, guide, work / 20, self._seed)
        appraisal = _appraise_within(rule, work, self._seed, self._on_progress)
        if not self._beats(self._incumbent().appraisal, appraisal):
            self._adopt(rule, appraisal)

    def _beats(self, one: Appraisal, other: Appraisal) -> bool:
        """By more than the error of sampling."""
        margin = 2 * math.hypot(one.standard_error, other.standard_error)
        return one.merit(self._game) > other.merit(self._game) + margin

    def _adopt(self, rule: LookAhead, appraisal: Appraisal) -> None:
        self._best = self._incumbent()._replace(choose=rule, appraisal=appraisal, method="look-ahead", depth=rule.depth)

    def _slack(self) -> float:
        """By how much the bound passes the rule's value."""
        incumbent = self._incumbent()
        return incumbent.bound - incumbent.appraisal.merit(self._game)

    def _gap(self) -> float:
        """Relative, and taken from the low end of a value that was sampled."""
        appraisal = self._incumbent().appraisal
        least = appraisal.merit(self._game) - 2 * appraisal.standard_error
        return relative_gap(least, self._incumbent().bound, appraisal.tolerance)

    def _on_progress(self, states: int) -> None:
        self._states += states
        current_run().report(self._progress)

    def _progress(self) -> Progress:
        incumbent = self._incumbent()
        best = incumbent.appraisal.merit(self._game)
        gap = relative_gap(best, incumbent.bound, incumbent.appraisal.tolerance)
        return Progress(best=best, bound=incumbent.bound, gap=gap, scored=self._states, total=None)


def greedy_rule(game: Game, work: float, seed: int, on_progress: OnProgress = uncounted) -> tuple[Choose, Appraisal]:
    """The rule, and its value as far as about this much work can tell."""
    rule = LookAhead(game)
    return rule, _appraise_within(rule, work, seed, on_progress)


def _appraise_within(rule: LookAhead, work: float, seed: int, on_progress: OnProgress) -> Appraisal:
    return appraise(rule.game, partial(rule, on_progress=on_progress), _affordable_paths(rule, work), seed)


def _share_unguided(game: Game, guide: Guide, work: float, seed: int) -> float:
    """Of a look-ahead's choices, those that the guide leaves to it, with a margin for following the guide."""
    unguided: list[int] = []
    appraisal = _appraise_within(LookAhead(game, guide=guide), work, seed, unguided.append)
    choices = sum(len(level.columns) for level in appraisal.levels)
    return min(0.1 + 2 * sum(unguided) / choices, 1.0)


def _affordable_look_ahead(game: Game, work: float) -> LookAhead:
    """The most thorough that can be valued on enough paths, or else the least thorough."""
    rules = list(_look_aheads(game))
    return next((rule for rule in rules if _affordable_paths(rule, work) >= ENOUGH_PATHS), rules[-1])


def _look_aheads(game: Game) -> Iterator[LookAhead]:
    """The most thorough first."""
    multiplier = budget_multiplier(game)
    for depth in range(min(DEEPEST, max(game.longest, 1)), 0, -1):
        yield LookAhead(game, depth=depth, guesses=True, multiplier=multiplier)
    if game.rewards and not game.measure.terms:
        for breadth in (24, 6):
            yield LookAhead(game, depth=1, guesses=True, breadth=breadth, multiplier=multiplier)


def _affordable_paths(rule: LookAhead, work: float) -> int:
    """How many paths can be followed. A short rule has few in all, and then there is no sampling."""
    game = rule.game
    if not game.longest:
        return MOST_PATHS
    branching = np.sort(game.sizes)[::-1][: game.longest - 1].astype(float)
    with np.errstate(over="ignore"):
        most_cases = np.append(1, branching.cumprod())  # in each level where a choice is made
    share_left = 1 - np.arange(game.longest) / len(game.sizes)  # of the candidates, to be tried there
    paths = np.geomspace(FEWEST_PATHS, MOST_PATHS, 30).round()
    choices = np.minimum(most_cases, paths[:, None]) @ share_left
    return int(paths[rule.work * choices <= work].max(initial=FEWEST_PATHS))
