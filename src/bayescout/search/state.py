"""One search in progress: its best sets, its bound, and when to report, save and stop."""

import math
from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from bayescout.measures import CLUSTER_UNIT_WORK, UNIT_WORK, as_sets, relative_gap
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.run import Progress, current_run, stop_if_due
from bayescout.runtime.workers import Workers
from bayescout.search.checkpoint import Arrays, Checkpoint
from bayescout.search.kbest import Entry, KBest
from bayescout.search.objective import Objective
from bayescout.search.options import Options
from bayescout.search.preprocessing import Preprocessing

GRACE = 0.75  # seconds after a stop, in which to finish assessing a promising set
NO_PROOF = "heuristics"  # the name in a checkpoint that holds only the best sets


class GapReached(Exception):
    """The incumbent is proved to be within the gap that was asked for."""


class RunningProof(Protocol):
    """What a search asks of its proof, once that has begun."""

    name: ClassVar[str]  # in checkpoints, so it never changes
    total: int | None = None  # the sets that it will score, if that is known

    @abstractmethod
    def complete(self) -> None:
        """Offer every allowed set that could enter `search.best`, and call `search.tick` between units of work.

        A stop is an exception from `tick` or from any scoring, after which `bound` and `state` must still be right.
        """

    @abstractmethod
    def bound(self) -> float:
        """On the value of every allowed set that is unscored and could enter the k-best list; -inf if there is none."""

    @abstractmethod
    def state(self) -> Arrays:
        """Arrays and numbers by name, for a checkpoint."""


@dataclass(eq=False)
class SearchState:
    """What the heuristics and the proof of one search read, and where they put what they find."""

    objective: Objective
    options: Options
    preprocessing: Preprocessing
    workers: Workers
    checkpoint: Checkpoint | None = None
    proof: RunningProof | None = None
    earlier_proof: RunningProof | None = None  # in a curve: that of the point before, whose limits are tighter
    promising: Collection[int] | None = None  # a set that a heuristic favours, but that is yet to be offered
    scored: int = 0  # sets
    outside_bound: float = math.inf  # on every allowed set, from another search
    reports: bool = True  # its progress

    def __post_init__(self) -> None:
        self.best = KBest(self.options.top)

    def entry(self, observe: Collection[int]) -> Entry:
        """A set, at the value that can be proved for it."""
        assessment = self.preprocessing.assessment(observe)
        sets = as_sets([sorted(observe)])
        costs, _, _ = self.objective.rules.audit(sets)
        (entry,) = self.objective.entries(np.array([assessment.least]), sets, costs)
        return entry._replace(exact=assessment.exact)

    def offer(self, observe: Collection[int]) -> Entry:
        """Score an allowed set, and put it forward."""
        entry = self.entry(observe)
        self.best.offer([entry])
        return entry

    def offer_scored(self, merits: Floats, sets: Ints, costs: Floats) -> None:
        """Put forward allowed sets whose exact merits are known."""
        self.best.offer(self.objective.shortlist(self.best.cutoff, merits, sets, costs))

    def offer_promising(self) -> None:
        """It may be far better than the incumbent, so a stop waits for it, though only for `GRACE`."""
        if self.promising is not None:
            with current_run().overtime(GRACE):
                self.offer(self.promising)
            self.promising = None

    @property
    def unit_limits(self) -> tuple[float, float]:
        """The least work that pays for handing it to a worker, and the most that one should get at once."""
        if self.workers.client is None:
            return UNIT_WORK / 20, UNIT_WORK
        return UNIT_WORK, CLUSTER_UNIT_WORK

    def unit_work(self, total: float) -> float:
        """For a search of so much work. A short one needs smaller units, to keep every worker busy to its end."""
        least, most = self.unit_limits
        return min(max(total / (16 * self.workers.count), least), most)

    @property
    def bound(self) -> float:
        """No allowed set is worth more."""
        unscored = self.proof.bound() if self.proof else math.inf
        return max(self.best.incumbent.value, min(unscored, self.objective.ceiling, self.outside_bound))

    @property
    def gap(self) -> float:
        incumbent = self.best.incumbent
        return relative_gap(incumbent.value, self.bound, incumbent.tolerance)

    def tick(self) -> None:
        """Save, report or stop, whichever is due. Call it between units of work, when the state is consistent."""
        if self.options.gap and self.gap <= self.options.gap:
            raise GapReached
        if self.proof and self.checkpoint and self.checkpoint.is_due:
            self.save()
        if self.reports:
            current_run().report(self._progress)
        stop_if_due()

    def save(self) -> None:
        """Write the checkpoint, if there is one: the best sets, and the proof if it has begun."""
        if self.checkpoint is None:
            return
        state: Arrays = {"search": NO_PROOF}
        if self.proof:
            state = {"search": self.proof.name, **self.proof.state()}
        state["best"] = as_sets([entry.members for entry in self.best.pool])
        state["scored"] = self.scored
        self.checkpoint.save(state)

    def _progress(self) -> Progress:
        return Progress(
            best=self.best.incumbent.value,
            bound=self.bound,
            gap=self.gap,
            scored=self.scored,
            total=self.proof.total if self.proof else None,
        )
