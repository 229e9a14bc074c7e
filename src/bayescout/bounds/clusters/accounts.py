"""A tighter bound on two sets across one cut than the sum of their worths.

A set's worth assumes the view that suits it best, but it gets the other set's lottery. So take off what each regrets on
average. A *context* is what a cluster's other ports show, on which its regrets and its lottery both depend.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayescout.model.arrays import Floats, Ints

NUMBERS_AT_ONCE = 2**17
# Single precision only ever lowers a deduction. Regrets and chances are not negative, and those outside these limits
# are lowered, so that no product underflows. A sum of n products is then off by under (n + 2) 2⁻²⁴ of itself, and n is
# twice the number of views.
LARGEST_REGRET = 1e30
LEAST_REGRET = 1e-30
LEAST_CHANCE = 1e-7
SAFE_SHARE = 1 - 2.0**-16


class Accounts(NamedTuple):
    """Of some sets, at the port that the cluster shares with its sibling. The tables are by set, context and view."""

    worth: Floats
    regrets: NDArray[np.float32]  # how far the set's worth would fall if it had to choose this context and view
    chances: NDArray[np.float32]  # that it passes this view on

    @staticmethod
    def of(worth: Floats, regrets: Floats, chances: Floats) -> "Accounts":
        return Accounts(
            worth=worth,
            regrets=np.where(regrets > LEAST_REGRET, np.minimum(regrets, LARGEST_REGRET), 0).astype(np.float32),
            chances=np.where(chances > LEAST_CHANCE, chances, 0).astype(np.float32),
        )

    @staticmethod
    def joined(parts: Sequence["Accounts"]) -> "Accounts":
        return Accounts(*map(np.concatenate, zip(*parts)))

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for array in self)


def joint_worth(left: Accounts, left_rows: Ints, right: Accounts, right_rows: Ints) -> Floats:
    """For each pair of rows, a bound on what the union of the two sets is worth."""
    _, left_contexts, views = left.regrets.shape
    right_contexts = right.regrets.shape[1]
    step = 1 + NUMBERS_AT_ONCE // ((left_contexts + views) * (right_contexts + views))
    deductions = np.empty(len(left_rows))
    for first in range(0, len(left_rows), step):
        lefts = left_rows[first : first + step]
        rights = right_rows[first : first + step]
        regrets = left.regrets.take(lefts, axis=0) @ right.chances.take(rights, axis=0).mT
        regrets += left.chances.take(lefts, axis=0) @ right.regrets.take(rights, axis=0).mT
        deductions[first : first + step] = regrets.min(axis=(1, 2))
    return np.asarray(left.worth[left_rows] + right.worth[right_rows] - SAFE_SHARE * deductions)
