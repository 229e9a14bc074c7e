"""A graph of parts and their *moves*, and the kernels that grow it and bound it.

A part that has been *expanded* has a move for each candidate that it allows. Any other has one move, in which a
variable is told for free and in no time. No player loses by being told, so in either case

    gain(p) ≤ max(0, max over the moves m of Q(m))
    Q(m)    = profit(m) − charge(m) + γ Σ_y P(y | p) joinᵢ gain(pᵢ)

Here the pᵢ are the parts that the result y leaves of p, and a profit includes the rise in merit. Each gain is a curve,
as in `charges`.
"""

from typing import NamedTuple

import numpy as np

from bayescout.model.arrays import Floats, Ints
from bayescout.policies.charges import Charges, join
from bayescout.policies.parts import Bits, Masks, Parts, settle, split
from bayescout.runtime.jit import inlined_kernel, kernel

SHARPNESS = 100.0  # a move counts e times less for each 1 / SHARPNESS of the part's gain by which it trails


class Nodes(NamedTuple):
    """For each part."""

    first_move: Ints
    end_move: Ints
    gain: Floats
    weight: Floats  # how much it bears on the whole game's bound


class Moves(NamedTuple):
    """Moves, their results, and the parts that those leave. Each kind is laid end to end."""

    filled: Ints  # one number: how many moves there are
    item: Ints  # that is observed or told
    profit: Floats
    worth: Floats  # Q, at the multiplier in focus
    first_result: Ints  # and then the end
    chance: Floats  # by result
    first_child: Ints  # by result, and then the end
    children: Ints


class Results(NamedTuple):
    """Those of some new moves, part by part and cell by cell."""

    parts: Ints
    items: Ints
    cells: Ints
    chances: Floats
    profits: Floats  # times the chances


def room_for_nodes(parts: int, multipliers: int) -> Nodes:
    return Nodes(
        first_move=np.zeros(parts, np.int32),
        end_move=np.zeros(parts, np.int32),
        gain=np.zeros((parts, multipliers)),
        weight=np.zeros(parts),
    )


def room_for_moves(parts: int) -> Moves:
    """For as many as so many parts usually have. What is never used takes no memory."""
    moves, results, children = 4 * parts, 9 * parts, 40 * parts
    return Moves(
        filled=np.zeros(1, np.int64),
        item=np.zeros(moves, np.int32),
        profit=np.zeros(moves),
        worth=np.zeros(moves),
        first_result=np.zeros(moves + 1, np.int32),
        chance=np.zeros(results),
        first_child=np.zeros(results + 1, np.int32),
        children=np.zeros(children, np.int32),
    )


@kernel
def add_moves(new: Results, masks: Masks, parts: Parts, nodes: Nodes, moves: Moves, row: Bits) -> bool:
    """Give the parts these moves, in place of any that they had. False if the room ran out. `row` is scratch space."""
    for at in range(len(new.parts)):
        part = new.parts[at]
        result = moves.first_result[moves.filled[0]]
        first_child = moves.first_child[result]
        if not (
            moves.filled[0] < len(moves.item)
            and result < len(moves.chance)
            and first_child + masks.candidates <= len(moves.children)
            and parts.filled[0] + masks.candidates < len(parts.rows)
        ):
            return False
        is_new_part = at == 0 or part != new.parts[at - 1]
        if is_new_part:
            nodes.first_move[part] = moves.filled[0]
        if is_new_part or new.items[at] != new.items[at - 1]:
            moves.item[moves.filled[0]] = new.items[at]
            moves.filled[0] += 1
            nodes.end_move[part] = moves.filled[0]
        moves.profit[moves.filled[0] - 1] += new.profits[at]
        moves.first_result[moves.filled[0]] = result + 1
        moves.chance[result] = new.chances[at]
        settle(masks, parts.rows[part], new.cells[at], row)
        moves.first_child[result + 1] = first_child + split(masks, row, parts, moves.children[first_child:])
    return True


@kernel
def back_up(numbers: Ints, nodes: Nodes, moves: Moves, charges: Charges, focus: int, curves: Floats) -> None:
    """The gains of these parts, in turn. Each must come after those that its moves leave. Two `curves` are scratch."""
    worth = curves[0]
    joined = curves[1]
    for part in numbers:
        gain = nodes.gain[part]
        for at in range(len(gain)):
            gain[at] = 0.0
        for move in range(nodes.first_move[part], nodes.end_move[part]):
            item = moves.item[move]
            is_told = item >= len(charges.by_candidate)
            discount = 1.0 if is_told else charges.discount
            for at in range(len(gain)):
                worth[at] = moves.profit[move] - (0.0 if is_told else charges.by_candidate[item, at])
            for result in range(moves.first_result[move], moves.first_result[move + 1]):
                children = moves.children[moves.first_child[result] : moves.first_child[result + 1]]
                join_parts(children, nodes.gain, charges.delays, joined)
                share = discount * moves.chance[result]
                for at in range(len(gain)):
                    worth[at] += share * joined[at]
            for at in range(len(gain)):
                gain[at] = max(gain[at], worth[at])
            moves.worth[move] = worth[focus]


@kernel
def join_parts(numbers: Ints, gains: Floats, delays: Floats, joined: Floats) -> None:
    """`joined` becomes the gain curve of these parts together."""
    for at in range(len(joined)):
        joined[at] = gains[numbers[0], at] if len(numbers) else 0.0
    for part in numbers[1:]:
        if gains[part, 0]:
            join(joined, gains[part], delays)


@kernel
def weigh(numbers: Ints, nodes: Nodes, moves: Moves, focus: int) -> None:
    """Pass the weights of these parts on, in turn, to those that their moves leave.

    A weight is like the chance of meeting the part, for a player who prefers the moves that look best. Moves that tie
    share more than the whole: all of them must be lowered, but they lead to many of the same parts.
    """
    for part in numbers:
        gain = nodes.gain[part, focus]
        if not (gain and nodes.weight[part]):
            continue
        total = 0.0
        for move in range(nodes.first_move[part], nodes.end_move[part]):
            total += _appeal(moves.worth[move], gain)
        for move in range(nodes.first_move[part], nodes.end_move[part]):
            weight = nodes.weight[part] * _appeal(moves.worth[move], gain) / np.sqrt(total)
            for result in range(moves.first_result[move], moves.first_result[move + 1]):
                for child in moves.children[moves.first_child[result] : moves.first_child[result + 1]]:
                    nodes.weight[child] += weight * moves.chance[result]


@inlined_kernel
def _appeal(worth: float, gain: float) -> float:
    return float(np.exp(SHARPNESS * (worth / gain - 1)))


@kernel
def fill_best_items(numbers: Ints, nodes: Nodes, moves: Moves, least: float, best: Ints) -> None:
    """That of each part's best move, where one is worth over so much."""
    for at, part in enumerate(numbers):
        most = least
        for move in range(nodes.first_move[part], nodes.end_move[part]):
            if moves.worth[move] > most:
                most = moves.worth[move]
                best[at] = moves.item[move]
