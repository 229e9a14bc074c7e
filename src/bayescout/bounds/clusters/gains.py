"""What a cluster's terms gain from a set under each of several views, and P(outcome, state of the boundary)."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import numpy as np

from bayescout.bounds.clusters.lattice import Lattice, lattice_of
from bayescout.bounds.clusters.views import Boundary, View
from bayescout.measures import Kind, Measure, Probe, Term, as_sets, scorer_for, state_space
from bayescout.measures.queries import with_copies
from bayescout.measures.readings import TINY, Readings, table_readings, take_readings
from bayescout.measures.sets import count_outcomes, padded_sizes
from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.runtime.errors import TooLarge
from bayescout.runtime.jit import inlined_kernel, kernel
from bayescout.runtime.lanes import WIDTH, larger, load, spread, store, workspace

CELL_WORK = {Kind.VARIANCE: 4.0, Kind.ENTROPY: 22.0, Kind.ERROR: 6.0, Kind.PAYOFF: 10.0}  # a column of a view's cell
PROBE_SLOWNESS = 3  # its tables are too large for the processor's cache
WIDE_JOINT = 2**4  # cells: a cluster needs none of the beliefs


class Figures(NamedTuple):
    gains: Floats  # (set, view)
    masses: Floats  # (outcome, state of the boundary), set after set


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
    """Any scorer can take a view as more observations."""

    def __init__(self, measure: Measure, observable: Sequence[int], boundary: Boundary, views: Sequence[View]) -> None:
        self._scorer = scorer_for(measure, {*observable, *boundary.variables}, wide_joint=WIDE_JOINT)
        self._probe = Probe(measure._replace(terms=(Term(Kind.CELLS, (boundary.variables,)),)), observable)
        self._states = boundary.states
        self._views = views
        self.work = self._probe.work + self._scorer.work * sum(state_space(measure.graph, view) for view in views)

    def figures(self, sets: Ints) -> Figures:
        merits = []
        for view in self._views:
            shown = as_sets([sorted(view)])
            unshown = np.where(np.isin(sets, shown), -1, sets)
            merits.append(self._scorer.merits(np.hstack([unshown, shown.repeat(len(sets), axis=0)])))
        gains = np.transpose(merits) - self._scorer.scale.total_prior
        return Figures(gains=gains, masses=self._probe.cells(sets)[:, self._states])


class _Columns(NamedTuple):
    """What is kept for each cell of a view: P(cell, outcome) and then the terms' beliefs, or only their means."""

    start: Ints  # each is a weighted sum of a run of the probe's beliefs
    weights: Floats
    are_means: bool


