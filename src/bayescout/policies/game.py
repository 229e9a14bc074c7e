"""Observing one variable at a time (thesis, section 4.2).

A *case* is a state of knowledge: a row with the state of each candidate, or -1 where it has not been observed.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bayescout.measures import Kind, Measure, OutcomeScorer, Probe, Term, best_actions, joints, scorer_for
from bayescout.measures.centring import forfeit
from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.model.structure import reached
from bayescout.rules import Results, Rules, order_of, unmet
from bayescout.rules.tally import Additions
from bayescout.runtime.rounding import EPSILON

STOP = -1

Choose = Callable[[Ints], Ints]  # a rule: for cases with equally many observations, a candidate's column or STOP
OnProgress = Callable[[int], None]  # is told, as work goes on, that so many more states of knowledge are done


def uncounted(states: int) -> None:
    """The `OnProgress` for work whose progress nobody follows."""


class Condition(NamedTuple):
    """A candidate may be observed only after certain results of an earlier one."""

    column: int
    earlier: int
    permits: Bools  # for each result of the earlier one


@dataclass(frozen=True, eq=False)
class Game:
    """A finite Markov decision process, whose states are cases and whose actions are to observe or to stop."""

    measure: Measure
    rules: Rules  # whose `after` is the `order_of` the results
    results: Results
    rewards: Mapping[int, Floats]  # by variable, for each state that it may show
    discount: float
    in_money: bool  # otherwise costs count only against the budget
    lapsed: tuple[int, ...] = ()  # the decisions that `after` took out of the measure, by their first positions

    @cached_property
    def candidates(self) -> Ints:
        return np.array(self.rules.candidates, np.int32)

    @cached_property
    def column(self) -> dict[int, int]:
        return {variable: at for at, variable in enumerate(self.rules.candidates)}

    @cached_property
    def sizes(self) -> Ints:
        return np.array(self.measure.graph.sizes, np.int64)[self.candidates]

    @cached_property
    def first_cell(self) -> Ints:
        """The candidates' states are laid end to end, as *cells*."""
        return np.asarray(self.sizes.cumsum() - self.sizes)

    @cached_property
    def owner(self) -> Ints:
        """The column of each cell."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def cell_rewards(self) -> Floats:
        rewards = (self.rewards.get(variable, np.zeros(size)) for variable, size in zip(self.column, self.sizes))
        return np.concatenate([np.zeros(0), *rewards])

    @cached_property
    def required(self) -> Bools:
        return np.isin(self.candidates, self.rules.required)

    @cached_property
    def longest(self) -> int:
        """No path has more observations than this."""
        return len(self.rules.required) + self.rules.room

    @property
    def is_unruled(self) -> bool:
        """Whether only the size limits what may be observed."""
        dearest = np.sort(self.rules.costs[self.candidates])[::-1][: self.longest]
        return dearest.sum() <= self.rules.limits.budget and not self.rules.groups and not self.results

    @cached_property
    def saves_on_ties(self) -> bool:
        """Whether there are costs that do not count in the worth, and so only break ties."""
        return not self.in_money and bool(self.rules.least_costs[self.candidates].any())

    @cached_property
    def scorer(self) -> OutcomeScorer:
        """Its terms are the measure's, and then the forfeits. A discount would change what centring takes out."""
        terms = [term._replace(is_absolute=self.discount < 1) for term in self.measure.terms]
        return scorer_for(self.measure._replace(terms=(*terms, *self.forfeits.values())), self.rules.candidates)

    @cached_property
    def forfeits(self) -> dict[int, Term]:
        """By the position of a centred decision that can lapse, the term that then counts in its place."""
        lapsing = {at: term for at, term in enumerate(self.measure.terms) if term.lapses_with in self.column}
        if self.discount < 1 or not lapsing:
            return {}
        priors = joints(self.measure, [term.variables for term in lapsing.values()])
        forfeits = dict(zip(lapsing, map(forfeit, lapsing.values(), priors)))
        return {at: term for at, term in forfeits.items() if term.weights.any()}

    def tolerance(self, merit: Any, money: Any = 0.0) -> Any:
        """How much of a worth may be rounding, if it is made of such a merit and of rewards and prices of this size."""
        return self.scorer.scale.rounding.error(merit) + 16 * EPSILON * money

    @cached_property
    def chance_probe(self) -> Probe:
        return self._probe([()])

    @cached_property
    def belief_probe(self) -> Probe:
        return self._probe([(variable,) for variable in self.column])

    def _probe(self, scopes: list[tuple[int, ...]]) -> Probe:
        terms = tuple(Term(Kind.CELLS, (scope,)) for scope in scopes)
        return Probe(self.measure._replace(terms=terms), self.rules.candidates)

    def start(self) -> Ints:
        """The one case in which nothing has been observed."""
        return np.full((1, len(self.sizes)), -1, np.int32)

    def additions(self, cases: Ints) -> Additions:
        """The terms on which each case can take each candidate, with the conditions on results."""
        additions = self.rules.additions(cases >= 0)
        for condition in self.conditions:
            additions.allowed[:, condition.column] &= condition.permits[cases[:, condition.earlier]]
        return additions

    def beliefs(self, cases: Ints) -> Floats:
        """The probability of each cell."""
        if not cases.size:
            return np.zeros((len(cases), len(self.owner)))
        return self.belief_probe.cells(*self._as_worlds(cases))

    def merits(self, cases: Ints) -> Floats:
        """What each case is worth on stopping."""
        if not len(cases):
            return np.zeros(0)
        return self.total_merits(*self._as_worlds(cases), cases >= 0)

    @cached_property
    def prior_merit(self) -> float:
        """The worth of stopping at once."""
        return float(self.merits(self.start())[0])

    def total_merits(self, sets: Ints, worlds: Ints, seen: Bools, repeats: Ints | int = 1) -> Floats:
        """For each outcome, as in `Scorer.by_outcome`. Each row of `seen` stands for `repeats` outcomes."""
        if not self.measure.terms:
            return np.zeros(np.broadcast_to(repeats, len(seen)).sum())
        if not self.measure.lapses:
            return self.scorer.total_by_outcome(sets, worlds)
        is_open = self._open(seen)
        counts = np.hstack([is_open, ~is_open[:, list(self.forfeits)]])
        return np.asarray((self.scorer.by_outcome(sets, worlds) * counts.repeat(repeats, axis=0)).sum(axis=1))

    def forgone(self, cases: Ints) -> Floats:
        """For each candidate, the worth of the decisions that observing it would end."""
        if not (self.measure.lapses and len(cases)):
            return np.zeros(cases.shape)
        changes = np.hstack([self._lapses, -self._lapses[:, list(self.forfeits)]])
        return np.asarray(self.scorer.by_outcome(*self._as_worlds(cases)) @ changes.T)

    def actions(self, cases: Ints) -> Ints:
        """The best action for each decision, or -1 if it has lapsed."""
        if not (self.in_money and self.measure.terms and len(cases)):
            return np.zeros((len(cases), 0), int)
        beliefs = self.scorer.beliefs_by_outcome(*self._as_worlds(cases))
        best = [best_actions(term.weights, belief) for term, belief in zip(self.measure.terms, beliefs)]
        actions = np.full((len(cases), len(best) + len(self.lapsed)), -1)
        actions[:, self._first_positions] = np.where(self._open(cases >= 0), np.column_stack(best), -1)
        return actions

    @cached_property
    def _first_positions(self) -> list[int]:
        """Where each of the measure's terms stood before any was taken out."""
        return [at for at in range(len(self.measure.terms) + len(self.lapsed)) if at not in self.lapsed]

    def _open(self, seen: Bools) -> Bools:
        """(cases, terms): whether the term has not lapsed."""
        return np.asarray(seen @ self._lapses == 0)

    @cached_property
    def _lapses(self) -> Floats:
        """(candidates, terms): 1 where the observation makes the term lapse."""
        return np.asarray(self.candidates[:, None] == [term.lapses_with for term in self.measure.terms], float)

    def _as_worlds(self, cases: Ints) -> tuple[Ints, Ints]:
        return as_worlds(self.candidates, cases)

    @cached_property
    def conditions(self) -> list[Condition]:
        """Only those that some result fails."""
        conditions = []
        for variable, needs in self.results.items():
            for need, states in needs.items():
                permits = np.isin(np.arange(self.measure.graph.sizes[need]), list(states))
                if not permits.all():
                    conditions.append(Condition(self.column[variable], earlier=self.column[need], permits=permits))
        return conditions

    def without(self, dropped: Collection[int]) -> "Game":
        """With these candidates out of reach, and so all that must come after them."""
        kept = tuple(variable for variable in self.column if reached([variable], self.results).isdisjoint(dropped))
        results = {variable: self.results[variable] for variable in kept if variable in self.results}
        required = tuple(variable for variable in self.rules.required if variable in kept)
        rules = replace(self.rules, candidates=kept, required=required, after=order_of(results))
        return replace(self, rules=rules, results=results)

    def knowing(self, states: Mapping[int, int]) -> "Game":
        """With the states of these variables told for free."""
        return replace(self, measure=self.measure.knowing(states))

    def after(self, seen: Mapping[int, int]) -> "Game":
        """The game that is left once these candidates have been observed and paid for."""
        measure = self.measure.knowing(seen)
        ended = [at for at, term in zip(self._first_positions, measure.terms) if term.lapses_with in seen]
        standing = tuple(term for term in measure.terms if term.lapses_with not in seen)
        results, barred = unmet(self.results, seen)
        left = replace(
            self,
            measure=measure._replace(terms=standing),
            rules=self.rules.charged_for(seen),
            results=results,
            lapsed=(*self.lapsed, *ended),
        ).without({*seen, *barred})
        if left.rules.allows(left.rules.required):
            return left
        return replace(left, rules=replace(left.rules, required=()))  # what was seen out of turn left no room for them


def as_worlds(variables: Ints, cases: Ints) -> tuple[Ints, Ints]:
    """The cases as a probe reads them: one set of all the variables, and a sampled world for each case."""
    worlds = np.empty((variables.max(initial=0) + 1, len(cases)), np.int32)
    worlds[variables] = cases.T
    return variables[None], worlds.T


class Children(NamedTuple):
    """The cases that one more observation leads to."""

    parents: Ints  # the row of the case that each follows; ascending
    cells: Ints  # the result that leads to it
    cases: Ints


def children(game: Game, cases: Ints, chances: Floats) -> Children:
    """One for each cell of each case that has a chance."""
    parents, cells = np.nonzero(chances)
    columns = game.owner[cells]
    later = cases[parents]
    later[np.arange(len(parents)), columns] = cells - game.first_cell[columns]
    return Children(parents=parents, cells=cells, cases=later)
