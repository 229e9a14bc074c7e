"""A game as *items* that factors link: the candidates, then the terms, then the variables.

An item is *open* while a candidate is unobserved, a term stands, or a variable is unknown. A variable is known once it
has been observed or told, or once one such state leaves it only one of its own. A *cell* is a state of an item.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayescout.measures import Kind, Probe, Term, scorer_for
from bayescout.measures.scorer import is_wide
from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.policies.game import Game, as_worlds
from bayescout.policies.parts import Bits, Masks, packed, unpack
from bayescout.runtime.errors import TooLarge

MOST_CELLS = 8000
PAIR_BYTES = 16  # for each pair of cells, while the masks are made


class View(NamedTuple):
    """Some parts. Each has a row, with a column for each item."""

    are_open: Bools
    states: Ints  # or -1


class Items:
    def __init__(self, game: Game) -> None:
        self.game = game
        measure = game.measure
        targets = [variable for term in measure.terms for variable in term.variables]
        self.variables = np.array(sorted(measure.graph.ancestry([*game.column, *measure.findings, *targets])), np.int32)
        self.first_term = len(game.column)
        self.first_variable = self.first_term + len(measure.terms)
        self.count = self.first_variable + len(self.variables)
        self.of_variable = dict(zip(self.variables.tolist(), range(self.first_variable, self.count)))

        sizes = [*game.sizes, *[0] * len(measure.terms), *np.array(measure.graph.sizes)[self.variables]]
        if sum(sizes) > min(MOST_CELLS, (measure.memory_limit / PAIR_BYTES) ** 0.5):
            raise TooLarge("The game has too many variables to be searched.")
        self.first_cell = np.cumsum([0, *sizes])  # and then the end

        # For each cell: its item, its state, its variable among the `variables`, and its column among the `beliefs`
        self.owner = np.repeat(np.arange(self.count), sizes)
        self._state_of = np.arange(len(self.owner)) - self.first_cell[self.owner]
        subjects = np.arange(self.count) - self.first_variable
        subjects[: self.first_term] = self.variables.searchsorted(game.candidates)
        self._subject = subjects[self.owner]
        self.belief_of = self.first_cell[self.first_variable + self._subject] + self._state_of - len(game.owner)

        cells = tuple(Term(Kind.CELLS, ((variable,),)) for variable in self.of_variable)
        self._probe = Probe(measure._replace(terms=cells), list(self.of_variable))
        self._is_wide = is_wide(measure, game.column)
        is_absolute = measure.lapses or game.discount < 1  # centring would change what those take away
        terms = () if self._is_wide else tuple(term._replace(is_absolute=is_absolute) for term in measure.terms)
        self.scorer = scorer_for(measure._replace(terms=terms), self.of_variable)

    @property
    def beliefs_work(self) -> float:
        return self._probe.work

    @cached_property
    def families(self) -> list[list[int]]:
        """The items of each variable and its parents."""
        parents = self.game.measure.graph.parents
        return [[self.of_variable[variable] for variable in (child, *parents[child])] for child in self.of_variable]

    @cached_property
    def term_scopes(self) -> dict[int, list[int]]:
        """By the item of each term that links its variables, their items."""
        terms = enumerate(self.game.measure.terms, self.first_term)
        return {own: [self.of_variable[at] for at in term.variables] for own, term in terms if not _adds_up(term)}

    def _factors(self) -> Iterator[list[int]]:
        """The items of each."""
        game = self.game
        yield from self.families
        yield from ([column, self.of_variable[variable]] for variable, column in game.column.items())
        for own, scope in self.term_scopes.items():
            ender = game.measure.terms[own - self.first_term].lapses_with
            yield [own, *scope, *self._columns([ender])]
        yield from (self._columns([variable, *earlier]) for variable, earlier in game.rules.after.items())
        yield from (self._columns(group.members) for group in game.rules.groups)

    def _columns(self, variables: Iterable[int]) -> list[int]:
        """Of those that are candidates."""
        return [self.game.column[variable] for variable in variables if variable in self.game.column]

    @cached_property
    def masks(self) -> Masks:
        are_neighbours = np.zeros((self.count, self.count), bool)
        for factor in self._factors():
            are_neighbours[np.ix_(factor, factor)] = True
        shows = self._certainties()
        closes = np.zeros((len(shows), self.count), bool)
        cells, shown = np.nonzero(shows)
        closes[cells, self.owner[shown]] = True
        closes[1:, self.first_term : self.first_variable] = self._ends
        return Masks(
            candidates=self.first_term,
            start=packed(~closes[:1], shows[:1])[0],
            neighbours=packed(are_neighbours, are_neighbours[:, self.owner]),
            closes=packed(closes, np.zeros_like(shows))[1:],
            shows=packed(np.zeros_like(closes), shows)[1:],
        )

    def _certainties(self) -> Bools:
        """Which cells are known: at the start, and then given each cell. A candidate's are only by observing it."""
        results = len(self.game.owner)
        states = np.full((1 + len(self.owner), len(self.variables)), -1, np.int32)
        possible = np.flatnonzero(self._beliefs(states[:1])[0, self.belief_of])
        states[1 + possible, self._subject[possible]] = self._state_of[possible]
        may_be = self._beliefs(states) > 0
        first_belief = self.first_cell[self.first_variable : -1] - results
        is_only_state = np.add.reduceat(may_be, first_belief, axis=1, dtype=np.int32) == 1
        observed = np.eye(len(states), results, -1, dtype=bool)
        return np.hstack([observed, may_be & is_only_state[:, self._subject[results:]]])

    @cached_property
    def _ends(self) -> Bools:
        """(cells, terms): whether the cell makes the term lapse."""
        enders = [self.game.column.get(term.lapses_with, -1) for term in self.game.measure.terms]
        return np.asarray(self.owner[:, None] == enders)

    def view(self, rows: Bits) -> View:
        view = View(np.empty((len(rows), self.count), bool), np.empty((len(rows), self.count), np.int32))
        unpack(rows, self.first_cell, *view)
        return view

    def beliefs(self, view: View) -> Floats:
        """Of the variables' cells."""
        return self._beliefs(view.states[:, self.first_variable :])

    def _beliefs(self, states: Ints) -> Floats:
        return self._probe.cells(*as_worlds(self.variables, states))

    def rises(self, view: View, parts: Ints, cells: Ints, chances: Floats) -> Floats:
        """What each of these cells adds to the merit of its part, times its chance. Telling is not discounted."""
        if not (self.game.measure.terms and len(cells)):
            return np.zeros(len(cells))
        if self._is_wide:  # no variable tells more than its own entropy, and a target tells just that
            return np.asarray(-chances * np.log2(chances))
        before = view.states[:, self.first_variable :]
        after = before[parts]
        after[np.arange(len(cells)), self._subject[cells]] = self._state_of[cells]
        discounts = np.where(self.owner[cells] < self.first_term, self.game.discount, 1.0)
        changes = discounts[:, None] * self._merits(after) * ~self._ends[cells] - self._merits(before)[parts]
        counts = view.are_open[:, self.first_term : self.first_variable] | list(map(_adds_up, self.game.measure.terms))
        return np.asarray(chances * np.einsum("ct,ct->c", changes, counts[parts]))

    def _merits(self, states: Ints) -> Floats:
        return self.scorer.by_outcome(*as_worlds(self.variables, states))


def _adds_up(term: Term) -> bool:
    """Whether its merit is a sum over independent parts, and so links none: an entropy, or the variance of a sum."""
    return term.kind == Kind.ENTROPY or len(term.parts) > 1
