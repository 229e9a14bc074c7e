"""The ways to write a measure's merit as sums of products of two halves' tables."""

from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from bayescout.measures.halves.cuts import Cut, home_of
from bayescout.measures.halves.products import Factor, Products
from bayescout.measures.halves.tables import Tables, Tabulator
from bayescout.measures.readings import TINY, merits_of, plain_readings, table_readings
from bayescout.measures.sets import state_space
from bayescout.measures.terms import Kind, Measure, Term
from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.runtime.jit import kernel
from bayescout.runtime.lanes import WIDTH, load, spread, store, workspace

FEWEST_FOLDED = 4  # variances: fewer are quicker cell by cell
READING_WORK = 4.0
LOGARITHM_WORK = 4.0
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

    A decision needs only the expected payoff of each action, so those take the place of its cells. Centring leaves it
    an action that pays 0, which needs no column.
    """

    def __init__(self, measure: Measure) -> None:
        self._measure = measure
        terms = measure.terms
        if all(term.kind == Kind.PAYOFF and not term.is_absolute for term in terms):
            by_term = [[_mean(term, payoffs) for payoffs in term.weights if payoffs.any()] for term in terms]
            widths = [len(columns) for columns in by_term]
            self._readings = plain_readings(Kind.ERROR, widths)  # the largest cell, or 0
        else:
            by_term = [[Term(kind=Kind.CELLS, parts=term.parts)] for term in terms]
            widths = [measure.cells(term) for term in terms]
            self._readings = table_readings(measure)._replace(column=np.zeros(len(terms), np.int64))
        self.columns = [column for columns in by_term for column in columns]
        self._has_cells = any(column.kind == Kind.CELLS for column in self.columns)
        self._term_of_reading = np.repeat(np.arange(len(terms)), [len(columns) for columns in by_term])
        self._term_of_cell = np.repeat(np.arange(len(terms)), widths)
        self._lapses_with = np.array([term.lapses_with for term in terms])
        self._baselines = np.array([term.baseline for term in terms])
        self.reading_work = sum(map(_reading_work, terms, widths))

    def observed(self, cut: Cut) -> tuple[int, ...]:
        return cut.boundary

    def effort(self, cut: Cut) -> Effort:
        states = float(state_space(self._measure.graph, cut.boundary))
        products = states * len(self._term_of_cell)
        return Effort(
            lanes=states, row_work=COPY_WORK * products, pair_work=products + self.reading_work, row_size=products
        )

    def factored(self, tabulator: Tabulator, cut: Cut, left: Ints, right: Ints) -> Factored:
        is_left = _on_the_left(self._measure, cut)
        left_tables, left_offsets = self._side(tabulator, cut, left, is_left)
        right_tables, right_offsets = self._side(tabulator, cut, right, ~is_left)
        chances = left_tables.prior[:, :, -1]
        is_left = is_left[self._term_of_cell]
        is_possible = np.empty((len(is_left), chances.shape[1]), bool)  # (cell, state of the boundary)
        for tables, cells in ((left_tables, is_left), (right_tables, ~is_left)):
            is_possible[cells] = tables.prior[:, :, :-1].any(axis=0).T if self._has_cells else chances.any(axis=0)
        cell, state = is_possible.nonzero()

        def factor(tables: Tables, is_own: Bools) -> Factor:
            width = tables.values.shape[2]
            column = np.where(is_own, is_own.cumsum() - 1, width - 1)
            return _factor(tables, state * width + column[cell])

        products = Products(
            left=factor(left_tables, is_left),
            right=factor(right_tables, ~is_left),
            weights=_inverse(chances).take(state, axis=1),
            cell_start=cell.searchsorted(np.arange(len(is_left) + 1)),
            readings=self._readings,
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
        self._measure = measure
        self.columns = [_mean(term, term.weights) for term in measure.terms]
        self._readings = plain_readings(Kind.RATIO, [2])

    def observed(self, cut: Cut) -> tuple[int, ...]:
        return cut.boundary

    def effort(self, cut: Cut) -> Effort:
        states = float(state_space(self._measure.graph, cut.boundary))
        products = states * (states + 2)
        means = states * len(self.columns) / 2
        return Effort(
            lanes=states,
            row_work=2 * COPY_WORK * (means + products) + means * states / 2,
            pair_work=products / 2 + READING_WORK,
            row_size=2 * means + products,
        )

    def factored(self, tabulator: Tabulator, cut: Cut, left: Ints, right: Ints) -> Factored:
        is_left = _on_the_left(self._measure, cut)
        left_tables = tabulator.tables(left, cut.boundary, np.flatnonzero(is_left))
        right_tables = tabulator.tables(right, cut.boundary, np.flatnonzero(~is_left))
        chances = left_tables.prior[:, :, -1]
        possible = np.flatnonzero(chances.any(axis=0))
        inverse = _inverse(chances.take(possible, axis=1), least=TINY**0.5)
        first, second = _triangle(len(possible))
        squares = inverse.take(first, axis=1) * inverse.take(second, axis=1) * np.where(first == second, 1, 2)

        # A side's Q meets the other's products of probabilities.
        pairs = len(first)
        columns = np.arange(2 * pairs + len(possible))
        crossed = np.concatenate([columns[pairs : 2 * pairs], columns[:pairs], columns[2 * pairs :]])
        products = Products(
            left=Factor(values=_folded(left_tables, possible), start=left_tables.start, column=columns),
            right=Factor(values=_folded(right_tables, possible), start=right_tables.start, column=crossed),
            weights=np.concatenate([squares, squares, inverse], axis=1),
            cell_start=np.array([0, 2 * pairs, len(columns)]),
            readings=self._readings,
        )
        return Factored(products=products)


class Shared:
    """One term, whose variables x are in the boundary: P(x, y, o) = Σ_s P(x, y, s) P(x, o, s) / P(x, s).

    If they are the whole boundary, an entropy takes only one logarithm for each outcome, by the chain rule:

        −H(x | y, o) = H(y, o) − H(y, x) − H(o, x) + H(x).
    """

    def __init__(self, measure: Measure) -> None:
        (term,) = measure.terms
        self._graph = measure.graph
        self._term = term
        self._cells = measure.cells(term)
        self._readings = table_readings(measure)
        self._surprise = plain_readings(Kind.SURPRISE, [1])
        self._joint_surprise = plain_readings(Kind.SURPRISE, [self._cells])

    @staticmethod
    def suits(measure: Measure, cut: Cut) -> bool:
        term = measure.terms[0]
        is_one_joint = len(measure.terms) == len(term.parts) == 1
        return is_one_joint and term.kind != Kind.PAYOFF and set(term.variables) <= set(cut.boundary)

    def observed(self, cut: Cut) -> tuple[int, ...]:
        return tuple(variable for variable in cut.boundary if variable not in self._term.variables)

    def effort(self, cut: Cut) -> Effort:
        products = float(state_space(self._graph, cut.boundary))
        reading_work = _reading_work(self._term, 1 if self._is_chained(cut) else self._cells)
        return Effort(
            lanes=products / self._cells,
            row_work=3 * COPY_WORK * products,
            pair_work=products / 2 + reading_work,
            row_size=products,
        )

    def factored(self, tabulator: Tabulator, cut: Cut, left: Ints, right: Ints) -> Factored:
        sides = [tabulator.tables(halves, self.observed(cut), np.zeros(1, np.int64)) for halves in (left, right)]
        chances = sides[0].prior[:, :, :-1]
        cell, state = np.nonzero(chances.any(axis=0).T)
        column = state * (self._cells + 1) + cell
        products = Products(
            left=_factor(sides[0], column),
            right=_factor(sides[1], column),
            weights=np.ascontiguousarray(_inverse(chances)[:, state, cell]),
            cell_start=cell.searchsorted(np.arange(self._cells + 1)),
            readings=self._readings,
        )
        if not self._is_chained(cut):
            return Factored(products=products)
        left_entropies, right_entropies = (self._entropies(tables.values, tables.start) for tables in sides)
        prior_entropy = self._entropies(sides[0].prior, np.array([0, len(chances)]))
        return Factored(
            products=products._replace(cell_start=np.array([0, len(cell)]), readings=self._surprise),
            left_offsets=prior_entropy - left_entropies,
            right_offsets=-right_entropies,
        )

    def _is_chained(self, cut: Cut) -> bool:
        return self._term.kind == Kind.ENTROPY and not self.observed(cut)

    def _entropies(self, values: Floats, start: Ints) -> Floats:
        """H(y, x), for each half."""
        by_row = merits_of(self._joint_surprise, values.reshape(len(values), -1), 1)
        return np.asarray(np.add.reduceat(by_row[:, 0], start[:-1]))


def usual_form(measure: Measure) -> Sided | Folded:
    """For any cut. `Shared` reads the same columns."""
    are_variances = all(term.kind == Kind.VARIANCE and len(term.parts) == 1 for term in measure.terms)
    return Folded(measure) if are_variances and len(measure.terms) >= FEWEST_FOLDED else Sided(measure)


def _mean(term: Term, weights: Floats) -> Term:
    return Term(kind=Kind.MEAN, parts=term.parts, weights=weights)


def _reading_work(term: Term, cells: int) -> float:
    return READING_WORK + (LOGARITHM_WORK * (cells + 1) if term.kind == Kind.ENTROPY else cells)


def _on_the_left(measure: Measure, cut: Cut) -> Bools:
    return np.array([home_of(term) in cut.left for term in measure.terms])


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
