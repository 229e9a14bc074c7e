"""What a few more bits can gain a decision, which depends on how near the belief is to a change of action.

A decision gains no more than the sum of its *switches*: for each action, the mean of max(0, advantage) over the action
that is best at once. An advantage is linear in the belief, so it is that of a bet on a coin whose chance p is too, and
nothing tells more about the coin than about the target. Let F(p) be the most that the bet's payoff less λ × bits can
be made by any news. Then, whatever is observed next,

    expected payoff ≤ F(p) + λ × bits.

F is the payoff itself outside an interval [p₀, p₁] around the kink, and λ KL(p ‖ p₀) within it. It is convex, so its
chords lie above it, and as the actions of a decision they can be read like any other.
"""

import math

import numpy as np

from bayescout.bounds.rate_distortion import payoffs_of
from bayescout.measures import Term
from bayescout.model.arrays import Floats

CHORDS = 6
LOPSIDED = 1e-6  # a ratio of the highest advantage to the lowest, or its inverse, below which rounding could matter
MARGIN = 1e-12  # for rounding, as a share of the numbers that go into a bound
HIGHEST_RATE = 4.0  # for each bit, as a multiple of the advantage's range: the interval has then almost closed


def advantages(term: Term, belief: Floats) -> Floats:
    """A row for each action that in some state beats the one that is best at once."""
    payoffs = payoffs_of(term, len(belief))
    differences = np.where(belief > 0, payoffs - payoffs[(payoffs @ belief).argmax()], 0.0)
    return np.asarray(differences[differences.max(axis=1) > 0])


def softened(advantage: Floats, rate: float) -> tuple[Floats, float]:
    """The payoffs of actions whose best is at least F; and λ for each bit, which is at most `rate`."""
    loss = -float(advantage.min())
    profit = float(advantage.max())
    if min(loss, profit) <= LOPSIDED * max(loss, profit):
        return np.maximum(advantage, 0)[None], 0.0  # as if the state were known
    rate = min(rate, HIGHEST_RATE * (loss + profit))
    chances, heights = _knots(loss, profit, rate / math.log(2))
    slopes = np.diff(heights) / np.diff(chances)
    heads = (advantage + loss) / (loss + profit)  # the coin's chance in each state
    chords = heights[:-1, None] + slopes[:, None] * (heads - chances[:-1, None])
    return np.vstack([np.zeros(len(advantage)), advantage, chords + MARGIN * (loss + profit)]), rate


def _knots(loss: float, profit: float, per_nat: float) -> tuple[Floats, Floats]:
    """Points of F, from p₀ to p₁, at even steps of arcsin √p, so that the chords miss it equally.

    One line touches payoff + λ H at both ends, so p₀ = p₁ exp(−profit / λ) and 1 − p₁ = (1 − p₀) exp(−loss / λ).
    """
    whole = math.expm1(-(loss + profit) / per_nat)
    upper = math.expm1(-loss / per_nat) / whole
    log_lower = math.log(upper) - profit / per_nat
    log_rest = math.log(math.expm1(-profit / per_nat) / whole)  # of 1 − p₀
    angles = np.linspace(math.asin(math.exp(log_lower / 2)), math.asin(math.sqrt(upper)), CHORDS + 1)
    chances = np.sin(angles) ** 2
    both = np.array([chances, 1 - chances])
    divergences = both * (np.log(np.maximum(both, 1e-300)) - [[log_lower], [log_rest]])
    return chances, per_nat * divergences.sum(axis=0)
