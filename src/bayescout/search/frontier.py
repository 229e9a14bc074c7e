"""Go through the tree of sets: keep its frontier, and hand that to the workers in units."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayescout.measures import as_sets
from bayescout.model.arrays import Floats, Ints
from bayescout.search.checkpoint import Arrays
from bayescout.search.effort import exhaustive_work
from bayescout.search.nodes import HORIZON, Brancher, Nodes, Unit
from bayescout.search.state import SearchState

LARGEST_FRONTIER = 2**16  # nodes, beyond which the search goes depth first
MEMORY = 0.8  # how much of the share that the bounds once pruned still counts after each further try
RETRY_EVERY = 16  # units: bounds that do not pay are tried again, since the cutoff rises


class _Queue(NamedTuple):
    """Nodes of one size, the highest bound first."""

    nodes: Nodes
    work: Floats  # of expanding each

    def take(self, rows: slice | Ints) -> "_Queue":
        return _Queue(nodes=self.nodes.take(rows), work=self.work[rows])


class TreeSearch:
    """What exhaustive search and branch and bound share. If `adaptive`, it skips bounds that do not pay."""

    def __init__(self, search: SearchState, saved: Arrays | None, brancher: Brancher, adaptive: bool = False) -> None:
        self._search = search
        self._brancher = brancher
        self._adaptive = adaptive
        self._waiting: dict[int, _Queue] = {}  # by size
        self._running: dict[int, Unit] = {}  # the units that the workers have, by number
        self._pruned: dict[int, float] = {}  # by size: the highest recent share of descendants pruned
        self._units_drawn = 0
        rules = search.objective.rules
        self._unit_work = search.unit_work(exhaustive_work(search.objective.scorer, rules, brancher.extender))
        if saved is not None:
            for size in saved["sizes"]:
                self._push(Nodes(**{field: saved[f"{field}_{size}"] for field in Nodes._fields}))
        elif rules.room:
            self._push(Nodes(sets=as_sets([rules.required]), first=np.zeros(1, np.int64), bounds=np.full(1, math.inf)))

    def complete(self) -> None:
        search = self._search
        while self._waiting:
            for expansion in search.workers.map(Brancher.expand, self._brancher, self._units(), in_order=False):
                search.best.offer(expansion.entries)
                search.scored += expansion.scored
                self._push(expansion.children)
                unit = self._running.pop(expansion.number)
                if unit.all_bounds and expansion.pruned is not None:
                    size = unit.nodes.size
                    self._pruned[size] = max(MEMORY * self._pruned.get(size, 1.0), expansion.pruned)
                self._drop_beaten()
                search.tick()

    def bound(self) -> float:
        return max((float(nodes.bounds.max()) for nodes in self._frontier()), default=-math.inf)

    def state(self) -> Arrays:
        frontier = self._frontier()
        sizes = sorted({nodes.size for nodes in frontier})
        state: Arrays = {"order": self._brancher.order, "sizes": np.array(sizes, int)}
        for size in sizes:
            joined = _joined([nodes for nodes in frontier if nodes.size == size])
            state |= {f"{field}_{size}": column for field, column in joined._asdict().items()}
        return state

    def _frontier(self) -> list[Nodes]:
        """Every unscored set that may matter descends from one of these."""
        return [unit.nodes for unit in self._running.values()] + [queue.nodes for queue in self._waiting.values()]

    def _push(self, nodes: Nodes) -> None:
        if not len(nodes.sets):
            return
        work = self._brancher.work(nodes)
        earlier = self._waiting.get(nodes.size)
        if earlier:
            nodes = _joined([earlier.nodes, nodes])
            work = np.append(earlier.work, work)
        queue = _Queue(nodes=nodes, work=work)
        if self._brancher.bounds:
            queue = queue.take(np.argsort(-nodes.bounds, kind="stable"))
        self._waiting[nodes.size] = queue

    def _keep(self, size: int, rows: slice) -> None:
        queue = self._waiting[size].take(rows)
        if len(queue.work):
            self._waiting[size] = queue
        else:
            del self._waiting[size]

    def _drop_beaten(self) -> None:
        """The cutoff may have risen since they were queued."""
        least = self._search.best.cutoff.least
        for size, queue in list(self._waiting.items()):
            if queue.nodes.bounds[-1] < least:
                self._keep(size, slice(np.count_nonzero(queue.nodes.bounds >= least)))

    def _next_size(self) -> int:
        """That of the highest bound, so that the gap narrows early.

        Among equals, and while the frontier is large, the deepest that fills a unit, which bounds the memory.
        """
        queues = self._waiting
        if sum(len(queue.work) for queue in queues.values()) <= LARGEST_FRONTIER:
            highest = max(queue.nodes.bounds[0] for queue in queues.values())
            queues = {size: queue for size, queue in queues.items() if queue.nodes.bounds[0] == highest}
        full = [size for size, queue in queues.items() if queue.work.sum() >= self._unit_work]
        return max(full) if full else min(queues)

    def _units(self) -> Iterator[Unit]:
        while self._waiting:
            size = self._next_size()
            nodes, work = self._waiting[size]
            all_bounds = self._bounds_pay(size)
            overhead = self._overhead(size) if all_bounds else 1.0
            count = int(work.cumsum().searchsorted(self._unit_work / overhead)) + 1
            self._keep(size, slice(count, None))
            self._units_drawn += 1
            unit = Unit(self._units_drawn, nodes.take(slice(count)), self._search.best.cutoff, all_bounds)
            self._running[unit.number] = unit
            yield unit

    def _overhead(self, size: int) -> float:
        """How many times dearer the bounds make a node."""
        work = sum(bound.work for bound in self._brancher.bounds)
        if not (work and self._brancher.room_after_child(size)):
            return 1.0
        extender = self._brancher.extender
        return 1 + work / extender.work if extender else 2.0

    def _bounds_pay(self, size: int) -> bool:
        """A node's descendants cost many times what it does, so the bounds must prune some share of them to pay."""
        if not self._adaptive:
            return True
        growth = 2 * max(1.0, len(self._brancher.order) / (size + 2))  # in work, from one generation to the next
        generations = min(self._brancher.room_after_child(size), HORIZON)
        saving = self._pruned.get(size, 1.0) * growth**generations
        return saving >= 0.5 * self._overhead(size) or self._units_drawn % RETRY_EVERY == 0


def _joined(parts: list[Nodes]) -> Nodes:
    return Nodes(
        sets=np.concatenate([part.sets for part in parts]),
        first=np.concatenate([part.first for part in parts]),
        bounds=np.concatenate([part.bounds for part in parts]),
    )
