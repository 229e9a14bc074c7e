"""A bound that tightens as the game is unrolled, where that matters most: AO* search over its parts, in rounds.

To begin with, the player is told variables until each candidate stands alone. Each round expands some parts, so that
nothing is told there until one more observation has been made. Small parts, which many cases share, are soon solved.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Self

import numpy as np

from bayescout.measures import UNIT_WORK
from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.policies.charges import charges_for
from bayescout.policies.game import STOP, Game, OnProgress, uncounted
from bayescout.policies.guide import Guide, indices_of
from bayescout.policies.items import Items, View
from bayescout.policies.moves import (
    Moves,
    Nodes,
    Results,
    add_moves,
    back_up,
    fill_best_items,
    join_parts,
    room_for_moves,
    room_for_nodes,
    weigh,
)
from bayescout.policies.parts import parts_of, room_for_parts, split
from bayescout.policies.relaxation import perfect_information
from bayescout.runtime.run import stop_if_due

GROWTH = 0.5  # of the number of expanded parts, in one round
LEAST_GROWTH = 0.02
NO_BETTER = 0.999  # a share of the bound from perfect information
CAUTION = 0.5  # the share of its bound that a guide expects from a part that was never expanded

ITEM_WORK = 400  # for each item of a part that gets its moves
RESULT_WORK = 4000
WORD_WORK = 30  # and besides, for each open item and each word of its row
CHILD_WORK = 150  # for each part that a result leaves, in each round
MULTIPLIER_WORK = 20  # and besides, for each multiplier
WORK_PER_BYTE = 50  # no search takes up memory faster
PART_BYTES = 450  # beside its row and its gains, with its share of the moves
MOST_BYTES = 2e10  # so that 32 bits can number all
PARTS_AT_ONCE = 20_000


class _Exhausted(Exception):
    """The work or the room has run out in the midst of a round."""


class Expansion:
    """It takes about so much work, and keeps to the memory limit. `items` are those of the `loosened` game."""

    def __init__(
        self,
        game: Game,
        items: Items,
        order: Ints,
        work: float,
        *,
        probation: float = math.inf,
        on_progress: OnProgress = uncounted,
    ) -> None:
        """`probation` is the work after which it gives up, if its bound is no better than perfect information's."""
        self._game = game
        self._items = items
        self._order = order  # of telling
        self._most_work = work
        self._probation = probation
        self.work = 0.0  # so far
        self._on_progress = on_progress
        self._most_gain = perfect_information(game)
        self._charges = charges_for(game, self._most_gain)

        words = len(items.masks.start)
        multipliers = len(self._charges.allowances)
        memory = min(game.measure.memory_limit, work / WORK_PER_BYTE, MOST_BYTES)
        bytes_each = PART_BYTES + 2 * 8 * (words + multipliers)  # a guide copies rows and gains
        room = int(memory / bytes_each) + 2 * len(game.sizes)
        self._parts = room_for_parts(room, words)
        self._nodes = room_for_nodes(room, multipliers)
        self._moves = room_for_moves(room)
        self._open_items = np.zeros(room, np.int16)
        self._is_expanded = np.zeros(room, bool)
        roots = np.empty(len(game.sizes), np.int32)
        self._roots = roots[: split(items.masks, items.masks.start.copy(), self._parts, roots)]

        # As of the last whole round
        self._upwards: Ints = np.zeros(0, np.int64)  # the parts, each after all that its moves leave
        self._expanded = self._upwards
        self.rounds_done = 0
        self.bound = math.inf
        self.is_solved = False  # so that no more work would help

    def rounds(self) -> Iterator[Self]:
        """Itself, after each round."""
        is_solved = np.zeros(len(self._charges.allowances), bool)
        focus = 0  # the multiplier at which the search is pressed
        with suppress(_Exhausted):
            while not self.is_solved:
                self._complete(focus)
                bounds = self._bounds()
                self.bound = min(self.bound, float(bounds.min()))
                self.rounds_done += 1
                yield self
                growth = min(GROWTH, (1 / self._share_used() - 1) / 2)
                if growth < LEAST_GROWTH:
                    return
                chosen = self._most_promising(focus, 1 + int(growth * len(self._expanded)))
                self._give_moves(chosen, expand=True)
                is_solved[focus] = not len(chosen)
                self.is_solved = bool(is_solved.all())
                focus = int(np.where(is_solved, np.inf, bounds).argmin())

    def guide(self) -> Guide:
        """The best moves found so far, in a game that `can_be_guided`.

        The search lowers the best bounds until they tie, so those are no guide. Caution favours what has been tried.
        """
        gains = CAUTION * self._nodes.gain[: len(self._upwards)]
        is_known = gains[:, 0] == 0
        is_known[self._expanded] = True
        known = np.flatnonzero(is_known)
        nodes = self._nodes._replace(gain=gains)
        moves = self._moves._replace(worth=np.zeros(self._moves.filled[0]))
        self._back_up(self._expanded, nodes, moves, focus=0)
        columns = np.full(len(known), STOP, np.int32)
        fill_best_items(known, nodes, moves, self._rounding, columns)
        return Guide(
            first_cell=self._game.first_cell,
            masks=self._items.masks,
            parts=parts_of(self._parts.rows[known]),
            columns=columns,
            indices=indices_of(gains[known], self._charges.by_candidate[0]),
        )

    def _complete(self, focus: int) -> None:
        """Give moves to the new parts, and to those that these leave, and then find all gains."""
        done = len(self._upwards)
        while done < (count := int(self._parts.filled[0])):
            self._give_moves(np.arange(done, count), expand=False)
            done = count
        upwards = np.argsort(self._open_items[:done], kind="stable")
        self._back_up(upwards, self._nodes, self._moves, focus)
        self.work += self._filled()[-1] * (CHILD_WORK + MULTIPLIER_WORK * len(self._charges.allowances))
        self._upwards, self._expanded = upwards, upwards[self._is_expanded[upwards]]

    def _give_moves(self, numbers: Ints, expand: bool) -> None:
        """In place of any that they had. A part that telling would not split is expanded in any case."""
        items = self._items
        words = len(items.masks.start)
        part_work = items.beliefs_work + items.scorer.work + ITEM_WORK * items.count
        result_work = items.scorer.work + RESULT_WORK
        results_each = len(self._game.owner) if expand else np.diff(items.first_cell).max()
        most_each = part_work + results_each * (result_work + WORD_WORK * words * items.count)
        scratch = np.empty(words, np.uint64)
        for unit in _units(numbers, 1 + int(UNIT_WORK / most_each)):
            view = items.view(self._parts.rows[unit])
            unknown = view.are_open[:, self._order]
            expands = expand | (view.are_open[:, : items.first_term].sum(axis=1) == 1) | ~unknown.any(axis=1)
            results = self._results(view, expands, told=self._order[unknown.argmax(axis=1)])
            open_items = view.are_open.sum(axis=1)
            self.work += len(unit) * part_work + (result_work + WORD_WORK * words * open_items)[results.parts].sum()
            self._open_items[unit] = open_items
            self._is_expanded[unit] = expands
            self._nodes.end_move[unit] = 0
            results = results._replace(parts=unit[results.parts])
            has_room = add_moves(results, items.masks, self._parts, self._nodes, self._moves, scratch)
            if not has_room or self.work > self._most_work or self._is_futile():
                raise _Exhausted
            self._on_progress(len(unit))

    def _is_futile(self) -> bool:
        return self.rounds_done > 0 and self.work > self._probation and self.bound > NO_BETTER * self._most_gain

    def _results(self, view: View, expands: Bools, told: Ints) -> Results:
        """Of the moves of the parts in view: each observation where one `expands`, and elsewhere the item `told`."""
        items = self._items
        game = items.game
        is_move = np.zeros_like(view.are_open)
        is_move[~expands, told[~expands]] = True
        _, prices, allowed = game.additions(view.states[expands, : items.first_term])
        is_move[expands, : items.first_term] = allowed & view.are_open[expands, : items.first_term]

        parts, cells = np.nonzero(is_move[:, items.owner])
        chances = items.beliefs(view)[parts, items.belief_of[cells]]
        possible = chances > 0
        parts, cells, chances = parts[possible], cells[possible], chances[possible]

        profits = items.rises(view, parts, cells, chances)
        if game.in_money:
            observed = np.flatnonzero(expands[parts])
            paid = prices[expands.cumsum()[parts[observed]] - 1, game.owner[cells[observed]]]
            profits[observed] += chances[observed] * (game.cell_rewards[cells[observed]] - paid)
        return Results(parts=parts, items=items.owner[cells], cells=cells, chances=chances, profits=profits)

    def _back_up(self, numbers: Ints, nodes: Nodes, moves: Moves, focus: int) -> None:
        curves = np.empty((2, len(self._charges.allowances)))
        for unit in _units(numbers, PARTS_AT_ONCE):
            back_up(unit, nodes, moves, self._charges, focus, curves)

    def _bounds(self) -> Floats:
        """One from each multiplier, by Lagrange's relaxation."""
        gains = np.empty(len(self._charges.allowances))
        join_parts(self._roots, self._nodes.gain, self._charges.delays, gains)
        return np.asarray(gains + self._charges.allowances + self._items.count * self._rounding)

    @cached_property
    def _rounding(self) -> float:
        """In the worth of one move."""
        game = self._game
        gross = self._most_gain + np.abs(game.cell_rewards).sum() + game.in_money * game.rules.cost_of(game.column)
        scale = self._items.scorer.scale
        return float(scale.rounding.error(np.abs(scale.prior).sum() + gross) + game.tolerance(gross, gross))

    def _most_promising(self, focus: int, count: int) -> Ints:
        """Up to so many of the parts that have not been expanded."""
        nodes = self._nodes
        weights = nodes.weight[: len(self._upwards)]
        weights[:] = 0
        weights[self._roots] = 1
        for unit in _units(self._upwards[::-1].copy(), PARTS_AT_ONCE):
            weigh(unit, nodes, self._moves, focus)
        weights[self._expanded] = 0
        hopeful = np.flatnonzero((weights > 0) & (nodes.gain[: len(weights), focus] > 0))
        if len(hopeful) <= count:
            return hopeful
        return np.sort(hopeful[np.argpartition(-weights[hopeful], count)[:count]])

    def _filled(self) -> tuple[int, int, int, int]:
        """How many parts, moves, results and children there are."""
        moves = int(self._moves.filled[0])
        results = int(self._moves.first_result[moves])
        return int(self._parts.filled[0]), moves, results, int(self._moves.first_child[results])

    def _share_used(self) -> float:
        """Of the work, or of whichever room is fullest."""
        rooms = map(len, (self._parts.rows, self._moves.item, self._moves.chance, self._moves.children))
        return max(self.work / self._most_work, *(filled / room for filled, room in zip(self._filled(), rooms)))


def _units(numbers: Ints, step: int) -> Iterator[Ints]:
    for first in range(0, len(numbers), step):
        stop_if_due()
        yield numbers[first : first + step]
