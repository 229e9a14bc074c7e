"""Solve a game exactly if that fits the memory and the time, and otherwise look ahead and bound the loss.

All of it works under the current run, on that run's threads and never on its cluster.
"""

import math
from contextlib import suppress

import numpy as np

from bayescout.measures import WORK_PER_SECOND
from bayescout.policies.appraisal import appraise
from bayescout.policies.approximation import SHORT_GRACE, Approximation, Planned
from bayescout.policies.exact import bytes_of, last_step_for, solve, work_of
from bayescout.policies.game import Choose, Game
from bayescout.policies.lattice import layers, most_states
from bayescout.runtime.errors import OutOfTime, TooLarge, TooSlow, in_bytes
from bayescout.runtime.run import Progress, current_run
from bayescout.runtime.workers import Workers

METHODS = ("auto", "exact", "look-ahead", "greedy")
MEMORY_FACTOR = 2  # an exact policy may use this many times the memory limit, which holds for each thread
EXACT_SHARE = 0.85  # of the time, for the exact attempt of the method "auto"
ALL_PATHS = 2**62


def plan(game: Game, method: str, seed: int, wants_bound: bool = True) -> Planned:
    """If the run stops, the best rule so far. It raises `Stopped` only if there is none.

    The method "exact" never settles for less: it raises `TooLarge` at the time limit, and `Cancelled` if cancelled.
    Unless the caller `wants_bound`, no work goes into the bound for its own sake.
    """
    run = current_run()
    with Workers(run.workers) as workers:
        if method == "exact":
            return _exact_or_refusal(game, workers)
        approximation = Approximation(game, seed)
        with run.until_stopped() as ending:
            if method == "auto":
                with suppress(TooLarge, OutOfTime):
                    return _exact(game, workers, EXACT_SHARE)
            approximation.improve(is_greedy=method == "greedy", wants_bound=wants_bound)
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