class _AllViewsAtOnce:
    """One propagation gives each term's belief together with the boundary, and sums of that give the views."""

    def __init__(self, measure: Measure, observable: Sequence[int], boundary: Boundary, views: Sequence[View]) -> None:
        scorer = scorer_for(measure, ())
        measure = scorer.measure
        terms = measure.terms
        self._prior = scorer.scale.total_prior
        self._sizes = padded_sizes(measure.graph)
        self._lapses_with = np.array([term.lapses_with for term in terms])  # a set is never padded with -1
        self._baselines = scorer.scale.baselines
        self._cells = [measure.cells(term) for term in terms]
        self._lapses = measure.lapses

        parts = [part for term in terms for part in term.parts]
        graph, shown = with_copies(measure.graph, boundary.variables, {variable for part in parts for variable in part})
        beliefs = tuple(Term(Kind.CELLS, ((*part, *shown),)) for part in [(), *parts])
        self._probe = Probe(measure._replace(graph=graph, terms=beliefs), observable)
        self._readings = table_readings(measure)._replace(column=np.zeros(len(terms), np.int64))
        self._columns = _columns(measure)
        self._lattice = lattice_of(boundary, views)
        self._views = len(views)
        columns = len(self._columns.start) - 1
        self.work = PROBE_SLOWNESS * self._probe.work + len(self._lattice.owner) * columns * CELL_WORK[terms[0].kind]

    def figures(self, sets: Ints) -> Figures:
        lattice = self._lattice
        outcomes = count_outcomes(self._sizes, sets).astype(np.int64)
        owners = np.arange(len(sets)).repeat(outcomes)
        has_lapsed = (sets[:, :, None] == self._lapses_with).any(axis=1) if self._lapses else None
        figures = Figures(
            gains=np.full((len(sets), self._views), -self._prior),
            masses=np.empty((len(owners), len(lattice.states))),
        )
        scratch = _Scratch(
            cells=workspace(int(lattice.row.max() + 1) * (len(self._columns.start) - 1)),
            merit=workspace(1),
            merits=workspace(self._views),
        )
        for begin, beliefs in self._probe.cells_in_lanes(sets):
            if has_lapsed is not None:
                self._drop(beliefs, has_lapsed[owners.take(begin + np.arange(len(beliefs) * WIDTH), mode="clip")])
            _add_merits(self._columns, lattice, self._readings, beliefs, owners, begin, scratch, figures)
        if has_lapsed is not None:
            figures.gains[:] -= (has_lapsed @ self._baselines)[:, None]
        return figures

    def _drop(self, beliefs: Floats, has_lapsed: Bools) -> None:
        """Empty the beliefs of the decisions that have lapsed in each outcome, so that they have no merit."""
        stands = ~has_lapsed.repeat(self._cells, axis=1).reshape(len(beliefs), WIDTH, -1, 1)
        by_cell = beliefs.reshape(len(beliefs), -1, self._lattice.state_space, WIDTH)
        by_cell[:, 1:] *= stands.transpose(0, 2, 3, 1)


def _columns(measure: Measure) -> _Columns:
    terms = measure.terms
    cells = [1, *map(measure.cells, terms)]
    if all(term.kind == Kind.VARIANCE for term in terms):
        weights = np.concatenate([[1.0], *(term.weights for term in terms)])
        return _Columns(start=np.cumsum([0, *cells]), weights=weights, are_means=True)
    return _Columns(start=np.arange(sum(cells) + 1), weights=np.ones(sum(cells)), are_means=False)


class _Scratch(NamedTuple):
    cells: Floats  # (row of the lattice, column), an outcome to a lane
    merit: Floats
    merits: Floats  # by view


@kernel
def _add_merits(
    columns: _Columns,
    lattice: Lattice,
    readings: Readings,
    beliefs: Floats,
    owners: Ints,
    begin: int,
    scratch: _Scratch,
    out: Figures,
) -> None:
    """`beliefs` has blocks of outcomes from `begin` on. Each outcome's merits go to the set that owns it."""
    width = len(columns.start) - 1
    for block in range(len(beliefs)):
        for view in range(len(scratch.merits)):
            store(scratch.merits, view, 0.0)
        for cell in range(len(lattice.owner)):
            row = lattice.row[cell] * width
            if cell < len(lattice.states):
                _project(columns, beliefs[block, lattice.states[cell] :], lattice.state_space, scratch.cells[row:])
            else:
                sources = lattice.sources[lattice.source_start[cell] : lattice.source_start[cell + 1]]
                _add_up(scratch.cells, sources, width, row)
            if columns.are_means:
                merit = _squared_means(scratch.cells, row, width)
            else:
                take_readings(readings, np.int64(0), scratch.cells[row:], scratch.merit)
                merit = load(scratch.merit, 0)
            store(scratch.merits, lattice.owner[cell], load(scratch.merits, lattice.owner[cell]) + merit)

        first = begin + block * WIDTH
        for lane in range(min(WIDTH, len(owners) - first)):
            for view in range(len(scratch.merits)):
                out.gains[owners[first + lane], view] += scratch.merits[view, lane]
            for state in range(len(lattice.states)):
                out.masses[first + lane, state] = scratch.cells[state * width, lane]


@inlined_kernel
def _project(columns: _Columns, beliefs: Floats, stride: int, out: Floats) -> None:
    for column in range(len(columns.start) - 1):
        total = spread(out, 0.0)
        for cell in range(columns.start[column], columns.start[column + 1]):
            total += load(beliefs, cell * stride) * columns.weights[cell]
        store(out, column, total)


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
