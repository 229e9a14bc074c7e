"""Divide all the sets into blocks, in each of which every left half goes with every right half.

A cut takes the sets that have members on both its sides, a block for each number on the left. Each side's own sets are
then divided in the same way, until no cut saves work.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bayescout.measures.halves import CALL_WORK, Branch, Cut, Cutter, Estimator, HalfScorer
from bayescout.rules import Rules
from bayescout.runtime.lanes import WIDTH
from bayescout.runtime.run import stop_if_due
from bayescout.search.effort import WORK_PER_SET
from bayescout.search.subsets import Subsets

WORK_PER_PAIR = 50.0  # of comparing one merit with the cutoff
NUMBERS_PER_SET = 8  # that a rectangle holds, if none of its sets is ruled out
DEEPER_CUTS = 2.0  # how many times dearer a set is taken to be if it is left to a side


class Block(NamedTuple):
    """Without a `cut`, its sets go straight to the ordinary scorer."""

    left: Subsets
    right: Subsets
    cut: Cut | None


class Division(NamedTuple):
    """The sets that have members among both groups of candidates; or, without a `cut`, all those within the right."""

    left: tuple[int, ...]
    right: tuple[int, ...]
    cut: Cut | None
    work: float = 0.0  # of scoring them

    def blocks(self, rules: Rules) -> list[Block]:
        left, right, cut, _ = self
        if cut is None:
            nothing = Subsets(left, fewest=0, most=0, required=rules.required)
            return [Block(nothing, Subsets(right, fewest=1, most=min(rules.room, len(right))), cut)]
        required_left = tuple(variable for variable in rules.required if variable in cut.left)
        required_right = tuple(variable for variable in rules.required if variable not in cut.left)
        return [
            Block(
                left=Subsets(left, fewest=size, most=size, required=required_left),
                right=Subsets(right, fewest=1, most=min(rules.room - size, len(right)), required=required_right),
                cut=cut,
            )
            for size in range(1, min(rules.room - 1, len(left)) + 1)
        ]


class Plan(NamedTuple):
    """How to score every set. Without `halves`, the ordinary scorer takes them all."""

    divisions: list[Division]
    shapes: list[tuple[int, int]]  # of each block's rectangles
    halves: HalfScorer | None


class Planner:
    """Chooses the cuts by estimated work, among those of a junction tree."""

    def __init__(self, estimator: Estimator, rules: Rules) -> None:
        self._estimator = estimator
        self._rules = rules
        self._sizes = estimator.scorer.measure.graph.sizes
        self._cutter = Cutter(estimator.scorer)

    def divisions(self) -> Iterator[Division]:
        """Each set is in the blocks of exactly one."""
        waiting = [(self._rules.optional, list(self._cutter.branches()))]
        while waiting:
            stop_if_due()
            candidates, branches = waiting.pop()
            branches = _dividing(branches, candidates)
            division = self._best(candidates, branches)
            yield division
            if division.cut:
                waiting += [(division.left, branches), (division.right, branches)]

    def _work(self, block: Block) -> float:
        left = block.left.outcomes(self._sizes)
        right = block.right.outcomes(self._sizes)
        sets = block.left.total * block.right.total
        if block.cut is None:
            return left * right * self._estimator.scorer.work + WORK_PER_SET * sets
        if min(self._most_halves(block)) < WIDTH:
            return math.inf
        return (
            self._estimator.work(self._estimator.effort(block.cut), left + right, left * right) + WORK_PER_PAIR * sets
        )

    def shape(self, block: Block, work: float) -> tuple[int, int]:
        """Of rectangles of about so much work: as square as the block allows, so that a table serves the most sets."""
        rows = block.left.total
        columns = block.right.total
        most_rows, most_columns = self._most_halves(block)
        sets = min(rows * columns * work / self._work(block), self._estimator.most_numbers / NUMBERS_PER_SET)
        width = min(max(math.sqrt(sets), sets / rows), most_columns, columns)
        height = min(sets / width, most_rows)
        return _evenly(rows, height), _evenly(columns, width)

    def _most_halves(self, block: Block) -> list[float]:
        """On each side, whose tables fit the memory limit at once."""
        row_size = self._estimator.effort(block.cut).row_size if block.cut else 0
        sides = block.left, block.right
        return [self._estimator.most_numbers / (1 + 2 * row_size * side.most_outcomes(self._sizes)) for side in sides]

    def _best(self, candidates: tuple[int, ...], branches: list[Branch]) -> Division:
        """The cut that promises the least work for all the sets, those of its sides included."""
        best = uncut = self._division((), candidates, None)
        least = math.inf
        if uncut.work < self._rules.room * CALL_WORK:
            return uncut
        for branch in _narrowest(branches, candidates):
            cut = self._cutter.cut(branch.among(range(len(self._sizes))))
            left = branch.among(candidates)
            right = tuple(candidate for candidate in candidates if candidate not in cut.left)
            division = self._division(left, right, cut)
            inside = self._division((), left, None).work + self._division((), right, None).work
            across = uncut.work - inside
            if 0 < division.work < across:
                promise = division.work * (1 + DEEPER_CUTS * inside / across)
                if promise < least:
                    best = division
                    least = promise
        return best

    def _division(self, left: tuple[int, ...], right: tuple[int, ...], cut: Cut | None) -> Division:
        division = Division(left, right, cut)
        return division._replace(work=sum(map(self._work, division.blocks(self._rules))))


def _dividing(branches: list[Branch], candidates: Iterable[int]) -> list[Branch]:
    """Those with candidates on both sides."""
    bits = sum(1 << candidate for candidate in candidates)
    return [branch for branch in branches if 0 != branch.variables & bits != bits]


def _narrowest(branches: list[Branch], candidates: tuple[int, ...]) -> Iterator[Branch]:
    """Each that divides the candidates more evenly than any other that is as narrow."""
    bits = sum(1 << candidate for candidate in candidates)
    imbalances = [abs(2 * (branch.variables & bits).bit_count() - len(candidates)) for branch in branches]
    least = math.inf
    for branch, imbalance in sorted(zip(branches, imbalances), key=lambda pair: (pair[0].states, pair[1])):
        if imbalance < least:
            least = imbalance
            yield branch


def _evenly(total: int, most: float) -> int:
    """The length of equal runs of about so many at most."""
    return math.ceil(total / math.ceil(total / max(int(most), 1)))
