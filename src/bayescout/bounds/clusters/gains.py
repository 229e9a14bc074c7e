"""What a cluster's terms gain from a set under each of several views, and P(outcome, state of the boundary)."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple, Protocol

import numpy as np

from bayescout.bounds.clusters.columns import Columns, Sums, holds
from bayescout.bounds.clusters.lattice import Lattice, lattice_of
from bayescout.bounds.clusters.views import Boundary, View
from bayescout.measures import UNIT_WORK, Kind, Measure, Probe, Term, as_sets, scorer_for, state_space
from bayescout.measures.queries import with_copies
from bayescout.measures.readings import TINY, Readings, table_readings, take_readings
from bayescout.measures.sets import count_outcomes, padded_sizes
from bayescout.measures.sweep import LaneSweep, cells_in_lanes
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.errors import TooLarge
from bayescout.runtime.jit import inlined_kernel, kernel
from bayescout.runtime.lanes import WIDTH, larger, load, spread, store, workspace
from bayescout.runtime.run import stop_if_due
from bayescout.runtime.scratch import borrowed

CELL_WORK = {Kind.VARIANCE: 4.0, Kind.ENTROPY: 22.0, Kind.ERROR: 6.0, Kind.PAYOFF: 10.0}  # a column of a view's cell
CACHED_BELIEFS = 2**11  # rows of lanes: about so many stay in the processor's cache
LONGEST_PROPAGATION = 1e7  # work: the ordinary scorer can stop within a longer one
PROBE_SLOWNESS = 3  # its tables are too large for the processor's cache
WIDE_JOINT = 2**4  # cells: a cluster needs none of the beliefs


class Figures(NamedTuple):
    gains: Floats  # (set, view)
    masses: Floats  # (outcome, state of the boundary), set after set; good until the thread's next figures


class Gains(Protocol):
    work: float  # for each outcome of a set

    def figures(self, sets: Ints) -> Figures: ...


def gains_for(measure: Measure, observable: Sequence[int], boundary: Boundary, views: Sequence[View]) -> Gains:
    """One of the views must show the whole boundary."""
    if measure.terms and boundary.variables and not measure.is_in_python:
        with suppress(TooLarge):
            return _AllViewsAtOnce(measure._replace(may_condition=False), observable, boundary, views)
    return _ViewByView(measure, observable, boundary, views)


class _ViewByView:
    """Any scorer can take a view as more observations, if those end no decision."""

    def __init__(self, measure: Measure, observable: Sequence[int], boundary: Boundary, views: Sequence[View]) -> None:
        self._lapses_with = np.array([term.lapses_with for term in measure.terms])
        lasting = measure._replace(terms=tuple(term._replace(lapses_with=-1) for term in measure.terms))
        self._scorer = scorer_for(lasting, {*observable, *boundary.variables}, wide_joint=WIDE_JOINT)
        self._probe = Probe(measure._replace(terms=(Term(Kind.CELLS, (boundary.variables,)),)), observable)
        self._states = boundary.states
        self._views = views
        self.work = self._probe.work + self._scorer.work * sum(state_space(measure.graph, view) for view in views)

    def figures(self, sets: Ints) -> Figures:
        has_lapsed = holds(sets, self._lapses_with)
        merits = []
        for view in self._views:
            shown = as_sets([sorted(view)])
            unshown = np.where(np.isin(sets, shown), -1, sets)
            by_term = self._scorer.by_term(np.hstack([unshown, shown.repeat(len(sets), axis=0)]))
            merits.append(np.where(has_lapsed, -self._scorer.scale.baselines, by_term).sum(axis=1))
        gains = np.transpose(merits) - self._scorer.scale.total_prior
        return Figures(gains=gains, masses=self._probe.cells(sets)[:, self._states])


class _AllViewsAtOnce:
    """One propagation gives each term's belief together with the boundary, and sums of that give the views."""

    def __init__(self, measure: Measure, observable: Sequence[int], boundary: Boundary, views: Sequence[View]) -> None:
        scorer = scorer_for(measure, ())
        measure = scorer.measure
        self._prior = scorer.scale.total_prior
        self._sizes = padded_sizes(measure.graph)
        self._columns = Columns(scorer)
        self._lattice = lattice_of(boundary, views)
        self._views = len(views)
        self._readings = table_readings(measure)._replace(column=np.zeros(len(measure.terms), np.int64))

        scopes = self._columns.scopes
        graph, shown = with_copies(measure.graph, boundary.variables, set(chain.from_iterable(scopes)))
        beliefs = tuple(Term(Kind.CELLS, ((*scope, *shown),)) for scope in scopes)
        self._probe = Probe(measure._replace(graph=graph, terms=beliefs), observable)
        if self._probe.work > LONGEST_PROPAGATION:
            raise TooLarge("One propagation would be too long to wait for.")
        cells = len(self._lattice.owner) * self._columns.count
        self.work = PROBE_SLOWNESS * self._probe.work + cells * CELL_WORK[measure.terms[0].kind]
        self._cells = boundary.state_space * sum(state_space(graph, scope) for scope in scopes)
        self._step = WIDTH * math.ceil(UNIT_WORK / WIDTH / self.work)

    def figures(self, sets: Ints) -> Figures:
        lattice = self._lattice
        columns = self._columns
        owners = np.arange(len(sets)).repeat(count_outcomes(self._sizes, sets).astype(np.int64))
        scales, settled = columns.scales(sets)
        figures = Figures(
            gains=(settled - self._prior)[:, None].repeat(self._views, axis=1),
            masses=borrowed("masses", len(owners), len(lattice.states)),
        )
        scratch = _Scratch(
            beliefs=borrowed("beliefs", self._cells * math.ceil(CACHED_BELIEFS / self._cells), WIDTH),
            scales=workspace(columns.count),
            cells=borrowed("cells of views", int(lattice.row.max() + 1) * columns.count, WIDTH),
            merit=workspace(1),
            merits=workspace(self._views),
        )
        reader = _Reader(columns.sums, lattice, self._readings, owners=owners, scales=scales, cells=self._cells)
        with self._probe.in_lanes(sets) as sweep:
            for begin in range(0, len(owners), self._step):
                stop_if_due()
                _add_figures(sweep, reader, begin, min(begin + self._step, len(owners)), scratch, figures)
        return figures


