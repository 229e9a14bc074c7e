"""Cut a hypergraph in two where it is thinnest, by annealing."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.runtime.jit import kernel

RESTARTS = 12
MOST_MOVES = 400_000  # in one restart


class Hypergraph(NamedTuple):
    """Item i is joined to nets[net_start[i]:net_start[i + 1]]. A net with items on both sides is cut."""

    net_start: Ints
    nets: Ints
    price: Floats  # of cutting each net
    load: Ints  # of each item; the sides should carry similar loads


class _Cut(NamedTuple):
    is_right: Bools  # for each item
    pins: Ints  # for each net, how many items it joins
    right_pins: Ints  # how many of those are on the right


class Bisection(NamedTuple):
    is_right: Bools  # for each item
    ratio: float  # the price of the cut over the product of the loads


def bisect(graph: Hypergraph) -> Bools | None:
    """The side of each item in the cut of the least ratio; None if no cut is fair."""
    best = min(bisections(graph), key=lambda found: found.ratio, default=None)
    return None if best is None else best.is_right


def bisections(graph: Hypergraph, apart: Sequence[int] = ()) -> Iterator[Bisection]:
    """The best fair cut of each restart that finds one. Two items may be kept `apart`."""
    random = np.random.default_rng(0)
    items = len(graph.load)
    steps = min(MOST_MOVES, items * (20 + 6 * items))
    item_of_pin = np.repeat(np.arange(items), np.diff(graph.net_start))
    movable = np.delete(np.arange(items), list(apart))
    for restart in range(RESTARTS):
        is_right = random.random(items) < 0.5 if restart else np.arange(items) < items // 2
        is_right[list(apart)] = np.arange(len(apart)) > 0
        cut = _Cut(
            is_right=is_right,
            pins=np.bincount(graph.nets, minlength=len(graph.price)),
            right_pins=np.bincount(graph.nets[is_right[item_of_pin]], minlength=len(graph.price)),
        )
        moves = movable[random.integers(len(movable), size=steps)]
        luck = random.exponential(size=steps)
        sides = np.zeros(items, bool)
        ratio = _anneal(graph, cut, moves, luck, sides)
        if ratio < math.inf:
            yield Bisection(is_right=sides, ratio=ratio)


@kernel
def _anneal(graph: Hypergraph, cut: _Cut, moves: Ints, luck: Floats, best_sides: Bools) -> float:
    """The least ratio cut, price / (left load × right load), with at least a quarter of the load on each side.

    Step s offers item moves[s] the other side, and takes it by Metropolis's rule: if the energy rises by no more than
    the temperature × luck[s], which is exponentially distributed. The sides of the best cut go into `best_sides`.
    """
    price = 0.0
    mean_price = 1e-300
    for net in range(len(cut.pins)):
        price += graph.price[net] * (0 < cut.right_pins[net] < cut.pins[net])
        mean_price += graph.price[net] / len(cut.pins)
    right_load = 0
    total = 0
    for item in range(len(graph.load)):
        right_load += graph.load[item] * cut.is_right[item]
        total += graph.load[item]
    best_ratio = math.inf
    for step in range(len(moves)):
        item = moves[step]
        sign = 1 - 2 * cut.is_right[item]
        new_load = right_load + sign * graph.load[item]
        lighter = min(new_load, total - new_load)
        is_fair = 4 * lighter >= total
        if not is_fair and lighter < min(right_load, total - right_load):
            continue
        nets = graph.nets[graph.net_start[item] : graph.net_start[item + 1]]
        change = 0.0
        for net in nets:
            was_cut = 0 < cut.right_pins[net] < cut.pins[net]
            is_cut = 0 < cut.right_pins[net] + sign < cut.pins[net]
            change += graph.price[net] * (int(is_cut) - int(was_cut))
        # Moving towards an even split is worth what it does to the ratio.
        product = new_load * (total - new_load)
        pull = (price + mean_price) * (product - right_load * (total - right_load)) / (total * total / 4)
        cooling = 0.5 - 0.45 * step / len(moves)
        if change - pull > luck[step] * mean_price * cooling:
            continue
        for net in nets:
            cut.right_pins[net] += sign
        cut.is_right[item] = not cut.is_right[item]
        price += change
        right_load = new_load
        if is_fair and 4 * step >= len(moves):
            ratio = (max(price, 0.0) + 0.01 * mean_price) / product
            if ratio < best_ratio * (1 - 1e-9):
                best_ratio = ratio
                for other in range(len(best_sides)):
                    best_sides[other] = cut.is_right[other]
    return best_ratio
