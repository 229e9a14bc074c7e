"""One compiled program, and the readings to take from it for each outcome of a set."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from itertools import pairwise

import numpy as np

from bayescout import engine
from bayescout.measures.cutset import CutsetSweeper, chunk_size
from bayescout.measures.queries import queries_of
from bayescout.measures.readings import (
    Readings,
    as_cells,
    kernel_weights,
    queries_read,
    readings_of,
    side_by_side,
    table_readings,
)
from bayescout.measures.sets import NO_WORLDS, count_outcomes, padded_sizes
from bayescout.measures.sweep import OUTCOME_WORK, Batch, LaneSweep, Sweeper, slots_of
from bayescout.measures.terms import Kind, Measure, Term
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.errors import TooLarge, in_bytes
from bayescout.trees import Tree

LARGEST_OUTPUT = 2**28  # numbers
MOST_OUTCOMES = 2**52


class Probe:
    """Reads the measure's terms once for each of `splits`: a variable that is observed as well, or -1 for none.

    If the program does not fit the memory limit, it conditions on a cutset, and its `work` for each outcome says what
    that costs. Splits are there only to save time, so a probe that has them raises `TooLarge` instead.
    One that is made `like` another's `tree` is spared the search for its own.
    """

    def __init__(
        self, measure: Measure, observable: Sequence[int], splits: Sequence[int] = (-1,), like: Tree | None = None
    ) -> None:
        self.tree: Tree | None = None  # of its program, if it has just one
        self._memory_limit = measure.memory_limit
        self._has_merits = all(term.kind != Kind.CELLS and not term.function for term in measure.terms)
        self._sweeper: Sweeper | CutsetSweeper
        try:
            self._compile(measure, observable, splits, like)
        except TooLarge:
            if measure.may_condition and list(splits) == [-1]:
                with suppress(TooLarge):  # the first refusal says how much memory would do
                    self._condition(measure, observable)
                    return
            raise

    def _compile(self, measure: Measure, observable: Sequence[int], splits: Sequence[int], like: Tree | None) -> None:
        graph, splits, queries = queries_of(measure, splits)
        program = engine.compile_program(
            graph,
            measure.findings,
            observable,
            queries,
            measure.memory_limit,
            reuse=100 if observable else 1,
            anchored=max(splits) >= 0,
            like=like,
        )
        self.tree = program.tree
        self._sizes = padded_sizes(graph)
        self._readings = readings_of(measure, self._sizes[splits], program.query_start, program.query_rows)
        has_logarithms = any(term.kind in (Kind.ENTROPY, Kind.SURPRISE) for term in measure.terms)
        cell_work = 5 if has_logarithms else 2
        self.work: float = OUTCOME_WORK + program.operations + cell_work * int(np.count_nonzero(program.query_rows))
        self._sweeper = Sweeper(program, slots_of(program, observable, self._sizes), self.work)

    def _condition(self, measure: Measure, observable: Sequence[int]) -> None:
        self._sweeper = CutsetSweeper(measure, observable)
        self._sizes = padded_sizes(measure.graph)
        self._readings = table_readings(measure)
        self.work = self._sweeper.work

    def reweigh(self, terms: Sequence[Term]) -> None:
        """Take the weights of these terms, which must otherwise be the same."""
        self._readings.weights[:] = kernel_weights(terms)

    def read(
        self,
        sets: Ints,
        columns: Ints | None = None,
        *,
        first: Ints | None = None,
        worlds: Ints = NO_WORLDS,
        by_outcome: bool = False,
    ) -> Floats:
        """Expected merits: a row for each set, and the readings added up in `columns` (by default, one each).

        Readings before a set's `first` are left undefined. With sampled `worlds`, the expectation is over those.
        `by_outcome` gives each outcome its own row, in C order, weighted by its probability unless it is sampled.
        """
        if not self._has_merits:
            raise ValueError("The kernels take no merit of these terms. Ask for their cells.")
        readings = self._readings
        if columns is not None:
            readings = readings._replace(column=columns)
        merits = self._run(readings, int(readings.column[-1]) + 1, self._batch(sets, worlds, by_outcome, first))
        if len(worlds) and not by_outcome:
            merits /= len(worlds)
        return merits

    def cells(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        """P(cell, outcome), or P(cell | outcome) if sampled: a row an outcome, and the readings' cells side by side."""
        return self._run(self._cell_readings, self._cell_start[-1], self._batch(sets, worlds, by_outcome=True))

    def table(self, sets: Ints, chosen: Ints) -> Floats:
        """A row for each outcome, with the chosen readings side by side: the cells of `Kind.CELLS`, or else a sum."""
        readings, columns = side_by_side(self._readings, chosen)
        sweeper = self._sweeper
        if isinstance(sweeper, Sweeper):
            sweeper = sweeper.narrowed(queries_read(self._readings, chosen))
        return self._run(readings, columns, self._batch(sets, NO_WORLDS, by_outcome=True), sweeper)

    def beliefs(self, sets: Ints, worlds: Ints = NO_WORLDS) -> list[Floats]:
        """`cells`, as a table for each reading."""
        table = self.cells(sets, worlds)
        return [table[:, start:end] for start, end in pairwise(self._cell_start)]

    def cells_in_chunks(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Iterator[tuple[Ints, Floats]]:
        """`cells`, for as many outcomes at a time as the memory limit allows, after the set that each row is of."""
        cells = self._cell_start[-1]
        for chunk in self._batch(sets, worlds, by_outcome=True).in_chunks(chunk_size(cells, self._memory_limit)):
            yield chunk.owners(), self._run(self._cell_readings, cells, chunk)

    def in_lanes(self, sets: Ints) -> AbstractContextManager[LaneSweep]:
        """What a kernel needs to find the `cells` itself. The measure must not condition."""
        assert isinstance(self._sweeper, Sweeper)
        return self._sweeper.in_lanes(self._readings, self._batch(sets, NO_WORLDS, by_outcome=True))

    @cached_property
    def _cell_readings(self) -> Readings:
        return as_cells(self._readings)

    @cached_property
    def _cell_start(self) -> list[int]:
        """Each reading's first column among the `cells`, and then the count of all."""
        return [0, *(self._readings.cells * self._readings.splits).cumsum().tolist()]

    def _batch(self, sets: Ints, worlds: Ints, by_outcome: bool, first: Ints | None = None) -> Batch:
        counts = np.full(len(sets), float(len(worlds))) if len(worlds) else count_outcomes(self._sizes, sets)
        ends = counts.cumsum()
        total = float(ends[-1]) if len(sets) else 0.0
        if total > MOST_OUTCOMES:
            raise TooLarge(f"These observations have {total:.3g} outcomes. Observe fewer variables.")
        outcome_start = np.zeros(len(sets) + 1, np.int64)
        outcome_start[1:] = ends
        return Batch(
            sets=np.ascontiguousarray(sets, np.int32),
            outcome_start=outcome_start,
            begin=0,
            end=int(total),
            first_reading=np.zeros(len(sets), np.int64) if first is None else first,
            worlds=np.asfortranarray(worlds).T,
            by_outcome=by_outcome,
            is_conditional=worlds.size > 0,
        )

    def _run(
        self, readings: Readings, columns: int, batch: Batch, sweeper: Sweeper | CutsetSweeper | None = None
    ) -> Floats:
        rows = batch.end - batch.begin if batch.by_outcome else len(batch.sets)
        if batch.by_outcome and rows * columns > LARGEST_OUTPUT:
            raise TooLarge(
                f"These observations have {rows:.3g} outcomes, whose beliefs would take "
                f"{in_bytes(8 * rows * columns)}. Observe fewer variables."
            )
        out = np.zeros((rows, columns))
        (sweeper or self._sweeper).add(readings, batch, out)
        return out
