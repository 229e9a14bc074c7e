"""The most that so many bits about the targets can gain, under any of the measures.

A term's best use of information is a rate-distortion problem. Its dual, by the Donsker-Varadhan inequality, gives a
line, gain ≤ intercept + slope × bits, for each slope. It holds however far Blahut and Arimoto's iteration has got.
"""

import math

import numpy as np

from bayescout.measures import Kind, Scorer, Term, joints
from bayescout.model.arrays import Floats

GUESSES = 129  # at a mean, which turn a variance into a decision
ITERATIONS = 60


def worth_of_bits(scorer: Scorer, slopes: Floats) -> Floats:
    """For each row of slopes, which has one for each term, the intercept in

    gain ≤ intercept + Σ slope × the bits that a set tells about the term's variables.
    """
    measure = scorer.measure
    intercepts = np.zeros(len(slopes))
    for term, belief, uncertainty, own in zip(measure.terms, scorer.scale.beliefs, scorer.scale.uncertainty, slopes.T):
        if len(term.parts) > 1:
            term = _as_one_variable(scorer, term)
            (belief,) = joints(measure, term.parts)
        regrets, slack = _regrets(term, len(belief))
        intercepts += uncertainty - (_least_regret(regrets, belief, own) - slack)
    return intercepts


def _as_one_variable(scorer: Scorer, term: Term) -> Term:
    """The variance of a sum, as that of a variable with a state for each cell of the joint."""
    sizes = scorer.measure.graph.sizes
    ends = np.cumsum([sizes[variable] for variable in term.variables])
    totals = sum(np.ix_(*np.split(term.weights, ends[:-1])))
    return Term(kind=Kind.VARIANCE, parts=(term.variables,), weights=np.ravel(totals))


def _regrets(term: Term, cells: int) -> tuple[Floats, float]:
    """The loss of each action in each state, and by how much the best of these actions can miss the term's own loss."""
    if term.kind == Kind.VARIANCE:
        guesses, step = np.linspace(term.weights.min(), term.weights.max(), GUESSES, retstep=True)
        return (term.weights - guesses[:, None]) ** 2, float(step / 2) ** 2
    payoffs = payoffs_of(term, cells)
    return payoffs.max(axis=0) - payoffs, 0.0


def payoffs_of(term: Term, cells: int) -> Floats:
    """Of each action in each state. To name the likeliest state is a decision too."""
    return np.eye(cells) if term.kind == Kind.ERROR else term.weights


def _least_regret(regrets: Floats, belief: Floats, slopes: Floats) -> Floats:
    """For each slope, a number that expected regret + slope × bits cannot go below. With λ the slope for nats, it is

        −λ [Σₛ p(s) ln Z(s) + ln maxₐ c(a)],

    where Z(s) = Σₐ q(a) exp(−regret(a, s) / λ) and c(a) = Σₛ p(s) exp(−regret(a, s) / λ) / Z(s). That holds for any
    distribution q of the actions, and Blahut and Arimoto's step, q ← q c, raises it towards the minimum.
    """
    per_nat = slopes / math.log(2)
    temperatures = per_nat[:, None, None]
    fit = np.exp(-np.minimum(regrets, 300 * temperatures) / temperatures)  # (slopes, actions, states)
    usage = np.full(fit.shape[:2], 1 / len(regrets))  # q
    for _ in range(ITERATIONS):
        normaliser = np.einsum("la,las->ls", usage, fit)  # Z
        growth = np.einsum("las,ls->la", fit, belief / normaliser)  # c
        usage = usage * growth
    return np.asarray(-per_nat * (np.log(normaliser) @ belief + np.log(growth.max(axis=1))))
