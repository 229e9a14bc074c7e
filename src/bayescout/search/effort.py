"""How long it would take to score every set."""

import math

import numpy as np

from bayescout.measures import Extender, Scorer, as_sets
from bayescout.rules import Rules

WORK_PER_SET = 1500.0  # of making a set and checking its rules
SAMPLED_SETS = 256


def exhaustive_work(scorer: Scorer, rules: Rules, extender: Extender | None) -> float:
    """An estimate, which takes no account of groups and order."""
    if count_sets(len(rules.optional), min(rules.room, 40)) > 1e15:
        return math.inf
    outcomes = np.zeros(rules.room + 1)  # of all sets of each size
    outcomes[0] = scorer.outcomes(as_sets([rules.required]))[0]
    for states in scorer.outcomes(np.array(rules.optional, np.int32)[:, None]):
        outcomes[1:] += states * outcomes[:-1]
    scoring = outcomes.sum() * scorer.work
    if extender:  # one pass over a set scores all its children
        scoring = outcomes[:-1].sum() * extender.work * 0.6
    return float(scoring + WORK_PER_SET * count_sets(len(rules.optional), rules.room))


def count_sets(candidates: int, room: int) -> int:
    """Those of 1 to `room` members."""
    return sum(math.comb(candidates, size) for size in range(1, room + 1))


def allowed_share(rules: Rules) -> float:
    """Of the largest sets, by a seeded sample. The tree of sets spends nothing on the others."""
    if rules.budget is None and not rules.groups and not rules.after:
        return 1.0
    shuffled = np.random.default_rng(0).permuted(np.tile(rules.optional, (SAMPLED_SETS, 1)), axis=1)
    required = np.tile(np.array(rules.required, int), (SAMPLED_SETS, 1))
    _, within, complete = rules.audit(np.hstack([required, shuffled[:, : rules.room]]))
    return float(np.mean(within & complete))
