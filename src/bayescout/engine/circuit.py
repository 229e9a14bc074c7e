"""The flat program, and the kernels that run it.

A *block* gives each of its rows a sum of products of two cells. Rows and terms hold offsets from the block's own three,
so the blocks of a large step share one short list of them, while a sparse step is one block that lists its terms.

An index is made unsigned where that spares a compiled kernel the test for a negative one.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.runtime.jit import kernel
from bayescout.runtime.lanes import load, spread, store
from bayescout.runtime.run import stop_if_due

CHUNK = 3e7  # terms between looks at the clock

_BLOCK_FIELDS = [
    ("out", np.int32),  # the cells from which the offsets count
    ("left", np.int32),
    ("right", np.int32),
    ("first_row", np.int32),
    ("end_row", np.int32),
    ("table", np.int32),  # the tables in which those cells lie
    ("left_table", np.int32),
    ("right_table", np.int32),
    ("last_query", np.int32),  # that depends on it
    ("continues", bool),  # the sums that an earlier block began
    ("constant", bool),  # whether its right cells are in `constants`
]
BLOCK = np.dtype((np.record, np.dtype(_BLOCK_FIELDS, align=True)))  # a record has its attributes in plain Python too


class Circuit(NamedTuple):
    blocks: NDArray[Any]
    row_out: Ints  # by row: the offset of its cell
    row_start: Ints  # by row: its first term. Its terms run up to the next row's first
    left: Ints  # by term: the offsets of its two cells
    right: Ints
    constants: Floats


class Sums(NamedTuple):
    """Cells are probabilities."""

    zero: float = 0.0


class LogSums(NamedTuple):
    """Cells are logarithms, which cannot underflow."""

    zero: float = -math.inf


class LogMaxima(NamedTuple):
    """Cells are logarithms, and each sum is replaced by its largest term."""

    zero: float = -math.inf


Algebra = Sums | LogSums | LogMaxima
SUMS = Sums()
LOG_SUMS = LogSums()
LOG_MAXIMA = LogMaxima()

_FORMULAS: dict[type, Any] = {
    Sums: lambda algebra, total, left, right: total + left * right,
    LogSums: lambda algebra, total, left, right: np.logaddexp(total, left + right),
    LogMaxima: lambda algebra, total, left, right: max(total, left + right),
}


def _plus_product(algebra: Algebra, total: Any, left: Any, right: Any) -> Any:
    """total + left × right. A compiled kernel has its formula chosen once, by the type of the algebra."""
    return _FORMULAS[type(algebra)](algebra, total, left, right)


overload(_plus_product, jit_options={"_nrt": False})(
    lambda algebra, total, left, right: _FORMULAS[algebra.instance_class]
)


@kernel
def _run_block(algebra: Algebra, circuit: Circuit, block: Any, work: Floats, factors: Floats) -> None:
    """For each row, work[out + row_out[row]] = Σ work[left + left[term]] × factors[right + right[term]]."""
    out = np.int64(block.out)
    left = np.int64(block.left)
    right = np.int64(block.right)
    continues = block.continues
    zero = spread(work, algebra.zero)
    term = np.int64(load(circuit.row_start, block.first_row))
    for row in range(np.int64(block.first_row), np.int64(block.end_row)):
        cell = out + load(circuit.row_out, row)
        end = load(circuit.row_start, row + 1)
        total = load(work, cell) if continues else zero
        while term < end:
            left_value = load(work, left + load(circuit.left, term))
            right_value = load(factors, right + load(circuit.right, term))
            total = _plus_product(algebra, total, left_value, right_value)
            term += 1
        store(work, cell, total)


@kernel
def run_blocks(algebra: Algebra, circuit: Circuit, work: Floats, first: int | np.int64, most_terms: float) -> int:
    """Run blocks from the `first` until so many terms are done, and say which is next."""
    terms = np.int64(0)
    for at in range(first, len(circuit.blocks)):
        block = circuit.blocks[at]
        if block.constant:
            _run_block(algebra, circuit, block, work, circuit.constants)
        else:
            _run_block(algebra, circuit, block, work, work)
        terms += load(circuit.row_start, block.end_row) - load(circuit.row_start, block.first_row)
        if terms > most_terms:
            return at + 1
    return len(circuit.blocks)


def run(circuit: Circuit, work: Floats, algebra: Algebra = SUMS) -> None:
    """Run every block, in chunks between which the time limit and Ctrl-C take effect."""
    has_slow_terms = algebra is LOG_SUMS or work.ndim == 2
    chunk = CHUNK / 10 if has_slow_terms else CHUNK
    next_block = run_blocks(algebra, circuit, work, 0, chunk)
    while next_block < len(circuit.blocks):
        stop_if_due()
        next_block = run_blocks(algebra, circuit, work, next_block, chunk)


class Stale(NamedTuple):
    tables: Bools  # that have changed since the last propagation; the observables' likelihoods come first
    blocks: Bools  # that are yet to be run again


@kernel
def touch(stale: Stale, observable: int) -> None:
    """Note that the likelihood of this observable has changed."""
    stale.tables[observable] = True


@kernel
def propagate(circuit: Circuit, work: Floats, stale: Stale, first_query: int, most_terms: float) -> bool:
    """Bring the queries from `first_query` on up to date, running only the blocks that a change has reached.

    False if it gave up after so many terms. The next call then goes on from there.
    """
    changed = stale.tables
    due = stale.blocks
    sums = Sums(0.0)
    terms = 0
    is_finished = True
    for at in range(len(circuit.blocks)):
        block = circuit.blocks[at]
        reached = changed[np.uint32(block.left_table)] | changed[np.uint32(block.right_table)]
        changed[np.uint32(block.table)] = reached
        if block.last_query < first_query:
            due[at] |= reached
        elif reached | due[at]:
            is_finished = terms <= most_terms
            due[at] = not is_finished
            if not is_finished:
                continue
            if block.constant:
                _run_block(sums, circuit, block, work, circuit.constants)
            else:
                _run_block(sums, circuit, block, work, work)
            terms += load(circuit.row_start, block.end_row) - load(circuit.row_start, block.first_row)
    for table in range(len(changed)):
        changed[table] = False
    return is_finished


@kernel
def put_off_others(blocks: NDArray[Any], is_needed: Bools) -> None:
    """Make `propagate` pass over each block on which no needed table depends."""
    for at in range(len(blocks) - 1, -1, -1):
        block = blocks[at]
        if is_needed[block.table]:
            is_needed[block.left_table] = is_needed[block.right_table] = True
        else:
            block.last_query = -1


@kernel
def trace(circuit: Circuit, work: Floats, chosen: Ints) -> None:
    """After a run of maxima: from a chosen cell of the last table, choose the cell of each table that gave it."""
    for at in range(len(circuit.blocks) - 1, -1, -1):
        block = circuit.blocks[at]
        cell = chosen[block.table]
        for row in range(block.first_row, block.end_row):
            if block.out + circuit.row_out[row] != cell:
                continue
            for term in range(circuit.row_start[row + 1] - 1, circuit.row_start[row] - 1, -1):
                left = block.left + circuit.left[term]
                right = block.right + circuit.right[term]
                if work[left] + work[right] == work[cell]:
                    chosen[block.left_table] = left
                    chosen[block.right_table] = right
