"""Solve a game exactly if that fits the memory and the time, and otherwise look ahead and bound the loss.

All of it works under the current run, on that run's threads and never on its cluster.
"""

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
from bayescout.policies.exact import bytes_of, last_step_for, solve, work_of
from bayescout.policies.game import Choose, Game, OnProgress, uncounted
from bayescout.policies.guide import Guide
from bayescout.policies.lattice import layers, most_states
from bayescout.policies.lookahead import LookAhead, budget_multiplier
from bayescout.policies.race import searches
from bayescout.runtime.errors import OutOfTime, TooLarge, TooSlow, in_bytes
from bayescout.runtime.run import Progress, Stop, current_run
from bayescout.runtime.workers import Workers

METHODS = ("auto", "exact", "look-ahead", "greedy")
MEMORY_FACTOR = 2  # an exact policy may use this many times the memory limit, which holds for each thread
EXACT_SHARE = 0.85  # of the time, for the exact attempt of the method "auto"
BOUND_SHARE = 0.75  # of the time left, after which the bound gives way to the look-ahead
USUAL_SECONDS = 60  # a look-ahead is planned for the time limit, or for this if there is none
MOST_SECONDS = 3600  # and never for longer than this
DEEPEST = 4  # observations that are looked ahead

FEWEST_PATHS = 32
ENOUGH_PATHS = 500  # to value a look-ahead by; one that is too slow for that gives way to a simpler one
MOST_PATHS = 20_000
ALL_PATHS = 2**62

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


def plan(game: Game, method: str, seed: int) -> Planned:
    """If the run stops, the best rule so far. It raises `Stopped` only if there is none.

    The method "exact" never settles for less: it raises `TooLarge` at the time limit, and `Cancelled` if cancelled.
    """
    run = current_run()
    with Workers(run.workers) as workers:
        if method == "exact":
            return _exact_or_refusal(game, workers)
        approximation = _Approximation(game, seed)
        with run.until_stopped() as ending:
            if method == "auto":
                with suppress(TooLarge, OutOfTime):
                    return _exact(game, workers, EXACT_SHARE)
            approximation.improve(is_greedy=method == "greedy")
        return approximation.answer(ending.stopped)


def _exact_or_refusal(game: Game, workers: Workers) -> Planned:
    remedy = "Give a smaller size or fewer candidates, or use the method 'auto'."
    try:
        return _exact(game, workers, time_share=1.0)
    except TooLarge as error:
        raise type(error)(f"{error} {remedy}") from None
    except OutOfTime:
        raise TooSlow(f"The time limit passed. {remedy}") from None


def _exact(game: Game, workers: Workers, time_share: float) -> Planned:
    run = current_run()
    with run.part(time_share * run.seconds_left):
        rule = _best_rule(game, workers)
    with run.overtime(SHORT_GRACE):
        appraisal = appraise(game, rule, ALL_PATHS, seed=0)
    return Planned(choose=rule, appraisal=appraisal, bound=appraisal.merit(game), optimal=True, method="exact")


def _best_rule(game: Game, workers: Workers) -> Choose:
    """Raises `TooLarge`, before any state is stored, if it cannot fit the memory or has no hope of ending in time."""
    run = current_run()
    limit = MEMORY_FACTOR * game.measure.memory_limit
    if game.is_unruled:  # the states can be counted without listing their sets
        lattice = None
        states = most_states(game)
    else:
        lattice = list(layers(game, 25 * limit))  # an extender may spare the storing of most
        states = np.array([layer.start[-1] for layer in lattice], float)
    extender = last_step_for(game, states) if bytes_of(game, states[:-1]) <= limit else None
    stored = states[:-1] if extender else states

    needed = bytes_of(game, stored)
    if not needed <= limit:
        raise TooLarge(f"An exact policy needs {in_bytes(needed)}, and memory_limit allows it {in_bytes(limit)}.")
    work = work_of(game, stored)
    if extender:
        work += stored[-1] * extender.work
    seconds = work / WORK_PER_SECOND / workers.count
    if seconds > 2 * max(run.seconds_left, 0.1):  # the estimate is rough, so only a hopeless attempt is spared
        raise TooSlow(f"An exact policy would take about {seconds:.0f} s, which is past the time limit.")

    total = int(stored.sum())
    done = 0

    def on_progress(states: int) -> None:
        nonlocal done
        done += states
        run.report(lambda: Progress(best=None, bound=None, gap=None, scored=done, total=total))

    lattice = lattice or list(layers(game, math.inf))
    return solve(game, lattice, workers, extender=extender, on_progress=on_progress)


class _Approximation:
    """A rule and a bound that improve step by step, so that there is an answer whenever the run stops."""

    def __init__(self, game: Game, seed: int) -> None:
        self._game = game
        self._seed = seed
        self._best: Planned | None = None
        self._states = 0  # in which a choice has been made

    def improve(self, is_greedy: bool) -> None:
        """The steps are sized by work, not by the clock, so that a seed gives the same answer each time."""
        time_limit = current_run().time_limit
        seconds = USUAL_SECONDS if time_limit is None else min(time_limit, MOST_SECONDS)
        work = seconds * WORK_PER_SECOND
        self._be_greedy(work / 4 if is_greedy else work / 40)
        guide = self._tighten_bound(work / 12 if is_greedy else 0.6 * work, wants_guide=not is_greedy)
        if not is_greedy:
            self._look_ahead(work / 5, guide)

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

    def _tighten_bound(self, work: float, wants_guide: bool) -> Guide | None:
        """Gives the guide of the search that did best, if it has one."""
        if not (self._game.longest and self._incumbent().bound > 0 and self._progress().gap):
            return None
        run = current_run()
        best = None
        with suppress(OutOfTime, TooLarge), run.part(BOUND_SHARE * run.seconds_left):
            for search in searches(self._game, work, self._on_progress):
                incumbent = self._incumbent()
                if search.bound < incumbent.bound:
                    self._best = incumbent._replace(bound=search.bound)
                    best = search
        return best.guide() if best and wants_guide else None

    def _look_ahead(self, work: float, guide: Guide | None) -> None:
        """It replaces the incumbent unless that is better by more than the error of sampling."""
        game = self._game
        incumbent = self._incumbent()
        rule = replace(_affordable_look_ahead(game, work), guide=guide)
        if guide:  # it spares work, which goes into more paths
            work /= _share_unguided(game, guide, work / 20, self._seed)
        appraisal = _appraise_within(rule, work, self._seed, self._on_progress)
        margin = 2 * math.hypot(appraisal.standard_error, incumbent.appraisal.standard_error)
        if appraisal.merit(game) >= incumbent.appraisal.merit(game) - margin:
            self._best = incumbent._replace(choose=rule, appraisal=appraisal, method="look-ahead", depth=rule.depth)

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
