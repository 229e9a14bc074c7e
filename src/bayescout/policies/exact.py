"""The best rule, by backward induction over all states of knowledge. `bellman` has the equation.

A layer needs only the values of the next one, so of all the states only the choices are kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayescout.measures import NO_WORLDS, UNIT_WORK, Extender, extender_for
from bayescout.model.arrays import Floats, Ints
from bayescout.policies.bellman import Prohibitions, Sets, Stage, Sums, Values, back_up
from bayescout.policies.game import STOP, Game, OnProgress, uncounted
from bayescout.policies.lattice import Layer, as_keys, packed
from bayescout.runtime.workers import Workers

BACKUP_WORK = 30  # for one candidate in one state


@dataclass(frozen=True)
class Solved:
    """A rule, by looking up its choices."""

    game: Game
    layers: Sequence[Layer]
    choices: Sequence[Ints]  # for each state of each layer

    def __call__(self, cases: Ints) -> Ints:
        seen = cases >= 0
        size = int(seen[0].sum())
        if size == len(self.choices):
            return np.full(len(cases), STOP)
        outcomes = np.zeros(len(cases), np.int64)
        for column in np.flatnonzero(seen.any(axis=0)):
            outcomes = np.where(seen[:, column], outcomes * self.game.sizes[column] + cases[:, column], outcomes)
        layer = self.layers[size]
        sets = layer.keys.searchsorted(as_keys(packed(seen)))
        return np.array(self.choices[size][layer.start[sets] + outcomes], int)


class _Induction(NamedTuple):
    """The step back to one layer."""

    game: Game
    layer: Layer
    larger: Layer  # the next one, if there is one
    discount: float  # from the start to this layer
    extender: Extender | None  # if it stands in for the values of the next layer
    stage: Stage
    now: Values
    later: Values


def solve(
    game: Game,
    layers: Sequence[Layer],
    workers: Workers,
    *,
    extender: Extender | None = None,
    on_progress: OnProgress = uncounted,
) -> Solved:
    """With an `extender` for the last observation, the last layer, which is by far the largest, is never stored."""
    prohibitions = _prohibitions(game)
    later = _blank_values(game, 0)
    choices = []
    stored = len(layers) - 1 if extender else len(layers)
    for size in reversed(range(stored)):
        layer = layers[size]
        discount = game.discount**size
        induction = _Induction(
            game=game,
            layer=layer,
            larger=layers[min(size + 1, len(layers) - 1)],
            discount=discount,
            extender=extender if size == stored - 1 else None,
            stage=_stage(game, discount, prohibitions),
            now=_blank_values(game, layer.start[-1]),
            later=later,
        )
        for states in workers.map(_solve_sets, induction, _units(induction, size)):
            on_progress(states)
        later = induction.now
        choices.append(later.choice)
        del induction  # so that no more than two layers of values are held at once
    return Solved(game, layers, choices[::-1])


def _prohibitions(game: Game) -> Prohibitions:
    rows = [
        (condition.column, condition.earlier, result)
        for condition in game.conditions
        for result in np.flatnonzero(~condition.permits)
    ]
    column, earlier, result = np.array(rows, np.int64).reshape(-1, 3).T.copy()
    return Prohibitions(column=column, earlier=earlier, result=result)


def _stage(game: Game, discount: float, prohibitions: Prohibitions) -> Stage:
    return Stage(
        sizes=game.sizes,
        results=game.sizes,
        first_cell=game.first_cell,
        reward=discount * game.cell_rewards,
        cost_weight=discount if game.in_money else 0.0,
        rounding=game.scorer.scale.rounding,
        prohibitions=prohibitions,
    )


def _blank_values(game: Game, states: int) -> Values:
    choice: Ints = np.empty(states, np.int8 if len(game.sizes) < 128 else np.int32)
    spending_states = states if game.saves_on_ties else 0
    return Values(chance=np.empty(states), value=np.empty(states), spending=np.zeros(spending_states), choice=choice)


def _units(induction: _Induction, size: int) -> list[slice]:
    """The layer's sets, in runs of about one unit of work."""
    layer = induction.layer
    unseen = layer.child.shape[1] - size if layer.child.size else 0
    state_work = induction.game.scorer.work + BACKUP_WORK * (1 + unseen)
    if induction.extender:
        state_work += induction.extender.work
    unit_of_set = (np.diff(layer.start) * state_work).cumsum() // UNIT_WORK
    cuts = np.flatnonzero(np.diff(unit_of_set, prepend=-1, append=-1)).tolist()
    return [slice(first, end) for first, end in pairwise(cuts)]


