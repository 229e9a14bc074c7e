"""Nested clusters: parts of the network that can say what a set of their candidates is worth to them."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from bayescout.bounds.clairvoyance import MoralGraph
from bayescout.bounds.clusters.accounts import Accounts
from bayescout.bounds.clusters.ledger import Bookkeeper, Trade
from bayescout.bounds.clusters.parts import Part, Paths
from bayescout.bounds.clusters.surroundings import on_its_own
from bayescout.bounds.clusters.views import offers_of
from bayescout.measures import Measure, scorer_for
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.run import stop_if_due


class Cluster:
    """Its sets hold only its optional `candidates`. Those that are required are seen with every set."""

    def __init__(
        self,
        part: Part,
        measure: Measure,
        optional: Collection[int],
        required: Collection[int],
        trades: Sequence[Trade],
        halves: Sequence["Cluster"],
    ) -> None:
        self.number = part.number
        self.members = part.members
        self.measure = measure
        self.candidates = tuple(sorted(part.members.intersection(optional)))
        self.trades = trades
        self.halves = halves
        self._required = np.array(sorted(part.members.intersection(required)), np.int32)

    def walk(self) -> Iterator["Cluster"]:
        """This cluster, and all that it contains."""
        yield self
        for half in self.halves:
            yield from half.walk()

    @cached_property
    def bookkeeper(self) -> Bookkeeper:
        return Bookkeeper(self.measure, sorted({*self.candidates, *self._required.tolist()}), self.trades)

    def seen(self, sets: Ints) -> Ints:
        """With its required members."""
        return np.hstack([np.broadcast_to(self._required, (len(sets), len(self._required))), sets])

    def ceiling(self, prices: Floats) -> float:
        """No set is worth more."""
        scale = scorer_for(self.measure, ()).scale
        balance = sum(prices[sells.places].max() - prices[buys.places].min() for buys, sells in self.trades)
        return float(scale.ceiling - scale.total_prior + balance)

    def worth(self, sets: Ints, prices: Floats) -> Floats:
        return self.bookkeeper.settle(self.bookkeeper.ledgers(self.seen(sets)), prices).worth

    def accounts(self, sets: Ints, prices: Floats) -> Accounts:
        return self.bookkeeper.accounts(self.seen(sets), prices)

    def outcomes(self, count: int) -> float:
        """Of a typical set of so many members."""
        sizes = self.measure.graph.sizes
        typical = np.mean([sizes[candidate] for candidate in self.candidates] or 1)
        return float(math.prod(sizes[variable] for variable in self._required) * typical**count)

    def work(self, count: int) -> float:
        """Of finding its worth; infinite if that would take too much memory."""
        if self.outcomes(count) > self.bookkeeper.most_outcomes:
            return math.inf
        return float(self.outcomes(count) * self.bookkeeper.work + self.bookkeeper.settling_work)


def nested_clusters(measure: Measure, optional: Collection[int], required: Collection[int], paths: Paths) -> Cluster:
    """The whole network, as `partition` has cut it."""
    parts = {part.number: part for part in _parts(MoralGraph.of(measure, paths), paths, Part(1, frozenset(paths)))}
    offers = offers_of(measure, parts.values(), required)
    has_trade = not measure.is_joint_entropy

    def cluster(part: Part, own: Measure) -> Cluster:
        stop_if_due()
        halves = [parts[number] for number in (2 * part.number, 2 * part.number + 1) if number in parts]
        return Cluster(
            part,
            measure=own,
            optional=optional,
            required=required,
            trades=[Trade(buys=offers[port.number], sells=offers[port.opposite]) for port in part.ports if has_trade],
            halves=[cluster(half, on_its_own(measure, own, half)) for half in halves],
        )

    return cluster(parts[1], measure)


def _parts(graph: MoralGraph, paths: Mapping[int, str], part: Part) -> Iterator[Part]:
    yield part
    right = {variable for variable in part.members if paths[variable].startswith(part.path + "1")}
    if right:
        for half in part.halved(graph, right):
            yield from _parts(graph, paths, half)
