"""Run the heuristics and then a proof, under the current run, and say what is proved."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from bayescout.measures import Scorer, members
from bayescout.model.arrays import Floats
from bayescout.rules import Rules
from bayescout.runtime.errors import OutOfTime, TooLarge
from bayescout.runtime.run import current_run, stop_if_due
from bayescout.runtime.workers import Workers
from bayescout.search.checkpoint import Arrays, Checkpoint
from bayescout.search.heuristics import Heuristics
from bayescout.search.kbest import Entry
from bayescout.search.migration import proof_holds
from bayescout.search.objective import Objective
from bayescout.search.options import HEURISTICS, Found, Options, Stop
from bayescout.search.preprocessing import Preprocessing
from bayescout.search.proofs import Proof, proof_named, suitable_proof
from bayescout.search.proofs.branch_and_bound import BranchAndBound
from bayescout.search.state import NO_PROOF, GapReached, SearchState

SETUP_GRACE = 0.5  # seconds after a stop, in which to prepare any answer at all
BOUNDING_SECONDS = 1.0  # for a bound beside a heuristic's answer, at least
BOUNDING_FACTOR = 2.0  # or else so many times what the heuristic took
EXCHANGE_SHARE = 0.2  # of the time that is left, if a proof is to follow


class Problem(NamedTuple):
    """Its parts are functions because they take time, which must count against the run's limit."""

    scorer: Callable[[], Scorer]
    rewards: Callable[[], Floats | None]  # in money: what each variable is expected to bring
    fingerprint: Callable[[Rules], str]


def search(problem: Problem, limits: Sequence[Rules], options: Options) -> list[Found]:
    """The best sets under each of `limits`, which differ only in size or budget, and rise.

    If the current run stops, each answer is the best so far. `Stopped` is raised only if no set could be scored.
    """
    run = current_run()
    with Workers(run.workers, run.client) as workers:
        with run.overtime(SETUP_GRACE):
            searches = _prepare(problem, limits, options, workers)
        for at, current in enumerate(searches):
            if at:
                current.inherit(searches[at - 1])
            if current.stopped is None:
                with run.part(run.seconds_left / (len(searches) - at)):
                    current.carry_out()
            with run.until_stopped():
                current.state.offer_promising()
            current.save()
    for looser, tighter in pairwise(reversed(searches)):  # what the tighter limits allow, the looser do too
        tighter.state.outside_bound = min(tighter.state.outside_bound, looser.state.bound)
    with run.overtime():
        return [current.found() for current in searches]


def _prepare(problem: Problem, limits: Sequence[Rules], options: Options, workers: Workers) -> list["_Search"]:
    """A search for each of the limits, with the required set as its first incumbent."""
    checkpoint = None
    if options.checkpoint is not None:
        checkpoint = Checkpoint(options.checkpoint, f"{problem.fingerprint(limits[0])} top {options.top}")
    preprocessing = Preprocessing(problem.scorer(), limits[-1])
    searches = []
    for rules in limits:
        state = SearchState(
            objective=Objective(preprocessing.scorer, rules, problem.rewards()),
            options=options,
            preprocessing=preprocessing,
            workers=workers,
            checkpoint=checkpoint,
        )
        state.offer(rules.required)
        searches.append(_Search(state))
    return searches


