"""Checkpoints of version 1."""

import numpy as np

from bayescout.measures import Kind
from bayescout.model.arrays import Floats
from bayescout.search.checkpoint import Arrays
from bayescout.search.objective import Objective


def proof_holds(saved: Arrays, objective: Objective, best_value: float) -> bool:
    """Version 1 let values tie within a share of the largest number in the study, which could hide a better set.

    Where that share is not negligible beside the best value, its best sets are kept but its proof is begun again.
    """
    if saved["version"] > 1:
        return True
    scale = objective.scorer.scale
    terms = objective.scorer.measure.terms
    uncertainty = abs(float(scale.uncertainty.sum()))
    payoffs = sum(float(np.abs(term.weights).max()) for term in terms if term.kind == Kind.PAYOFF)
    payoffs += float(np.abs(scale.baselines).sum())
    money = 0.0
    if objective.rewards is not None:
        money = float(np.abs(objective.rewards).sum() + objective.rules.least_costs.sum())
    tie = max(1e-9 * uncertainty, 1e-14 * payoffs, 1e-13 * money)
    return tie <= 1e-6 * abs(best_value)


def unlisted_gains(saved: Arrays, objective: Objective) -> Floats:
    """Of a proof from clusters without prices: by count, its bound on the unlisted sets. The lists are of no use.

    Version 1 measured that bound down from the merit under perfect information.
    """
    scale = objective.scorer.scale
    origin = scale.perfect.sum() if saved["version"] == 1 else 0.0
    return np.asarray(saved["level_1"] + origin - scale.total_prior)
