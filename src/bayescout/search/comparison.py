"""Compare the sets among which a heuristic chooses its next step, in the cheapest way that serves."""

from typing import NamedTuple

import numpy as np

from bayescout.measures import NO_WORLDS, UNIT_WORK, WORK_PER_SECOND, Extender, Scorer, as_sets, in_units
from bayescout.model.arrays import Floats, Ints
from bayescout.search.kbest import Cutoff
from bayescout.search.preprocessing import EXTENDER_SETUP, MOST_WORLDS
from bayescout.search.state import SearchState

STEP_WORK = 0.3 * WORK_PER_SECOND  # past this, a step is judged on sampled worlds, or by neighbourhoods
FEWEST_WORLDS = 128
SCREENED_OUTCOMES = 512  # from here on, a set's two halves have far fewer

Chosen = frozenset[int]


class Compared(NamedTuple):
    values: Floats  # exact; or all estimated on the same worlds, or all by what they add to the same base
    tolerances: Floats


class Comparison:
    """If it `offers`, each allowed set that is scored exactly is put forward in the search."""

    def __init__(self, search: SearchState, offers: bool) -> None:
        self._search = search
        self._objective = search.objective
        self._scorer = search.objective.scorer
        self._offers = offers
        self._outcomes = 0.0  # that an extender could have taken: it is made once they cost as much as making it

    def compare(self, sets: Ints, base: Chosen | None = None, only_the_best: bool = False) -> Compared:
        """Give a `base` if each set is that and one more move. With `only_the_best`, a hopeless set may get -inf."""
        objective = self._objective
        costs, within, complete = objective.rules.audit(sets)
        extender = None
        if base is not None and not objective.rules.after:  # or else a move may add several
            self._outcomes += float(self._scorer.outcomes(sets).sum())
            extender = self._search.preprocessing.extender if self._outcomes > EXTENDER_SETUP else None
        worlds = self._worlds(sets, extender)
        is_exact = not len(worlds)
        preprocessing = self._search.preprocessing
        if extender and base is not None:
            merits = self._extended(extender, base, sets, worlds)
        elif base is not None and not is_exact and preprocessing.neighbourhoods:
            merits = objective.prior + preprocessing.neighbourhoods.added_merits(base, sets, self._merits)
        elif only_the_best and is_exact and self._is_dear(sets) and preprocessing.paths:
            merits = self._screened(sets, costs)
        else:
            merits = self._merits(sets, worlds)
        is_scored = np.isfinite(merits)
        self._search.scored += len(sets)
        if self._offers and is_exact:
            allowed = within & complete & is_scored
            self._search.offer_scored(merits[allowed], sets[allowed], costs[allowed])
        self._search.tick()
        return Compared(
            values=objective.value(merits, sets, costs),
            tolerances=np.where(is_scored, objective.tolerance(merits, sets, costs), 0),
        )

    def _worlds(self, sets: Ints, extender: Extender | None) -> Ints:
        """The sample on which to compare these sets; none if it is about as quick to score them exactly."""
        work = extender.work if extender else self._scorer.work * len(sets)  # for each outcome
        count = int(np.clip(STEP_WORK / max(work, 1), FEWEST_WORLDS, MOST_WORLDS))
        outcomes = self._scorer.outcomes(sets).mean()
        if outcomes > 2 * count and outcomes * work > STEP_WORK:
            return self._search.preprocessing.worlds[:count]
        return NO_WORLDS

    def _merits(self, sets: Ints, worlds: Ints = NO_WORLDS) -> Floats:
        units = ((part, worlds) for part in in_units(self._scorer, sets, UNIT_WORK / 4, len(worlds)))
        return np.concatenate(list(self._search.workers.map(_merits_of_unit, self._scorer, units)))

    def _extended(self, extender: Extender, base: Chosen, sets: Ints, worlds: Ints) -> Floats:
        """The merits of sets that each add at most one variable to the base, from one pass."""
        base_set = as_sets([sorted(base)])
        by_added = np.full(len(self._objective.rules.costs) + 1, -np.inf)  # the last, at -1, is for adding nothing
        by_added[self._search.preprocessing.order] = extender.merits(base_set, worlds=worlds)[0]
        by_added[[-1, *base]] = self._scorer.merits(base_set, worlds)[0]
        in_base = (sets[:, :, None] == base_set[0]).any(axis=2)
        added = np.where(in_base, -1, sets).max(axis=1, initial=-1)
        return np.asarray(by_added[added])

    def _is_dear(self, sets: Ints) -> bool:
        outcomes = self._scorer.outcomes(sets)
        return bool(outcomes.max() >= SCREENED_OUTCOMES and outcomes.sum() * self._scorer.work > UNIT_WORK)

    def _screened(self, sets: Ints, costs: Floats) -> Floats:
        """Score the first set, and those that could win by their merits from half-tables."""
        cut_scorer = self._search.preprocessing.cut_scorer
        moves = sets[1:]
        rough = cut_scorer.merits(moves)
        contenders = self._objective.contenders(Cutoff(1), rough, cut_scorer.error(moves), moves, costs[1:])
        could_win = np.append(True, contenders)
        merits = np.full(len(sets), -np.inf)
        merits[could_win] = self._merits(sets[could_win])
        return merits


def _merits_of_unit(scorer: Scorer, unit: tuple[Ints, Ints]) -> Floats:
    sets, worlds = unit
    return scorer.merits(sets, worlds)
