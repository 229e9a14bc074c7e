"""What a bit about each target can gain, beyond a part B of a set: the rates of exchange between bits and a measure.

They come from the curvature of a smooth measure, from the kinks of a decision, and from rate-distortion theory, which
looks at B only through the bits that it tells.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayescout.bounds.independence import entropy_of, scope_of_term, targets_of
from bayescout.bounds.kinks import MARGIN, advantages, softened
from bayescout.bounds.rate_distortion import worth_of_bits
from bayescout.measures import Kind, Measure, Scorer, Term, joints, state_space
from bayescout.model.arrays import Floats

# The rates that are tried, as multiples of the uncertainty for each bit of entropy.
KINK_RATES = (1.5, 4.0, 12.0)  # few, since each is read for every outcome
DISTORTION_RATES = np.geomspace(0.25, 16, 14)

MOST_SWITCHES = 3  # of one decision: with more, their sum says little


class Exchange(NamedTuple):
    """gain(B ∪ S) ≤ intercept + weights · (the expected merits of the `terms`, given B) + Σ λₖ I(Tₖ; S | B)."""

    intercept: float
    terms: Sequence[Term]
    weights: Floats
    rates: Floats  # λ, for each of the measure's targets


def exchanges(scorer: Scorer) -> list[Exchange]:
    """All that hold for the measure, and are worth their work."""
    kinds = {term.kind for term in scorer.measure.terms}
    if kinds == {Kind.ENTROPY}:
        return [_by_curvature(scorer)]  # the cutoff allows for the rounding of entropies
    if kinds == {Kind.VARIANCE}:
        found = [_by_curvature(scorer), *_by_distortion(scorer)]
    else:
        found = list(_by_kinks(scorer)) or list(_by_distortion(scorer))
    uncertainty = abs(scorer.scale.uncertainty.sum())
    return [own._replace(intercept=own.intercept + MARGIN * (uncertainty + own.rates.sum())) for own in found]


def _by_curvature(scorer: Scorer) -> Exchange:
    """It starts from the gain of B itself."""
    measure = scorer.measure
    rates = np.array([_most_per_bit(measure, term) for term in measure.terms])
    return Exchange(-scorer.scale.total_prior, measure.terms, np.ones(len(rates)), _by_target(measure, rates))


def _most_per_bit(measure: Measure, term: Term) -> float:
    """By Pinsker's inequality, the square of a mean's shift is at most range² / 2 times the divergence in nats."""
    if term.kind == Kind.ENTROPY:
        return 1.0
    ends = np.cumsum([state_space(measure.graph, part) for part in term.parts])
    extent = sum(np.ptp(values) for values in np.split(term.weights, ends[:-1]))
    return float(extent**2 * math.log(2) / 2)


def _by_kinks(scorer: Scorer) -> Iterator[Exchange]:
    """For decisions that have few switches, which share the decision's rate."""
    measure = scorer.measure
    switches = list(map(advantages, measure.terms, scorer.scale.beliefs))
    per_bit = scorer.scale.uncertainty.sum() / _bits(measure).sum()
    if per_bit <= 0 or not 1 <= max(map(len, switches)) <= MOST_SWITCHES:
        return
    for multiple in KINK_RATES:
        terms = []
        rates = np.zeros(len(measure.terms))
        for at, own in enumerate(switches):
            for advantage in own:
                payoffs, rate = softened(advantage, multiple * per_bit / len(own))
                terms.append(Term(Kind.PAYOFF, measure.terms[at].parts, payoffs))
                rates[at] += rate
        yield Exchange(0.0, terms, np.ones(len(terms)), _by_target(measure, rates))


def _by_distortion(scorer: Scorer) -> Iterator[Exchange]:
    """From gain ≤ intercept + Σ λₖ I(Tₖ; B ∪ S), with rates that follow each term's own stakes."""
    measure = scorer.measure
    bits = _bits(measure)
    uncertainty = np.maximum(scorer.scale.uncertainty, 1e-300)
    per_bit = np.maximum(uncertainty / bits, 1e-6 * uncertainty.sum() / bits.sum())
    table = np.outer(DISTORTION_RATES, per_bit)
    entropies = [entropy_of(target) for target in targets_of(measure)]
    for intercept, by_term in zip(worth_of_bits(scorer, table), table):
        rates = _by_target(measure, by_term)
        yield Exchange(intercept + by_term @ bits, entropies, rates, rates)


def _bits(measure: Measure) -> Floats:
    """The entropy of each term's variables, or a little more than 0."""
    beliefs = joints(measure, [scope_of_term(term) for term in measure.terms])
    return np.maximum([-belief[belief > 0] @ np.log2(belief[belief > 0]) for belief in beliefs], 1e-12)


def _by_target(measure: Measure, by_term: Floats) -> Floats:
    targets = targets_of(measure)
    return np.bincount([targets.index(scope_of_term(term)) for term in measure.terms], by_term).astype(float)
