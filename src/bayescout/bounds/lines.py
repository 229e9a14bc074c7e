"""The most that a set can gain, as lines in the bits that it tells beyond a part B of it.

Let the rest of the set, S, tell at most b bits about all the targets together, given B. Targets that depend on each
other can each learn the same bits, but those of a group G learn no more, in sum, than

    Σ I(Tₖ; S | B) ≤ b + C(G | B),    where C(G | B) = Σ H(Tₖ | B) − H(G | B) is their total correlation.

So if gain(B ∪ S) ≤ base(B) + Σ λₖ I(Tₖ; S | B), and λ(G) is the highest rate in G, each partition of the targets gives

    gain(B ∪ S) ≤ base(B) + Σ λ(G) [b + C(G | B)].

Few groups count b few times, and many leave little correlation.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from bayescout.bounds.independence import entropy_of, partitions, scope_of_group, scope_of_term, targets_of
from bayescout.bounds.rates import exchanges
from bayescout.measures import Kind, Scorer, Term
from bayescout.model.arrays import Floats


class Lines:
    """One for each exchange and partition. The `promising` candidates, the best first, only guide the partitions."""

    def __init__(self, scorer: Scorer, promising: Sequence[int]) -> None:
        targets = targets_of(scorer.measure)
        lines = list(product(exchanges(scorer), partitions(scorer.measure, promising)))
        self.slopes = np.zeros(len(lines))
        self._intercepts = np.array([exchange.intercept for exchange, _ in lines])
        columns = _Columns(len(lines))
        for line, (exchange, partition) in enumerate(lines):
            for term, weight in zip(exchange.terms, exchange.weights):
                columns.add(line, term, weight)
            for group in partition:
                rate = exchange.rates[group].max()
                self.slopes[line] += rate
                if len(group) > 1:  # add λ(G) C(G | B); the merit of an entropy is −H
                    columns.add(line, entropy_of(scope_of_group(targets, group)), rate)
                    for target in group:
                        columns.add(line, entropy_of(targets[target]), -rate)
        self.terms = list(columns.terms.values())  # that must be read, given B
        self._weights = np.column_stack(list(columns.weights.values()))

    def starts(self, merits: Floats) -> Floats:
        """Each line's height where b is 0, by line, set and candidate; from merits by set, candidate and term."""
        starts = np.einsum("lt,sct->lsc", self._weights, merits)
        starts += self._intercepts[:, None, None]
        return np.asarray(starts)


class _Columns:
    """Each term's weight in each line. The entropy of the same variables is read only once."""

    def __init__(self, lines: int) -> None:
        self._lines = lines
        self.terms: dict[object, Term] = {}
        self.weights: dict[object, Floats] = {}

    def add(self, line: int, term: Term, weight: float) -> None:
        key = scope_of_term(term) if term.kind == Kind.ENTROPY else id(term)
        self.terms.setdefault(key, term)
        self.weights.setdefault(key, np.zeros(self._lines))[line] += weight