class _Reader(NamedTuple):
    sums: Sums
    lattice: Lattice
    readings: Readings
    owners: Ints  # by outcome: the set
    scales: Floats  # (set, column)
    cells: int  # of the probe's beliefs


class _Scratch(NamedTuple):
    beliefs: Floats  # (block of outcomes, cell, state of the boundary)
    scales: Floats  # by column
    cells: Floats  # (row of the lattice, column), an outcome to a lane
    merit: Floats
    merits: Floats  # by view


@kernel
def _add_figures(sweep: LaneSweep, reader: _Reader, begin: int, end: int, scratch: _Scratch, out: Figures) -> None:
    """Of these outcomes. Each one's merits go to the set that owns it."""
    width = len(scratch.scales)
    at_once = WIDTH * (len(scratch.beliefs) // reader.cells)
    for first in range(begin, end, WIDTH):
        block = (first - begin) % at_once // WIDTH  # among those whose beliefs are in hand
        if block == 0:
            cells_in_lanes(sweep, first, min(first + at_once, end), scratch.beliefs)
        owners = reader.owners[first : min(first + WIDTH, end)]
        for lane in range(len(owners)):
            for column in range(width):
                scratch.scales[column, lane] = reader.scales[owners[lane], column]
        _merits_by_view(reader, scratch.beliefs[block * reader.cells :], scratch)
        for lane in range(len(owners)):
            for view in range(len(scratch.merits)):
                out.gains[owners[lane], view] += scratch.merits[view, lane]
            for state in range(out.masses.shape[1]):
                out.masses[first + lane, state] = scratch.cells[state * width, lane]


@inlined_kernel
def _merits_by_view(reader: _Reader, beliefs: Floats, scratch: _Scratch) -> None:
    lattice = reader.lattice
    width = len(scratch.scales)
    for view in range(len(scratch.merits)):
        store(scratch.merits, view, 0.0)
    for cell in range(len(lattice.owner)):
        row = lattice.row[cell] * width
        if cell < len(lattice.states):
            _project(reader.sums, beliefs[lattice.states[cell] :], lattice.state_space, scratch, row)
        else:
            sources = lattice.sources[lattice.source_start[cell] : lattice.source_start[cell + 1]]
            _add_up(scratch.cells, sources, width, row)
        if reader.sums.are_means:
            merit = _squared_means(scratch.cells, row, width)
        else:
            take_readings(reader.readings, np.int64(0), scratch.cells[row:], scratch.merit)
            merit = load(scratch.merit, 0)
        store(scratch.merits, lattice.owner[cell], load(scratch.merits, lattice.owner[cell]) + merit)


@inlined_kernel
def _project(sums: Sums, beliefs: Floats, stride: int, scratch: _Scratch, row: int) -> None:
    for column in range(len(scratch.scales)):
        total = spread(beliefs, 0.0)
        for at in range(sums.start[column], sums.start[column + 1]):
            total += load(beliefs, sums.cells[at] * stride) * sums.weights[at]
        store(scratch.cells, row + column, total * load(scratch.scales, column))


@inlined_kernel
def _add_up(cells: Floats, sources: Ints, width: int, row: int) -> None:
    for column in range(width):
        total = load(cells, sources[0] * width + column)
        for at in range(1, len(sources)):
            total += load(cells, sources[at] * width + column)
        store(cells, row + column, total)


@inlined_kernel
def _squared_means(cells: Floats, row: int, width: int) -> Any:
    """The merit of all the variances, with one division."""
    total = spread(cells, 0.0)
    inverse = 1.0 / larger(load(cells, row), TINY)
    for column in range(1, width):
        mean = load(cells, row + column)
        total += mean * (mean * inverse)
    return total
