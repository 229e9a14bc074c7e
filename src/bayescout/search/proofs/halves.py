"""Score every set, from tables of its halves."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from bayescout.measures import UNIT_WORK, as_sets, members
from bayescout.measures.halves import CALL_WORK, Cutter, Estimator, HalfScorer, can_halve
from bayescout.runtime.errors import TooLarge
from bayescout.runtime.workers import Workers
from bayescout.search.blocks import Division, Plan, Planner
from bayescout.search.checkpoint import Arrays
from bayescout.search.effort import allowed_share, count_sets, exhaustive_work
from bayescout.search.proofs import Proof
from bayescout.search.proofs.exhaustive import TINY_SEARCH, Exhaustive
from bayescout.search.screening import Rectangle, Screen
from bayescout.search.state import SearchState

LEAST_WORK = 10 * CALL_WORK  # of scoring every set on its own: less would not pay for a plan
QUICK_WORK = 2 * TINY_SEARCH  # a proof by bounds would take as long
MOST_SAVING = 40  # half-tables seldom divide the work by more
LEAST_UNIT = UNIT_WORK / 5  # less is not worth handing to another worker


class Halves(Proof):
    """Its progress is the number of rectangles that are done. A checkpoint also holds the plan that numbers them."""

    name = "halves"
    method = "exhaustive"
    priority = 1

    @staticmethod
    def suits(search: SearchState) -> bool:
        """If this is less work than the tree of sets, and is quick unless that would be gone through whole."""
        preprocessing = search.preprocessing
        try:
            preprocessing.plan = _worthwhile_plan(search, math.inf if Exhaustive.suits(search) else QUICK_WORK)
        except TooLarge:
            preprocessing.plan = None
        return preprocessing.plan is not None

    def __init__(self, search: SearchState, saved: Arrays | None) -> None:
        rules = search.objective.rules
        plan = search.preprocessing.plan if saved is None else _saved_plan(search, saved)
        assert plan
        self._search = search
        self._plan = plan
        self._blocks = [block for division in self._plan.divisions for block in division.blocks(rules)]
        self._done = 0 if saved is None else int(saved["done"])
        self._is_complete = False
        self.total = count_sets(len(rules.optional), rules.room)

    def complete(self) -> None:
        search = self._search
        screen = Screen(search.objective, self._plan.halves)
        is_short = sum(division.work for division in self._plan.divisions) < LEAST_UNIT
        workers = Workers(1) if is_short else search.workers
        for entries, scored in workers.map(Screen.shortlist, screen, islice(self._rectangles(), self._done, None)):
            search.best.offer(entries)
            search.scored += scored
            self._done += 1
            search.tick()
        self._is_complete = True

    def bound(self) -> float:
        return -math.inf if self._is_complete else math.inf

    def state(self) -> Arrays:
        divisions = self._plan.divisions
        return {
            "left": as_sets([division.left for division in divisions]),
            "right": as_sets([division.right for division in divisions]),
            "cut": as_sets([sorted(division.cut.left) if division.cut else [] for division in divisions]),
            "work": np.array([division.work for division in divisions]),
            "shapes": np.array(self._plan.shapes),
            "done": self._done,
        }

    def _rectangles(self) -> Iterator[Rectangle]:
        for block, (height, width) in zip(self._blocks, self._plan.shapes):
            for rows in _runs(block.left.total, height):
                for columns in _runs(block.right.total, width):
                    yield Rectangle(block=block, rows=rows, columns=columns, cutoff=self._search.best.cutoff)


def _worthwhile_plan(search: SearchState, most_work: float) -> Plan | None:
    """None as soon as its work passes this, or that of the tree of sets."""
    scorer = search.objective.scorer
    rules = search.objective.rules
    one_by_one = exhaustive_work(scorer, rules, None)
    if not (can_halve(scorer) and rules.room > 1 and LEAST_WORK < one_by_one < MOST_SAVING * most_work):
        return None
    estimator = Estimator(scorer)
    planner = Planner(estimator, rules)
    share = allowed_share(rules)
    divisions = []
    work = 0.0
    rival = min(share * one_by_one, most_work)
    for division in planner.divisions():
        if work <= LEAST_UNIT < work + division.work:  # a shorter plan is done before an extender could be made
            rival = min(rival, share * exhaustive_work(scorer, rules, search.preprocessing.extender))
        divisions.append(division)
        work += division.work
        if work >= rival or divisions[0].cut is None:
            return None
    unit = max(search.unit_work(work), LEAST_UNIT)
    blocks = (block for division in divisions for block in division.blocks(rules))
    shapes = [planner.shape(block, unit) for block in blocks]
    return Plan(divisions, shapes, HalfScorer(estimator, (division.cut for division in divisions if division.cut)))


def _saved_plan(search: SearchState, saved: Arrays) -> Plan:
    scorer = search.objective.scorer
    assert can_halve(scorer)
    cutter = Cutter(scorer)
    divisions = [
        Division(members(left), members(right), cutter.cut(members(cut)) if members(cut) else None, work)
        for left, right, cut, work in zip(saved["left"], saved["right"], saved["cut"], saved["work"])
    ]
    halves = None
    with suppress(TooLarge):  # the memory limit may be lower now
        halves = HalfScorer(Estimator(scorer), (division.cut for division in divisions if division.cut))
    return Plan(divisions, saved["shapes"].tolist(), halves)


def _runs(total: int, length: int) -> Iterator[range]:
    return (range(start, min(start + length, total)) for start in range(0, total, length))
