"""Subsets by number, so that any run of them can be made without the others."""

from math import comb, prod
from typing import NamedTuple

import numpy as np

from bayescout.model.arrays import Ints
from bayescout.runtime.jit import kernel


class Subsets(NamedTuple):
    """Those of `fewest` to `most` candidates, each together with the `required`: by size, then in colex order."""

    candidates: tuple[int, ...]
    fewest: int
    most: int
    required: tuple[int, ...] = ()

    @property
    def total(self) -> int:
        return sum(comb(len(self.candidates), size) for size in range(self.fewest, self.most + 1))

    def outcomes(self, sizes: tuple[int, ...]) -> float:
        """Of them all, if the variables have these numbers of states."""
        by_size = [1.0] + [0.0] * self.most
        for candidate in self.candidates:
            for size in range(self.most, 0, -1):
                by_size[size] += sizes[candidate] * by_size[size - 1]
        return sum(by_size[self.fewest :]) * prod(float(sizes[variable]) for variable in self.required)

    def most_outcomes(self, sizes: tuple[int, ...]) -> float:
        """Of any one."""
        largest = sorted(self.candidates, key=sizes.__getitem__, reverse=True)[: self.most]
        return prod(float(sizes[variable]) for variable in (*self.required, *largest))

    def take(self, numbers: range) -> Ints:
        """As the rows of a matrix."""
        sets = np.empty((len(numbers), len(self.required) + self.most), np.int32)
        sets[:, : len(self.required)] = self.required
        size, positions = self._positions(numbers.start)
        _count_on(np.array(self.candidates, np.int32), size, positions, sets)
        return sets

    def _positions(self, number: int) -> tuple[int, Ints]:
        """A subset's size, and its members' rising positions p among the candidates: number = Σ C(p[i], i + 1)."""
        size = self.fewest
        while number >= comb(len(self.candidates), size):
            number -= comb(len(self.candidates), size)
            size += 1
        positions = np.zeros(self.most, np.int64)
        position = len(self.candidates)
        for at in reversed(range(size)):
            while comb(position, at + 1) > number:
                position -= 1
            positions[at] = position
            number -= comb(position, at + 1)
        return size, positions


@kernel
def _count_on(candidates: Ints, size: int, positions: Ints, sets: Ints) -> None:
    """Write this subset and those after it into the last columns. The member that changes most often comes last."""
    last = sets.shape[1] - 1
    for row in range(len(sets)):
        for at in range(len(positions)):
            sets[row, last - at] = candidates[positions[at]] if at < size else -1
        moved = 0  # the first member that has room to move on
        while moved < size:
            following = positions[moved + 1] if moved + 1 < size else len(candidates)
            if positions[moved] + 1 < following:
                break
            moved += 1
        if moved < size:
            positions[moved] += 1
        else:
            size = moved = min(size + 1, len(positions))
        for at in range(moved):
            positions[at] = at
