"""The kernels that take merits of beliefs, a belief to a lane: the loss functions of the thesis's chapter 4.

In the formulas, b(x) = P(x, outcome) is a belief that is not normalised, and m = Σ b(x) is the outcome's probability.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from bayescout.measures.sets import state_space
from bayescout.measures.terms import Kind, Measure, Term
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.jit import kernel
from bayescout.runtime.lanes import WIDTH, beyond, larger, load, log2, spread, store, workspace
from bayescout.runtime.rounding import CANCELLATION

TINY = 1e-300  # divides in place of a probability of 0
UNSPLIT = np.ones(1, np.int64)


class Readings(NamedTuple):
    """What to read from a workspace. Reading r has a table of `cells[r]` × `splits[r]` of its rows.

    Each column of that table is one belief: a split is a state of one more observed variable.
    """

    kind: Ints
    cells: Ints
    splits: Ints
    query: Ints  # the first query that it reads
    column: Ints  # of the output, never falling from one reading to the next
    weight_start: Ints
    actions: Ints
    weights: Floats
    query_start: Ints  # in `rows`
    rows: Ints  # of the workspace, for each cell of each query; after a propagation the last holds m


def readings_of(measure: Measure, splits: Ints, query_start: Ints, rows: Ints) -> Readings:
    """Each term, once for each of the variables that have these numbers of `splits`, each into a column of its own."""
    terms = measure.terms
    weight_starts = accumulate((term.weights.size for term in terms), initial=0)
    by_term = [
        (term.kind, measure.cells(term), len(term.parts), start, len(term.weights))
        for term, start in zip(terms, weight_starts)
    ]
    kind, cells, parts, weight_start, actions = np.array(by_term * len(splits), np.int64).T.copy()
    return Readings(
        kind=kind,
        cells=cells,
        splits=splits.repeat(len(terms)),
        query=parts.cumsum() - parts,
        column=np.arange(len(parts)),
        weight_start=weight_start,
        actions=actions,
        weights=kernel_weights(terms),
        query_start=np.asarray(query_start, np.int64),
        rows=np.asarray(rows, np.int64),
    )


def table_readings(measure: Measure) -> Readings:
    """Each term, from a table that has the terms' cells side by side. They are for `merits_of`."""
    sizes = [state_space(measure.graph, part) for term in measure.terms for part in term.parts]
    query_start = np.array(list(accumulate(sizes, initial=0)))
    return readings_of(measure, UNSPLIT, query_start=query_start, rows=np.arange(1, 1 + sum(sizes)))


def side_by_side(readings: Readings, chosen: Ints) -> tuple[Readings, int]:
    """Only these readings, each into columns of its own; and the number of columns."""
    kind = readings.kind[chosen]
    cells = readings.cells[chosen]
    splits = readings.splits[chosen]
    widths = np.where(kind == Kind.CELLS.value, cells * splits, 1)
    ends = widths.cumsum()
    narrowed = readings._replace(
        kind=kind,
        cells=cells,
        splits=splits,
        query=readings.query[chosen],
        column=ends - widths,
        weight_start=readings.weight_start[chosen],
        actions=readings.actions[chosen],
    )
    return narrowed, int(ends[-1])


def queries_read(readings: Readings, chosen: Ints) -> Ints:
    """By the chosen readings. Each has the queries up to the next one's first, and the last query is nobody's."""
    is_chosen = np.zeros(len(readings.query), bool)
    is_chosen[chosen] = True
    reader = readings.query.searchsorted(np.arange(len(readings.query_start) - 2), "right") - 1
    return np.flatnonzero(is_chosen[reader])


def as_cells(readings: Readings) -> Readings:
    """The same beliefs, but copied out side by side, with no merit taken."""
    widths = readings.cells * readings.splits
    return readings._replace(kind=np.full(len(widths), Kind.CELLS.value), column=widths.cumsum() - widths)


def kernel_weights(terms: Sequence[Term]) -> Floats:
    """The kernel divides a squared mean by the sum of all cells, which counts the probability once for each part."""
    counts = (len(term.parts) if term.kind == Kind.VARIANCE else 1 for term in terms)
    return np.concatenate([term.weights.ravel() * count**0.5 for term, count in zip(terms, counts)])


