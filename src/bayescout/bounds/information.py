"""How much more a set can come to tell about a few targets T, by the chain rule.

For any variables W, and any Zⱼ that separates candidate Xⱼ from T, W and the other candidates,

    I(T; S | A, W) ≤ Σ over j in S of [H(Xⱼ | A, W) − H(Xⱼ | Zⱼ)].

With B = A ∪ W, the sum of the brackets is the b of `lines`, which turns it into a bound on the gain.

W holds hidden causes that sway many candidates but say little about T: knowing them is a small gift, and it stops the
candidates from being credited with what they tell about those causes.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bayescout.bounds.independence import entropy_of, targets_of
from bayescout.bounds.lines import Lines
from bayescout.measures import Kind, Measure, Probe, Scorer, Term, as_sets, state_space
from bayescout.measures.extender import MOST_CELLS
from bayescout.model import Graph
from bayescout.model.arrays import Floats, Ints
from bayescout.model.structure import reached

LARGEST_JOINT = 2**10  # cells of T
MOST_ENTANGLED = 24  # variables of T, if it has more cells than that
LARGEST_BLANKET = 2**14  # cells of Zⱼ and Xⱼ
LARGEST_GIFT = 36  # states of W
MOST_CAUSES = 24  # that are tried for W
WORTHWHILE = 0.93  # a cause joins W if it leaves less than this share of the bound


def suits(measure: Measure, candidates: Collection[int]) -> bool:
    """Whether the targets are few; or somewhat more, but so entangled that no cut of the network would part them."""
    if not measure.terms or not candidates or measure.lapses or measure.is_in_python:
        return False
    graph = measure.graph
    variables = _variables(measure)
    cells = state_space(graph, variables)
    if cells > LARGEST_JOINT and len(variables) <= MOST_ENTANGLED and _are_entangled(graph, variables, candidates):
        cells = sum(state_space(graph, target) for target in targets_of(measure))
    states = sum(graph.sizes[candidate] for candidate in candidates)
    return cells <= LARGEST_JOINT and cells * states <= MOST_CELLS


def _are_entangled(graph: Graph, targets: set[int], candidates: Collection[int]) -> bool:
    """Whether a third of them, and at least three, cause one candidate without passing through another of them."""
    causes = {child: parents for child, parents in enumerate(graph.parents) if child not in targets}
    most = max(len(targets & reached([candidate], causes)) for candidate in candidates)
    return most >= max(3, len(targets) / 3)


class _Readings(NamedTuple):
    """For each set A."""

    merits: Floats  # by term, given A and W
    with_each: Floats  # by candidate and term, given Xⱼ too
    brackets: Floats  # by candidate


class ChainRule:
    """It puts the candidates in its own `order`, the most promising first, unless given one."""

    def __init__(
        self, scorer: Scorer, candidates: Sequence[int], required: Sequence[int], room: int, order: Ints | None = None
    ) -> None:
        measure = scorer.measure
        self._measure = measure
        self._noise, hidden = _noise(measure, candidates, {*candidates, *required, *_variables(measure)})
        self.gift = np.zeros(0, np.int32)
        self._compile(list(map(entropy_of, targets_of(measure))), np.array(candidates), [*required, *hidden])
        self.gift = self._best_gift(list(required), hidden, room)
        (brackets,) = self._read(as_sets([required])).brackets
        promising = self.order[np.argsort(-brackets, kind="stable")]
        self.lines = Lines(scorer, promising.tolist())
        self._compile(self.lines.terms, promising if order is None else order, [*required, *self.gift.tolist()])

    def _compile(self, terms: Sequence[Term], order: Ints, others: Sequence[int]) -> None:
        self.order = order
        measure = self._measure._replace(terms=(*terms, Term(Kind.SURPRISE, ((),))))
        self._terms = len(measure.terms)
        self._probe = Probe(measure, sorted({*order.tolist(), *others}), [*order.tolist(), -1])
        self.work = self._probe.work * state_space(measure.graph, self.gift.tolist())

    def parts(self, sets: Ints, first: Ints) -> tuple[Floats, Floats]:
        """For each set A and candidate j from its `first` on: where each line starts at (A, W, Xⱼ); and the bracket."""
        readings = self._read(sets, first)
        return self.lines.starts(readings.with_each), readings.brackets

    def _read(self, sets: Ints, first: Ints | None = None) -> _Readings:
        gifted = np.hstack([np.broadcast_to(self.gift, (len(sets), len(self.gift))), sets])
        read = self._probe.read(gifted, first=None if first is None else self._terms * first)
        read = read.reshape(len(sets), -1, self._terms)  # the last candidate is none, and the last term the surprise
        surprise = read[:, :, -1]  # H(A, W, Xⱼ)
        brackets = np.maximum(surprise[:, :-1] - surprise[:, -1:] - self._noise[self.order], 0)
        return _Readings(merits=read[:, -1, :-1], with_each=read[:, :-1, :-1], brackets=brackets)

    def _best_gift(self, required: list[int], hidden: list[int], room: int) -> Ints:
        """Add hidden causes while they lower the bound on the better half of the candidates.

        The terms that it reads must be the targets' entropies.
        """
        prior = self._read(as_sets([()])).merits.sum()
        gift: list[int] = []
        while True:
            states = state_space(self._measure.graph, gift)
            fitting = [at for at in hidden if at not in gift and states * self._measure.graph.sizes[at] <= LARGEST_GIFT]
            trials = [gift, *([*gift, cause] for cause in fitting)]
            merits, _, brackets = self._read(as_sets([required + trial for trial in trials]))
            information = merits.sum(axis=1) - prior
            better_half = np.sort(brackets, axis=1)[:, brackets.shape[1] // 2 :]
            bounds = information + room * better_half.mean(axis=1)
            if bounds.min() >= WORTHWHILE * bounds[0] - 1e-12:
                return np.array(gift, np.int32)
            gift = trials[bounds.argmin()]


def _variables(measure: Measure) -> set[int]:
    return {variable for term in measure.terms for variable in term.variables}


def _noise(measure: Measure, candidates: Sequence[int], kept: set[int]) -> tuple[Floats, list[int]]:
    """H(Xⱼ | Zⱼ) by variable, and the hidden variables that several Zⱼ share.

    Zⱼ is the Markov blanket of Xⱼ, pushed back through the hidden ancestors that lead nowhere else.
    """
    graph = measure.graph
    children: dict[int, set[int]] = defaultdict(set)
    for variable in graph.ancestry([*kept, *measure.findings]):
        for parent in graph.parents[variable]:
            children[parent].add(variable)
    blankets = {}
    private: set[int] = set()
    shared: Counter[int] = Counter()
    for candidate in set(candidates) - _variables(measure):
        region = _with_private_ancestors(graph, candidate, children, kept)
        blanket = {at for child in region | children[candidate] for at in (child, *graph.parents[child])}
        blanket -= region | measure.known
        private |= region
        shared.update(blanket)
        if state_space(graph, [*blanket, candidate]) <= LARGEST_BLANKET:
            blankets[candidate] = tuple(sorted(blanket))
    noise = np.zeros(len(graph.sizes))
    if blankets:
        scopes = [scope for candidate, blanket in blankets.items() for scope in (blanket, (*blanket, candidate))]
        terms = tuple(Term(Kind.SURPRISE, (scope,)) for scope in scopes)
        entropies = Probe(measure._replace(terms=terms), ()).read(as_sets([()]))[0]
        noise[list(blankets)] = entropies[1::2] - entropies[0::2]
    causes = [variable for variable in shared.keys() - kept - private if shared[variable] > 1]
    causes.sort(key=lambda variable: (-shared[variable], variable))
    return noise, causes[:MOST_CAUSES]


def _with_private_ancestors(graph: Graph, candidate: int, children: Mapping[int, set[int]], kept: set[int]) -> set[int]:
    """The candidate, and the ancestors that are not `kept` and lead only to it."""
    region = {candidate}
    waiting = [candidate]
    while waiting:
        for parent in graph.parents[waiting.pop()]:
            if parent not in kept and parent not in region and children[parent] <= region:
                region.add(parent)
                waiting.append(parent)
    return region
