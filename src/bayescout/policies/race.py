"""The order of telling can matter more than the work, and short searches show which is good. So some are raced."""

from collections.abc import Iterator
from itertools import islice
from operator import itemgetter

from bayescout.policies.dissection import telling_orders
from bayescout.policies.expansion import Expansion
from bayescout.policies.game import Game, OnProgress, uncounted
from bayescout.policies.items import Items
from bayescout.policies.relaxation import loosened

SETUP_SHARE = 0.1  # of the work, at most: for the masks, and again for the orders
TRIALS = 12
TRIAL_SHARE = 0.012  # of the work, for each
PROBATION_SHARE = 0.06  # of the work, for the winner to do better than perfect information
FEWEST_ROUNDS = 5  # for a trial to show anything


def searches(game: Game, work: float, on_progress: OnProgress = uncounted) -> Iterator[Expansion]:
    """Each search after each of its rounds: the trials, and then the winner's with the rest of the work."""
    items = Items(loosened(game))
    if items.beliefs_work * len(items.owner) > SETUP_SHARE * work:  # the masks take a propagation for each cell
        return
    trials = []
    for order in islice(telling_orders(items, SETUP_SHARE * work), TRIALS):
        trial = Expansion(game, items, order, TRIAL_SHARE * work, on_progress=on_progress)
        yield from trial.rounds()
        if trial.is_solved:
            return
        trials.append((trial.bound, order))
        if trial.rounds_done < FEWEST_ROUNDS:
            break
    del trial  # so that its memory is free for the winner

    _, order = min(trials, key=itemgetter(0))
    work_left = (1 - len(trials) * TRIAL_SHARE) * work
    winner = Expansion(game, items, order, work_left, probation=PROBATION_SHARE * work, on_progress=on_progress)
    yield from winner.rounds()
