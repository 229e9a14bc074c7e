"""What is worked out once for all the searches of one call, each part when it is first needed."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from bayescout.bounds.clusters import Paths, partition
from bayescout.bounds.windows import Assessment, assess
from bayescout.engine import sample_worlds
from bayescout.measures import Extender, Scorer, extender_for
from bayescout.measures.halves import CutScorer
from bayescout.measures.singles import worth_of_each
from bayescout.model.arrays import Ints
from bayescout.rules import Rules
from bayescout.search.blocks import Plan
from bayescout.search.effort import exhaustive_work
from bayescout.search.neighbourhoods import Neighbourhoods

EXTENDER_SETUP = 5000  # about as much work as this many outcomes
MOST_WORLDS = 4096


class Preprocessing:
    """For searches whose rules differ at most in size and budget. `rules` are the loosest of them."""

    def __init__(self, scorer: Scorer, rules: Rules) -> None:
        self.scorer = scorer
        self.order = np.array(rules.optional, np.int32)  # the candidates, as the extender's columns have them
        self.assessments: dict[tuple[int, ...], Assessment] = {}
        self.rules = rules
        self.plan: Plan | None = None  # for the latest search, made to see whether half-tables suit it

    def assessment(self, observe: Collection[int]) -> Assessment:
        """The merit of one set: exact or, if it has too many outcomes, a proven interval and an estimate."""
        chosen = tuple(sorted(map(int, observe)))
        if chosen not in self.assessments:
            self.assessments[chosen] = assess(self.scorer, chosen)
        return self.assessments[chosen]

    @cached_property
    def extender(self) -> Extender | None:
        """If the search is long enough to pay for making one, and one pass of it beats scoring each candidate."""
        scorer = self.scorer
        if exhaustive_work(scorer, self.rules, None) < EXTENDER_SETUP * scorer.work:
            return None
        extender = extender_for(scorer, self.rules.candidates, self.rules.optional)
        one_by_one = scorer.work * scorer.outcomes(self.order[:, None]).sum()
        if extender is None or extender.work >= one_by_one:
            return None
        return extender

    @cached_property
    def worlds(self) -> Ints:
        """A seeded sample of the whole network, on which sets with too many outcomes are compared."""
        measure = self.scorer.measure
        return sample_worlds(measure.graph, measure.findings, MOST_WORLDS, seed=1, limit=measure.memory_limit)

    @cached_property
    def paths(self) -> Paths | None:
        """The network cut into nested parts, if it comes apart."""
        measure = self.scorer.measure
        if not measure.terms:
            return None
        return partition(measure, set(self.rules.optional), self.rules.required, worth_of_each(measure))

    @cached_property
    def cut_scorer(self) -> CutScorer:
        """Across the first cut of the `paths`, which must exist."""
        assert self.paths
        return CutScorer(self.scorer, [variable for variable, path in self.paths.items() if path.startswith("0")])

    @cached_property
    def neighbourhoods(self) -> Neighbourhoods | None:
        return None if self.paths is None else Neighbourhoods(self.scorer.measure, self.paths)