def merits_of(readings: Readings, table: Floats, columns: int) -> Floats:
    """Take `table_readings` from each row of a table."""
    merits = np.empty((len(table), columns))
    _read_table(readings, table, workspace(1 + table.shape[1]), workspace(columns), merits)
    return merits


@kernel
def _read_table(readings: Readings, table: Floats, work: Floats, merits: Floats, out: Floats) -> None:
    """Each row of the table goes into a lane, from row 1 of `work` on: row 0 stands for a cell that is always 0."""
    for block in range(0, len(table), WIDTH):
        lanes = min(WIDTH, len(table) - block)
        for lane in range(lanes):
            for cell in range(table.shape[1]):
                work[1 + cell, lane] = table[block + lane, cell]
        take_readings(readings, np.int64(0), work, merits)
        for lane in range(lanes):
            for column in range(len(merits)):
                out[block + lane, column] = merits[column, lane]


@kernel
def take_readings(readings: Readings, first: int | np.int64, work: Floats, merits: Floats) -> None:
    """Make each column of `merits` the sum of its readings, from the `first` on, over their splits."""
    rows = readings.rows
    for column in range(readings.column[first], len(merits)):
        store(merits, column, 0.0)
    for reading in range(first, len(readings.kind)):
        kind = readings.kind[reading]
        cells = readings.cells[reading]
        splits = readings.splits[reading]
        column = readings.column[reading]
        weight = readings.weight_start[reading]
        start = readings.query_start[readings.query[reading]]
        if kind == Kind.CELLS:
            for cell in range(cells * splits):
                store(merits, column + cell, load(work, rows[start + cell]))
            continue
        total = load(merits, column)
        for split in range(splits):
            belief = _Belief(start + split, splits, cells)
            if kind == Kind.VARIANCE:
                mean, mass = _weighted_sum(work, rows, belief, readings.weights, weight)
                total += mean * (mean / larger(mass, TINY))  # m E[w]²
            elif kind == Kind.PAYOFF:  # the most, over the actions a, of Σ b(x) w(a, x)
                best, _ = _weighted_sum(work, rows, belief, readings.weights, weight)
                for action in range(1, readings.actions[reading]):
                    payoff, _ = _weighted_sum(work, rows, belief, readings.weights, weight + action * cells)
                    best = larger(best, payoff)
                total += best
            elif kind == Kind.MEAN:
                total += _weighted_sum(work, rows, belief, readings.weights, weight)[0]
            elif kind == Kind.ERROR:
                total += _likeliest(work, rows, belief)
            else:
                surprise, mass = _surprise(work, rows, belief)
                if kind == Kind.SURPRISE:
                    total += surprise
                else:
                    total -= surprise + mass * log2(mass)  # m H(b / m)
        store(merits, column, total)


class _Belief(NamedTuple):
    """Cell x is in the workspace's row `rows[start + x * stride]`."""

    start: int
    stride: int
    cells: int


@kernel
def _weighted_sum(work: Floats, rows: Ints, belief: _Belief, weights: Floats, first_weight: int) -> tuple[Any, Any]:
    """Σ b(x) w(x), and m. A sum whose parts cancel is exactly 0, so that rounding in it cannot pass for a gain."""
    total = spread(work, 0.0)
    gross = spread(work, 0.0)
    mass = spread(work, 0.0)
    for cell in range(belief.cells):
        chance = load(work, rows[belief.start + cell * belief.stride])
        weight = weights[first_weight + cell]
        total += chance * weight
        gross += chance * abs(weight)
        mass += chance
    return beyond(total, CANCELLATION * gross), mass


@kernel
def _likeliest(work: Floats, rows: Ints, belief: _Belief) -> Any:
    """max b(x)."""
    most = spread(work, 0.0)
    for cell in range(belief.cells):
        most = larger(most, load(work, rows[belief.start + cell * belief.stride]))
    return most


@kernel
def _surprise(work: Floats, rows: Ints, belief: _Belief) -> tuple[Any, Any]:
    """−Σ b(x) log₂ b(x), and m."""
    surprise = spread(work, 0.0)
    mass = spread(work, 0.0)
    for cell in range(belief.cells):
        row = rows[belief.start + cell * belief.stride]
        if row:  # or else the cell is always 0
            chance = load(work, row)
            surprise -= chance * log2(chance)
            mass += chance
    return surprise, mass
