"""The kernel that scores pairs of halves: a matrix product, with the merits taken before it leaves the registers."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from bayescout.measures.readings import TINY
from bayescout.measures.work import UNIT_WORK
from bayescout.model.arrays import Floats, Ints, lengths
from bayescout.runtime.jit import inlined_kernel, kernel
from bayescout.runtime.lanes import WIDTH, larger, load, log2, spread, store, workspace
from bayescout.runtime.run import stop_if_due

TILE_ROWS = 8  # filling a tile takes as long as multiplying it by so many rows


class Role(IntEnum):
    """What a cell b does to the merit, and to a number h that is held from one cell to the next and starts at 0."""

    LOGARITHM = 0  # merit += coefficient × b log₂ b
    CHOICE = 1  # h = max(h, b)
    LAST_CHOICE = 2  # merit += max(h, b), and h = 0
    SQUARE = 3  # h += b²
    NUMERATOR = 4  # h += b
    DIVISOR = 5  # merit += h / b, and h = 0


class Cells(NamedTuple):
    """Each is Σ weight × left × right, over a run of products."""

    start: Ints  # of each one's products, and then the count of all
    roles: Ints
    coefficients: Floats


class Factor(NamedTuple):
    """One side of the products."""

    values: Floats  # a row for each outcome of each half
    start: Ints  # each half's first row, and then the count of all
    column: Ints  # of `values`, for each product

    @property
    def halves(self) -> int:
        return len(self.start) - 1


class Products(NamedTuple):
    left: Factor
    right: Factor
    weights: Floats  # for each product
    cells: Cells

    def swapped(self) -> "Products":
        return Products(left=self.right, right=self.left, weights=self.weights, cells=self.cells)


class _Tasks(NamedTuple):
    """A task multiplies one left half by a *tile*: `WIDTH` successive outcomes of the right halves, a lane each."""

    number: Ints  # the tile's number times the count of left halves, plus the left half
    place: Ints  # in the output, from which the right halves are counted


def all_pairs(products: Products) -> Floats:
    """The merits, with a row for each left half and a column for each right one."""
    left, right = products.left, products.right
    if _passes(left, right) > _passes(right, left):
        return all_pairs(products.swapped()).T
    owners = _owners(products.right)
    numbers = np.arange(_tiles(len(owners)) * left.halves)
    merits = np.zeros((left.halves, right.halves))
    _add_merits(products, owners, _Tasks(number=numbers, place=numbers % left.halves * right.halves), merits.ravel())
    return merits


def some_pairs(products: Products, left: Ints, right: Ints) -> Floats:
    """The merit of each left half with the right half beside it."""
    owners = _owners(products.right)
    outcome_start = products.right.start
    first_tile = outcome_start[right] // WIDTH
    spans = _tiles(outcome_start[right + 1]) - first_tile
    pair = np.arange(len(right)).repeat(spans)  # and `tile`, for each tile in which a pair's right half lies
    tile = np.arange(len(pair)) + (first_tile - spans.cumsum() + spans)[pair]
    numbers, task = np.unique(tile * products.left.halves + left[pair], return_inverse=True)
    places = WIDTH * np.arange(len(numbers)) - owners[numbers // products.left.halves * WIDTH]
    merits = np.zeros(WIDTH * len(numbers))
    _add_merits(products, owners, _Tasks(number=numbers, place=places), merits)
    return np.asarray(np.bincount(pair, merits[places[task] + right[pair]]), float)


def _tiles(outcomes: Any) -> Any:
    return -(-outcomes // WIDTH)


def _passes(left: Factor, right: Factor) -> int:
    """Over a tile, roughly: each left half takes one more, to add up its lanes."""
    return int(_tiles(len(right.values)) * (len(left.values) + left.halves + TILE_ROWS))


def _owners(factor: Factor) -> Ints:
    """The half of each outcome."""
    return np.arange(factor.halves).repeat(lengths(factor.start))


def _add_merits(products: Products, owners: Ints, tasks: _Tasks, merits: Floats) -> None:
    work = workspace(len(products.weights) + 1)
    task_work = WIDTH * len(work) * len(products.left.values) / products.left.halves
    step = 1 + int(UNIT_WORK / task_work)
    for first in range(0, len(tasks.number), step):
        stop_if_due()
        run = slice(first, first + step)
        _multiply(products, owners, tasks.number[run], tasks.place[run], work, merits)


@kernel
def _multiply(products: Products, owners: Ints, numbers: Ints, places: Ints, work: Floats, merits: Floats) -> None:
    """merit += Σ merit(cells(y, o)), over outcomes y of the left half and o in the tile.

    `work` holds the tile, and then a spare row. Two outcomes y are taken at once, so that each load serves twice.
    """
    values, start, column = products.left
    cells = products.cells
    spare = len(work) - 1
    held_tile = -1
    lane_owners = owners[:0]
    for task in range(len(numbers)):
        tile, half = divmod(numbers[task], len(start) - 1)
        if tile != held_tile:
            held_tile = tile
            lane_owners = owners[tile * WIDTH : (tile + 1) * WIDTH]
            _fill_tile(products, tile * WIDTH, work)
        merit = spread(work, 0.0)
        last = start[half + 1] - 1
        for row in range(start[half], last + 1, 2):
            factors = values[row]
            next_factors = values[min(row + 1, last)]
            held = next_held = spread(work, 0.0)
            for cell in range(len(cells.roles)):
                this = following = spread(work, 0.0)
                for product in range(np.uint64(cells.start[cell]), np.uint64(cells.start[cell + 1])):
                    lanes = load(work, np.int64(product))
                    at = np.uint64(column[product])  # unsigned, or it would be tested for a negative value
                    this += lanes * factors[at]
                    following += lanes * next_factors[at]
                merit, held = _take(cells.roles[cell], cells.coefficients[cell], this, merit, held)
                if row < last:
                    merit, next_held = _take(cells.roles[cell], cells.coefficients[cell], following, merit, next_held)
        store(work, spare, merit)
        for lane in range(len(lane_owners)):
            merits[np.uint64(places[task] + lane_owners[lane])] += work[np.uint64(spare), lane]


@inlined_kernel
def _take(role: int, coefficient: float, cell: Any, merit: Any, held: Any) -> tuple[Any, Any]:
    """The merit and the held number, once the cell has played its role."""
    if role == Role.LOGARITHM:
        return merit + cell * coefficient * log2(cell), held
    if role == Role.CHOICE:
        return merit, larger(cell, held)
    if role == Role.LAST_CHOICE:
        return merit + larger(cell, held), held * 0.0
    if role == Role.SQUARE:
        return merit, held + cell * cell
    if role == Role.NUMERATOR:
        return merit, held + cell
    return merit + held / larger(cell, TINY), held * 0.0


@kernel
def _fill_tile(products: Products, first_outcome: int, tile: Floats) -> None:
    """A row for each product, with the weighted factors. Lanes past the last outcome are left as they are."""
    values, _, column = products.right
    weights = products.weights
    for lane in range(min(WIDTH, len(values) - first_outcome)):
        factors = values[first_outcome + lane]
        for product in range(len(weights)):
            tile[product, lane] = weights[product] * factors[np.uint64(column[product])]
