"""A rule for the cases whose parts have all been searched: the best move of the part with the highest index."""

from typing import NamedTuple

import numpy as np

from bayescout.model.arrays import Floats, Ints
from bayescout.policies.game import STOP, Game
from bayescout.policies.parts import NO_PART, Bits, Masks, Parts, number_of, settle, take_part
from bayescout.policies.relaxation import loosened
from bayescout.runtime.jit import kernel

UNKNOWN = -2  # in place of a choice


class Guide(NamedTuple):
    first_cell: Ints  # of each candidate
    masks: Masks
    parts: Parts
    columns: Ints  # the best move of each part, or STOP
    indices: Floats

    def __call__(self, cases: Ints) -> Ints:
        choices = np.empty(len(cases), np.int64)
        _choose(self, np.ascontiguousarray(cases, np.int32), choices, np.empty((2, len(self.masks.start)), np.uint64))
        return choices


def can_be_guided(game: Game) -> bool:
    """Parts know nothing of limits, of the delay to other parts' decisions, or of costs that break ties."""
    rules = game.rules
    loose = loosened(game)
    has_all_rules = loose.rules.groups == rules.groups and loose.results == game.results and not rules.required
    is_unlimited = game.longest == len(game.sizes) and rules.cost_of(rules.candidates) <= rules.limits.budget
    return game.in_money and has_all_rules and is_unlimited and (game.discount == 1 or not game.measure.terms)


def indices_of(gains: Floats, multipliers: Floats) -> Floats:
    """Gittins's, roughly: the charge at which each gain curve ends. Its last observation costs it one for one."""
    last = (gains > 0).sum(axis=1) - 1
    return np.asarray(multipliers[last] + gains[np.arange(len(gains)), last])


@kernel
def _choose(guide: Guide, cases: Ints, choices: Ints, scratch: Bits) -> None:
    row = scratch[0]
    part = scratch[1]
    for at, case in enumerate(cases):
        for word in range(len(row)):
            row[word] = guide.masks.start[word]
        for column, result in enumerate(case):
            if result >= 0:
                settle(guide.masks, row, guide.first_cell[column] + result, row)
        choices[at] = STOP
        highest = -np.inf
        while take_part(guide.masks, row, part):
            number = number_of(guide.parts, part)
            if number == NO_PART:
                choices[at] = UNKNOWN
                break
            if guide.columns[number] != STOP and guide.indices[number] > highest:
                highest = guide.indices[number]
                choices[at] = guide.columns[number]
