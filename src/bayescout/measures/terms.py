"""A measure is a sum of terms, each a convex *merit* of the belief about a few variables.

Merits are taken of unnormalised beliefs P(variables, outcome), so that their sum over the outcomes of a set is the
expected merit. A set's gain is that sum less the prior merit, and what remains is the merit under perfect
information less that sum.
"""

from collections.abc import Callable, Mapping
from enum import IntEnum
from itertools import accumulate, pairwise
from math import prod
from typing import Any, NamedTuple

import numpy as np

from bayescout.engine import MEMORY_LIMIT
from bayescout.model import Findings, Graph
from bayescout.model.arrays import Floats

FORBIDDEN = -1e300  # the payoff that stands for -inf, which a probability of 0 could not multiply


class Kind(IntEnum):
    """A checkpoint's fingerprint holds these numbers, so they must not change."""

    ENTROPY = 0  # minus the entropy, in bits
    ERROR = 1  # the probability of the likeliest state
    VARIANCE = 2  # the squared mean of `weights`
    PAYOFF = 3  # the expected payoff of the best action; `weights` has a row for each
    FUNCTION = 4  # minus the user's `function` of one belief
    SURPRISE = 5  # the entropy of the variables together with the outcome itself
    CELLS = 6  # no merit: the belief itself, a number a cell
    LOSS = 7  # minus a named measure's `function`, which takes a belief a row and is 0 under certainty
    MEAN = 8  # no merit: the sum of the belief times `weights`


class Term(NamedTuple):
    """`parts` are joints whose cells are laid end to end. Only the variance of a sum has more than one."""

    kind: Kind
    parts: tuple[tuple[int, ...], ...]
    weights: Floats = np.zeros(0)
    name: str = ""
    lapses_with: int = -1  # a variable whose observation ends the decision, so that it pays nothing
    function: Callable[[Floats], Any] | None = None
    baseline: float = 0.0  # the expected payoff that centring has taken out of `weights`
    is_absolute: bool = False  # its payoffs must not be centred

    @property
    def variables(self) -> tuple[int, ...]:
        return tuple(variable for part in self.parts for variable in part)


class Measure(NamedTuple):
    """Terms, and the beliefs that they are about."""

    graph: Graph
    findings: Findings
    terms: tuple[Term, ...]
    memory_limit: float = MEMORY_LIMIT
    may_condition: bool = True  # whether to trade time for memory; a mere speed-up would rather have `TooLarge`

    def cells(self, term: Term) -> int:
        size_of = self.graph.sizes.__getitem__
        cells = 0
        for part in term.parts:
            cells += prod(map(size_of, part))
        return cells

    def split(self, table: Floats) -> list[Floats]:
        """A table that has the terms' cells side by side, cut into one for each term."""
        ends = accumulate(map(self.cells, self.terms), initial=0)
        return [table[..., start:end] for start, end in pairwise(ends)]

    def knowing(self, states: Mapping[int, int]) -> "Measure":
        """With the states of these variables among its findings."""
        findings = {variable: np.eye(1, self.graph.sizes[variable], state)[0] for variable, state in states.items()}
        return self._replace(findings={**self.findings, **findings})

    @property
    def is_trusted(self) -> bool:
        """Whether its bounds rest on a user's word that a function is concave."""
        return any(term.kind == Kind.FUNCTION for term in self.terms)

    @property
    def is_in_python(self) -> bool:
        """Whether its merits come from a `function`, of which kernels and rate-distortion bounds know nothing."""
        return any(term.function is not None for term in self.terms)

    @property
    def is_joint_entropy(self) -> bool:
        return [term.kind for term in self.terms] == [Kind.ENTROPY] and len(self.terms[0].variables) > 1

    @property
    def lapses(self) -> bool:
        return any(term.lapses_with >= 0 for term in self.terms)

    @property
    def known(self) -> set[int]:
        """The variables whose state the findings fix."""
        return {variable for variable, likelihood in self.findings.items() if np.count_nonzero(likelihood) == 1}
