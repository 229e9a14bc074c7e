"""The kernel that scores pairs of halves: a matrix product, with the merits taken before it leaves the registers."""

from typing import NamedTuple

import numpy as np

from bayescout.measures.readings import Readings, take_readings
from bayescout.measures.work import UNIT_WORK
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.jit import kernel
from bayescout.runtime.lanes import WIDTH, load, spread, store, workspace
from bayescout.runtime.run import stop_if_due


class Factor(NamedTuple):
    """One side of the products."""

    values: Floats  # a row for each half, context and outcome
    start: Ints  # each half's first row, and then the count of all
    column: Ints  # of `values`, for each product


class Products(NamedTuple):
    """Each cell is Σ weight × left × right over a run of products. The readings take one merit of all the cells."""

    left: Factor
    right: Factor
    weights: Floats  # (context, product)
    cell_start: Ints
    readings: Readings

    def swapped(self) -> "Products":
        return self._replace(left=self.right, right=self.left)


class _Scratch(NamedTuple):
    tile: Floats  # (context, outcome, product): the weighted factors of `WIDTH` right halves, a lane each
    cells: Floats
    next_cells: Floats  # under the next outcome of the left half
    merit: Floats


def all_pairs(products: Products) -> Floats:
    """The merits, with a row for each left half and a column for each right one."""
    lefts = len(products.left.start) - 1
    rights = len(products.right.start) - 1
    if lefts * _tiles(rights) > rights * _tiles(lefts):
        return all_pairs(products.swapped()).T
    in_lanes = np.argsort(np.diff(products.right.start), kind="stable")  # a tile takes as long as its most outcomes
    by_lane = _merits(products, in_lanes, np.arange(lefts * _tiles(rights)))
    merits = np.empty((rights, lefts))
    merits[in_lanes] = by_lane.reshape(-1, lefts, WIDTH).transpose(0, 2, 1).reshape(-1, lefts)[:rights]
    return merits.T


def some_pairs(products: Products, left: Ints, right: Ints) -> Floats:
    """The merit of each left half with the right half beside it."""
    lefts = len(products.left.start) - 1
    rights = len(products.right.start) - 1
    if lefts > rights:
        return some_pairs(products.swapped(), right, left)
    uses = np.bincount(right, minlength=rights)  # halves that are used as often tend to have the same partners
    in_lanes = np.lexsort((uses, np.diff(products.right.start)))
    tile, lane = np.divmod(in_lanes.argsort()[right], WIDTH)
    tasks, task = np.unique(tile * lefts + left, return_inverse=True)
    return np.asarray(_merits(products, in_lanes, tasks)[task, lane])


def _tiles(halves: int) -> int:
    return -(-halves // WIDTH)


def _merits(products: Products, in_lanes: Ints, tasks: Ints) -> Floats:
    """A row of lanes for each task, which is a tile's number times the count of left halves, plus a left half."""
    left_rows, right_rows = (int(np.diff(factor.start).max()) for factor in (products.left, products.right))
    contexts, count = products.weights.shape
    cells = len(products.cell_start)
    scratch = _Scratch(
        tile=workspace(right_rows * count), cells=workspace(cells), next_cells=workspace(cells), merit=workspace(1)
    )
    merits = np.empty((len(tasks), WIDTH))
    step = 1 + int(UNIT_WORK * contexts / (WIDTH * left_rows * right_rows * (count + cells)))
    for first in range(0, len(tasks), step):
        stop_if_due()
        _multiply(products, in_lanes, tasks[first : first + step], scratch, merits[first : first + step])
    return merits


@kernel
def _multiply(products: Products, in_lanes: Ints, tasks: Ints, scratch: _Scratch, merits: Floats) -> None:
    """merit = Σ merit(cells(g, y, o)), over contexts g and outcomes y of the left half and o of the right.

    Two outcomes y are taken at once, so that each load of the tile serves twice.
    """
    values, start, column = products.left
    contexts, count = products.weights.shape
    cell_start = products.cell_start
    held = -1
    right_outcomes = 0
    for task in range(len(tasks)):
        tile, half = divmod(tasks[task], len(start) - 1)
        if tile != held:
            right_outcomes = _fill_tile(products, in_lanes[tile * WIDTH : (tile + 1) * WIDTH], scratch.tile)
            held = tile
        left_outcomes = (start[half + 1] - start[half]) // contexts
        total = spread(merits, 0.0)
        for right_row in range(contexts * right_outcomes):
            first = start[half] + right_row // right_outcomes * left_outcomes
            last = first + left_outcomes - 1
            for row in range(first, last + 1, 2):
                factors = values[row]
                next_factors = values[min(row + 1, last)]
                for cell in range(len(cell_start) - 1):
                    this = spread(merits, 0.0)
                    following = spread(merits, 0.0)
                    for product in range(np.uint64(cell_start[cell]), np.uint64(cell_start[cell + 1])):
                        lanes = load(scratch.tile, right_row * count + np.int64(product))
                        at = np.uint64(column[product])  # unsigned, or it would be tested for a negative value
                        this += lanes * factors[at]
                        following += lanes * next_factors[at]
                    store(scratch.cells, 1 + cell, this)
                    store(scratch.next_cells, 1 + cell, following)
                take_readings(products.readings, np.int64(0), scratch.cells, scratch.merit)
                total += load(scratch.merit, 0)
                if row < last:
                    take_readings(products.readings, np.int64(0), scratch.next_cells, scratch.merit)
                    total += load(scratch.merit, 0)
        store(merits, task, total)


@kernel
def _fill_tile(products: Products, halves: Ints, tile: Floats) -> int:
    """Put each right half into a lane, padded with impossible outcomes to the most that any has. Gives that number."""
    values, start, column = products.right
    weights = products.weights
    contexts, count = weights.shape
    most = 0
    for half in halves:
        most = max(most, (start[half + 1] - start[half]) // contexts)
    for row in range(contexts * most * count):
        store(tile, row, 0.0)
    for context in range(contexts):
        for outcome in range(most):
            first = (context * most + outcome) * count
            for lane in range(len(halves)):
                half = halves[lane]
                outcomes = (start[half + 1] - start[half]) // contexts
                if outcome < outcomes:
                    factors = values[start[half] + context * outcomes + outcome]
                    for product in range(count):
                        weighted = weights[context, product] * factors[np.uint64(column[product])]
                        tile[np.uint64(first + product), lane] = weighted
    return most
