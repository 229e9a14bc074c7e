"""The ways to write a measure's merit as sums of products of two halves' tables."""

from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from bayescout.measures.halves.cuts import Cut, home_of
from bayescout.measures.halves.products import Cells, Factor, Products, Role
from bayescout.measures.halves.tables import Tables, Tabulator
from bayescout.measures.readings import TINY, merits_of, table_readings
from bayescout.measures.sets import state_space
from bayescout.measures.terms import Kind, Measure, Term
from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.runtime.jit import kernel
from bayescout.runtime.lanes import WIDTH, load, spread, store, workspace

FEWEST_FOLDED = 4  # variances: fewer are quicker cell by cell
PRODUCT_WORK = 0.5
CELL_WORK = 1.5
LOGARITHM_WORK = 5.0
COPY_WORK = 8.0  # of moving one number into or out of the lanes


class Factored(NamedTuple):
    """A pair's merit is that of its products, plus an offset for each half."""

    products: Products
    left_offsets: Floats | float = 0.0
    right_offsets: Floats | float = 0.0


class Effort(NamedTuple):
    """Of a form, across one cut."""

    lanes: float  # that the probe runs for each outcome of a half
    row_work: float  # for each such outcome, besides
    pair_work: float  # for each outcome of a whole set
    row_size: float  # the numbers that are kept for each outcome of a half


class Form(Protocol):
    def observed(self, cut: Cut) -> tuple[int, ...]:
        """The variables of the boundary that the probe must observe."""

    def effort(self, cut: Cut) -> Effort: ...

    def factored(self, tabulator: Tabulator, cut: Cut, left: Ints, right: Ints) -> Factored: ...


class Sided:
    """Each term is on one side, and its cells are P(x, y, o) = Σ_s P(x, y, s) P(o, s) / P(s).

    A variance needs only a mean, and a decision only the expected payoff of each action, so those take the place of
    their cells. Centring leaves a decision an action that pays 0, which needs no column. P(y, o) may come last.
    """

    def __init__(self, measure: Measure) -> None:
        self._graph = measure.graph
        self._homes = [home_of(term) for term in measure.terms]
        terms = measure.terms
        self._kind = terms[0].kind
        by_term = [_columns(term) for term in terms]
        self.columns = [column for columns in by_term for column in columns]
        self._has_cells = self._kind in (Kind.ENTROPY, Kind.ERROR)
        counts = [len(columns) for columns in by_term]
        widths = [measure.cells(term) for term in terms] if self._has_cells else counts
        self._term_of_reading = np.arange(len(terms)).repeat(counts)
        self._term_of_cell = np.arange(len(terms)).repeat(widths)
        self._roles, self._coefficients = _roles(self._kind, widths)
        self._lapses_with = np.array([term.lapses_with for term in terms])
        self._baselines = np.array([term.baseline for term in terms])

    def observed(self, cut: Cut) -> tuple[int, ...]:
        return cut.boundary

    def effort(self, cut: Cut) -> Effort:
        states = float(state_space(self._graph, cut.boundary))
        products = states * len(self._roles)
        return Effort(
            lanes=states,
            row_work=COPY_WORK * products,
            pair_work=PRODUCT_WORK * products + _cell_work(self._kind) * len(self._roles),
            row_size=products,
        )

    def factored(self, tabulator: Tabulator, cut: Cut, left: Ints, right: Ints) -> Factored:
        is_left = _on_the_left(self._homes, cut)
        left_tables, left_offsets = self._side(tabulator, cut, left, is_left)
        right_tables, right_offsets = self._side(tabulator, cut, right, ~is_left)
        chances = left_tables.prior[:, -1]
        is_possible = np.tile(chances != 0, (len(self._roles), 1))  # (cell, state of the boundary)
        sides = (left_tables, is_left), (right_tables, ~is_left)
        own_cells = [np.flatnonzero(is_own[self._term_of_cell]) for _, is_own in sides]
        if self._has_cells:
            for (tables, _), cells in zip(sides, own_cells):
                is_possible[cells] = tables.prior[:, :-1].T != 0
        cell, state = is_possible.nonzero()

        def factor(tables: Tables, cells: Ints) -> Factor:
            column = np.full(len(self._roles), len(cells))  # the probability, for a cell of the other side
            column[cells] = np.arange(len(cells))
            return _factor(tables, state * (len(cells) + 1) + column[cell])

        products = Products(
            left=factor(left_tables, own_cells[0]),
            right=factor(right_tables, own_cells[1]),
            weights=_inverse(chances)[state],
            cells=Cells(cell.searchsorted(np.arange(len(self._roles) + 1)), self._roles, self._coefficients),
        )
        return Factored(products=products, left_offsets=left_offsets, right_offsets=right_offsets)

    def _side(self, tabulator: Tabulator, cut: Cut, halves: Ints, is_own: Bools) -> tuple[Tables, Floats | float]:
        """The tables without the decisions that each half ends, and what those count instead."""
        tables = tabulator.tables(halves, cut.boundary, np.flatnonzero(is_own[self._term_of_reading]))
        can_lapse = is_own & (self._lapses_with >= 0)
        if not can_lapse.any():
            return tables, 0.0
        has_lapsed = (halves[:, :, None] == self._lapses_with).any(axis=1) & can_lapse
        by_cell = has_lapsed[:, self._term_of_cell[is_own[self._term_of_cell]]]
        row, cell = by_cell.repeat(np.diff(tables.start), axis=0).nonzero()
        tables.values[row, :, cell] = 0
        return tables, -(has_lapsed @ self._baselines)