def _solve_sets(induction: _Induction, rows: slice) -> int:
    """Find the values and choices in some of the layer's sets, and give the number of their states."""
    game = induction.game
    seen = induction.layer.seen[rows]
    start = induction.layer.start[rows.start : rows.stop + 1]
    sets = Sets(
        seen=seen,
        start=start,
        child=induction.layer.child[rows],
        child_start=induction.larger.start,
        price=game.rules.additions(seen if game.rules.groups else seen[:1]).prices,  # only set-ups make them differ
    )
    states = slice(start[0], start[-1])
    counts = np.diff(start)
    members = game.candidates[np.nonzero(seen)[1]].reshape(len(seen), -1)

    # The kernel finds a chance by summing those in a larger set. Where none is stored, it takes a propagation.
    chance = induction.now.chance[states]
    is_last = (sets.child < 0).all(axis=1) | bool(induction.extender)
    if is_last.any():
        chance[is_last.repeat(counts)] = game.chance_probe.cells(members[is_last])[:, 0]

    stopping = induction.discount * game.total_merits(members, NO_WORLDS, seen, counts)
    if game.required.any():
        lacks_required = ~seen[:, game.required].all(axis=1)
        stopping[lacks_required.repeat(counts)] = -np.inf

    if induction.extender:
        induction, sets = _extended(induction, sets, induction.extender.merits_by_outcome(members), chance)
    sums = Sums(*np.empty((3, counts.max())))
    induction.now.value[states] = stopping
    back_up(induction.stage, sets, induction.now, induction.later, sums)
    return len(chance)


def _extended(induction: _Induction, sets: Sets, merits: Floats, chance: Floats) -> tuple[_Induction, Sets]:
    """With a stand-in for the next layer, in which the last observation has a single result: its expectation.

    `merits` has that expectation, times the chance, for each state of these sets and each candidate.
    """
    game = induction.game
    width = len(game.sizes)
    expected = Values(
        chance=np.tile(chance, width),
        value=(induction.discount * game.discount * merits).T.ravel(),
        spending=np.zeros(merits.size if game.saves_on_ties else 0),
        choice=induction.now.choice[:0],
    )
    has_required = induction.larger.seen[sets.child[..., None], np.flatnonzero(game.required)].all(axis=2)
    stand_ins = np.arange(sets.child.size, dtype=np.int32).reshape(sets.child.shape)  # one for each set and candidate
    sets = sets._replace(
        child=np.where((sets.child >= 0) & has_required, stand_ins, -1),
        child_start=(sets.start[:-1, None] - sets.start[0] + len(chance) * np.arange(width)).ravel(),
    )
    stage = induction.stage._replace(results=np.ones(width, np.int64))
    return induction._replace(stage=stage, later=expected), sets


def work_of(game: Game, states: Floats) -> float:
    """Of solving this many states of each size."""
    backups = (states[:-1] * (len(game.sizes) - np.arange(len(states) - 1))).sum()
    propagations = states.sum() * game.scorer.work + states[-1] * game.chance_probe.work
    return float(propagations + BACKUP_WORK * backups)


def last_step_for(game: Game, states: Floats) -> Extender | None:
    """An extender, if there are no rewards and one would save most of the work."""
    if game.rewards or len(states) < 2:
        return None
    usual_work = work_of(game, states)
    if usual_work < 3 * UNIT_WORK:
        return None
    extender = extender_for(game.scorer, game.rules.candidates, game.rules.candidates)
    return extender if extender and states[-2] * extender.work < usual_work / 2 else None


def bytes_of(game: Game, states: Floats) -> float:
    """A choice for every state, and the `Values` of two layers."""
    bytes_each = 24 if game.saves_on_ties else 16
    in_two_layers = states + np.append(states[1:], 0)
    return float(states.sum() + bytes_each * in_two_layers.max(initial=0))