class _Search:
    """The steps of one search, and how it ended."""

    def __init__(self, state: SearchState) -> None:
        self.state = state
        self.stopped: Stop | None = None
        self._method = state.options.method  # the proof's own, once that is chosen
        self._greedy: Entry | None = None
        self._beside: SearchState | None = None  # the latest search that ran only for a bound
        self._unread = state.checkpoint.saved if state.checkpoint else None  # until the state holds all of it
        self._is_consistent = True

    def inherit(self, earlier: "_Search") -> None:
        """Start from the answer under tighter limits."""
        self.state.earlier_proof = earlier.state.proof
        self._beside = earlier._beside
        self.state.best.offer(earlier.state.best.entries)
        if earlier.stopped == "interrupted":
            self.stopped = "interrupted"

    def carry_out(self) -> None:
        """Go through the steps until they end, the gap is reached or the current run stops."""
        try:
            with current_run().until_stopped() as ending:
                self._steps()
        except GapReached:
            self.stopped = "gap"
        else:
            self.stopped = ending.stopped
            self._is_consistent = not ending.is_abrupt

    def save(self) -> None:
        """Write the checkpoint, if there is anything to resume, unless the one on disk is sounder or further on."""
        if (self.state.proof or self.stopped) and self._is_consistent and self._unread is None:
            self.state.save()

    def found(self) -> Found:
        state = self.state
        scored_all = self._method == "exhaustive" and self.stopped is None
        bounds_hold = not state.objective.scorer.measure.is_trusted  # a user's function may not be concave
        return Found(
            entries=state.best.entries,
            greedy=self._greedy,
            assessments=state.preprocessing.assessments,
            bound=state.bound,
            gap=state.gap,
            optimal=state.gap == 0 and (scored_all or bounds_hold),
            method="bounds" if self._method == "auto" else self._method,
            scored=state.scored,
            stopped=self.stopped,
        )

    def _steps(self) -> None:
        if self._method in HEURISTICS:
            clock = current_run().clock
            began = clock.now()
            self._follow_heuristic()
            self._bound_answer(max(BOUNDING_SECONDS, BOUNDING_FACTOR * (clock.now() - began)))
        else:
            self._prove()

    def _follow_heuristic(self) -> None:
        state = self.state
        if self._method == "backward":
            Heuristics(state).backward()
            self._greedy = Heuristics(state, offers=False).greedy()
            return
        self._read_best_sets()
        self._greedy = Heuristics(state).greedy()
        if self._method == "exchange":
            self._exchange(share=1)

    def _bound_answer(self, seconds: float) -> None:
        """Run a proof beside this search, for its bound alone. A user's function may not be concave, and gets none."""
        state = self.state
        if not state.gap or state.objective.scorer.measure.is_trusted:
            return
        beside = SearchState(
            objective=state.objective,
            options=Options(),
            preprocessing=state.preprocessing,
            workers=state.workers,
            reports=False,
        )
        beside.best.offer([state.best.incumbent])
        if self._beside:  # a proof that goes on from another's lists needs the best set that those gave
            beside.earlier_proof = self._beside.proof
            beside.best.offer(self._beside.best.entries)
        self._beside = beside
        try:
            with suppress(OutOfTime, TooLarge), current_run().part(seconds):
                kind = suitable_proof(beside, "exhaustive") or suitable_proof(beside, "bounds")
                if kind:
                    beside.proof = kind(beside, None)
                    beside.proof.complete()
        finally:
            state.outside_bound = beside.bound

    def _read_best_sets(self) -> None:
        """From the checkpoint. It stays unread only if it also has a proof that can go on."""
        saved = self._unread
        if saved is None:
            return
        state = self.state
        for row in saved["best"]:
            state.offer(members(row))
        if saved["search"] == NO_PROOF or not proof_holds(saved, state.objective, state.best.incumbent.value):
            self._unread = None

    def _exchange(self, share: float) -> None:
        """Improve the incumbent, for at most this share of the time that is left."""
        run = current_run()
        with suppress(OutOfTime), run.part(share * run.seconds_left):
            Heuristics(self.state).exchange(self.state.best.incumbent.members)
        stop_if_due()
        self.state.offer_promising()

    def _prove(self) -> None:
        """A proof that is resumed comes first, so that its bound holds however soon the search stops."""
        state = self.state
        self._read_best_sets()
        saved = self._unread
        proof = None
        if saved is not None:
            state.scored = int(saved["scored"])
            proof = self._begin(proof_named(str(saved["search"])), saved)
        self._greedy = Heuristics(state).greedy()
        proof = proof or self._begin(self._choose_proof(), None)
        proof.complete()

    def _begin(self, kind: type[Proof], saved: Arrays | None) -> Proof:
        self._method = kind.method
        self.state.proof = proof = kind(self.state, saved)
        self._unread = None
        return proof

    def _choose_proof(self) -> type[Proof]:
        """Only a proof by bounds gains from a good incumbent. The last resort is branch and bound, however weak."""
        exhaustive = suitable_proof(self.state, "exhaustive")
        if exhaustive:
            return exhaustive
        self._exchange(EXCHANGE_SHARE)
        return suitable_proof(self.state, "bounds") or BranchAndBound