class Folded:
    """Variances. With a_t(y, s) = P(y, s) E[t | y, s], all the targets on the side of y give the merit

        Σ_t (Σ_s a_t(y, s) P(o | s))² / P(y, o) = Σ_s,s′ Q(y, s, s′) P(o | s) P(o | s′) / P(y, o),

    where Q(y, s, s′) = Σ_t a_t(y, s) a_t(y, s′). So the work for a pair does not grow with the number of targets.
    """

    def __init__(self, measure: Measure) -> None:
        self._graph = measure.graph
        self._homes = [home_of(term) for term in measure.terms]
        self.columns = [column for term in measure.terms for column in _columns(term)]

    def observed(self, cut: Cut) -> tuple[int, ...]:
        return cut.boundary

    def effort(self, cut: Cut) -> Effort:
        states = float(state_space(self._graph, cut.boundary))
        products = states * (states + 2)
        means = states * len(self.columns) / 2
        return Effort(
            lanes=states,
            row_work=2 * COPY_WORK * (means + products) + means * states / 2,
            pair_work=PRODUCT_WORK * products + 2 * CELL_WORK,
            row_size=2 * means + products,
        )

    def factored(self, tabulator: Tabulator, cut: Cut, left: Ints, right: Ints) -> Factored:
        is_left = _on_the_left(self._homes, cut)
        left_tables = tabulator.tables(left, cut.boundary, np.flatnonzero(is_left))
        right_tables = tabulator.tables(right, cut.boundary, np.flatnonzero(~is_left))
        chances = left_tables.prior[:, -1]
        possible = np.flatnonzero(chances)
        inverse = _inverse(chances[possible], least=TINY**0.5)
        first, second = _triangle(len(possible))
        squares = inverse[first] * inverse[second] * np.where(first == second, 1, 2)

        # A side's Q meets the other's products of probabilities.
        pairs = len(first)
        columns = np.arange(2 * pairs + len(possible))
        crossed = np.concatenate([columns[pairs : 2 * pairs], columns[:pairs], columns[2 * pairs :]])
        products = Products(
            left=Factor(values=_folded(left_tables, possible), start=left_tables.start, column=columns),
            right=Factor(values=_folded(right_tables, possible), start=right_tables.start, column=crossed),
            weights=np.concatenate([squares, squares, inverse]),
            cells=Cells(np.array([0, 2 * pairs, len(columns)]), np.array([Role.NUMERATOR, Role.DIVISOR]), np.ones(2)),
        )
        return Factored(products=products)


class Shared:
    """One entropy or error, whose variables x are in the boundary: P(x, y, o) = Σ_s P(x, y, s) P(x, o, s) / P(x, s).

    If they are the whole boundary, an entropy takes only one logarithm for each outcome, by the chain rule:

        −H(x | y, o) = H(y, o) − H(y, x) − H(o, x) + H(x).
    """

    def __init__(self, measure: Measure) -> None:
        (term,) = measure.terms
        self._graph = measure.graph
        self._term = term
        self._cells = measure.cells(term)
        self._surprise = table_readings(measure._replace(terms=(term._replace(kind=Kind.SURPRISE),)))

    @staticmethod
    def suits(measure: Measure, cut: Cut) -> bool:
        term = measure.terms[0]
        has_cells = term.kind in (Kind.ENTROPY, Kind.ERROR)
        return len(measure.terms) == 1 and has_cells and set(term.variables) <= set(cut.boundary)

    def observed(self, cut: Cut) -> tuple[int, ...]:
        return tuple(variable for variable in cut.boundary if variable not in self._term.variables)

    def effort(self, cut: Cut) -> Effort:
        products = float(state_space(self._graph, cut.boundary))
        cells = 1 if self._is_chained(cut) else self._cells
        return Effort(
            lanes=products / self._cells,
            row_work=3 * COPY_WORK * products,
            pair_work=PRODUCT_WORK * products + _cell_work(self._term.kind) * cells,
            row_size=2 * products,
        )

    def factored(self, tabulator: Tabulator, cut: Cut, left: Ints, right: Ints) -> Factored:
        sides = [tabulator.tables(halves, self.observed(cut), np.zeros(1, np.int64)) for halves in (left, right)]
        chances = sides[0].prior[:, :-1]
        cell, state = chances.T.nonzero()
        roles, coefficients = _roles(self._term.kind, [self._cells])
        start = cell.searchsorted(np.arange(self._cells + 1))
        offsets = []
        if self._is_chained(cut):
            cells = Cells(start[[0, -1]], roles[-1:], coefficients[-1:])
            left_entropies, right_entropies = (self._entropies(tables.values, tables.start) for tables in sides)
            prior_entropy = self._entropies(sides[0].prior[None], np.array([0, 1]))
            offsets = [prior_entropy - left_entropies, -right_entropies]
        elif self._term.kind == Kind.ENTROPY:  # P(y, o) is the sum of all the products again
            cells = Cells(np.append(start, 2 * len(cell)), roles, coefficients)
            cell, state = np.tile([cell, state], 2)
        else:
            cells = Cells(start, roles, coefficients)
        column = state * (self._cells + 1) + cell
        weights = _inverse(chances[state, cell])
        return Factored(Products(_factor(sides[0], column), _factor(sides[1], column), weights, cells), *offsets)

    def _is_chained(self, cut: Cut) -> bool:
        return self._term.kind == Kind.ENTROPY and not self.observed(cut)

    def _entropies(self, values: Floats, start: Ints) -> Floats:
        """H(y, x), for each half."""
        by_row = merits_of(self._surprise, values.reshape(len(values), -1), 1)
        return np.asarray(np.add.reduceat(by_row[:, 0], start[:-1]))


def has_form(measure: Measure) -> bool:
    """Whether its terms are centred, and all of one kind that is a sum of products."""
    kind = measure.terms[0].kind
    are_alike = all(term.kind == kind and not term.is_absolute for term in measure.terms)
    return are_alike and kind in (Kind.ENTROPY, Kind.ERROR, Kind.VARIANCE, Kind.PAYOFF)


def usual_form(measure: Measure) -> Sided | Folded:
    """For any cut. `Shared` reads the same columns."""
    are_many_variances = measure.terms[0].kind == Kind.VARIANCE and len(measure.terms) >= FEWEST_FOLDED
    return Folded(measure) if are_many_variances else Sided(measure)


def _columns(term: Term) -> list[Term]:
    """What a half's table must hold of it."""
    if term.kind == Kind.VARIANCE:
        return [Term(kind=Kind.MEAN, parts=term.parts, weights=term.weights)]
    if term.kind == Kind.PAYOFF:
        return [Term(kind=Kind.MEAN, parts=term.parts, weights=payoffs) for payoffs in term.weights if payoffs.any()]
    return [Term(kind=Kind.CELLS, parts=term.parts)]


def _roles(kind: Kind, widths: list[int]) -> tuple[Ints, Floats]:
    """And coefficients, for terms of so many cells; and then for P(y, o), if the merit needs that."""
    cells = sum(widths)
    if kind == Kind.ENTROPY:
        return np.full(cells + 1, Role.LOGARITHM.value), np.array([1.0] * cells + [-len(widths)])
    if kind == Kind.VARIANCE:
        roles = [Role.SQUARE] * cells + [Role.DIVISOR]
    else:
        roles = [role for width in widths if width for role in [Role.CHOICE] * (width - 1) + [Role.LAST_CHOICE]]
    return np.array(roles, np.int64), np.ones(len(roles))


def _cell_work(kind: Kind) -> float:
    return LOGARITHM_WORK if kind == Kind.ENTROPY else CELL_WORK


def _on_the_left(homes: list[int], cut: Cut) -> Bools:
    return np.array([home in cut.left for home in homes])


def _factor(tables: Tables, column: Ints) -> Factor:
    return Factor(values=tables.values.reshape(len(tables.values), -1), start=tables.start, column=column)


def _inverse(chances: Floats, least: float = TINY) -> Floats:
    """0 for a state that is as good as impossible."""
    return np.asarray((chances > least) / np.maximum(chances, least))


@cache
def _triangle(count: int) -> tuple[Ints, ...]:
    return np.tril_indices(count)


def _folded(tables: Tables, states: Ints) -> Floats:
    """For each row, over these states s ≥ s′: each Q(s, s′), each P(s) P(s′), and each P(s)."""
    rows, _, columns = tables.values.shape
    folded = np.empty((rows, len(states) * (len(states) + 2)))
    _fold(tables.values, states, workspace(len(states) * columns), workspace(folded.shape[1]), folded)
    return folded


@kernel
def _fold(values: Floats, states: Ints, work: Floats, sums: Floats, folded: Floats) -> None:
    """Q(s, s′) = Σ_t values[s, t] values[s′, t], over all columns but the last, which is P(s). A row to a lane."""
    columns = values.shape[2]
    last = columns - 1
    pairs = len(states) * (len(states) + 1) // 2
    for block in range(0, len(values), WIDTH):
        lanes = min(WIDTH, len(values) - block)
        for lane in range(lanes):
            for at in range(len(states)):
                means = values[block + lane, states[at]]
                for column in range(columns):
                    work[np.uint64(at * columns + column), lane] = means[column]
        pair = 0
        for first in range(len(states)):
            chance = load(work, first * columns + last)
            store(sums, 2 * pairs + first, chance)
            for second in range(first + 1):
                total = spread(work, 0.0)
                for column in range(last):
                    total += load(work, first * columns + column) * load(work, second * columns + column)
                store(sums, pair, total)
                store(sums, pairs + pair, chance * load(work, second * columns + last))
                pair += 1
        for lane in range(lanes):
            for column in range(len(sums)):
                folded[block + lane, column] = sums[column, lane]
