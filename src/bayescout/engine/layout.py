"""The plan of a propagation: its tree, its tables and its costs, known before any table is allocated."""

from collections.abc import Collection, Sequence
from functools import cached_property
from math import log, prod
from typing import NamedTuple

import numpy as np

from bayescout.engine.circuit import Circuit
from bayescout.engine.joins import join
from bayescout.engine.messages import schedule
from bayescout.engine.wiring import MOST_CELLS, count, wire
from bayescout.model import Findings, Graph
from bayescout.model.arrays import Floats, Ints, lengths
from bayescout.trees import Tree, build_tree
from bayescout.trees.tree import Scopes, flatten

MEMORY_LIMIT = 2e9  # bytes

_ALL = slice(None)
_SCALARS = np.ones(3)  # the two empty leaves, and the constant 1


class Layout:
    """For findings on the variables in `found`, of which those in `fixed` name one state and so leave every table.

    Each `observable` has a likelihood that may change from run to run. The last query is always the empty one, whose
    answer is the probability of all that is found and observed. Variables that bear on none of these are left out.
    A layout holds none of the graph's numbers, so it serves every graph of the same structure.
    """

    def __init__(
        self,
        graph: Graph,
        found: Collection[int],
        fixed: Collection[int],
        observable: Sequence[int],
        queries: Scopes,
        *,
        kind: str = "auto",
        reuse: float = 1.0,
        anchored: bool = False,
        like: Tree | None = None,
    ) -> None:
        self.fixed = fixed
        self.observable = observable
        self.queries = [*queries, ()]
        self.kept = sorted(graph.ancestry({*found, *fixed, *observable}.union(*queries)))
        self._full_sizes = graph.sizes
        self._parents = graph.parents
        self.sizes = list(graph.sizes)
        for variable in fixed:
            self.sizes[variable] = 1

        likelihoods = [(variable,) for variable in observable]
        families = [(*graph.parents[variable], variable) for variable in self.kept]
        leaves = self._varying([*likelihoods, *families, (), ()])  # a binary tree needs two leaves
        asked = self._varying(self.queries)
        # Anchored queries share their starred variables, so the tree that suits all marginals suits them.
        fitted_to = () if anchored else asked
        self.tree = build_tree(self.sizes, leaves, kind=kind, queries=fitted_to, reuse=reuse, like=like)
        if observable:  # a likelihood joins its variable's own table, rather than some large message
            their_families = len(observable) + np.searchsorted(self.kept, observable)
            self.tree.home[: len(observable)] = self.tree.home[their_families]

        self._states = np.array(self.sizes, float)
        start, members = flatten(leaves)
        is_live = np.arange(len(leaves)) < len(observable)
        joins = join(self._states, start, members, is_live, self.tree)
        self.tables, self.answers = schedule(self._states, start, members, joins, *flatten(asked), anchored)
        self.unit = len(leaves) + 1  # the live scalar by which every answer is multiplied
        self.counts = count(self._states, self.tables, self.answers)
        self.cells = 1 + float(self.tables.cells.sum())
        self.terms = float(self.counts.terms.sum())

    def _varying(self, scopes: Scopes) -> Scopes:
        """The scopes without their variables of one state."""
        sizes = self.sizes
        if 1 not in sizes:
            return scopes
        return [tuple(variable for variable in scope if sizes[variable] > 1) for scope in scopes]

    def serves(self, graph: Graph) -> bool:
        return graph.sizes == self._full_sizes and graph.parents == self._parents

    @property
    def additions(self) -> int:
        """Smith's marginalisation cost: for each step, the cells of the product less those of the result."""
        return int(self.terms - self.tables.cells[self.tables.left >= 0].sum())

    @cached_property
    def bytes(self) -> float:
        """Of one dense run. A cell, a listed term and a row take 8 each, and a block takes 40."""
        wiring = self.counts.listed + self.counts.rows + 5 * self.counts.blocks
        return 8 * (self.cells + float(wiring.sum()))

    def fits(self, limit: float) -> bool:
        return self.bytes <= limit and self.cells <= MOST_CELLS

    @cached_property
    def base(self) -> Ints:
        """Where each table starts. Cell 0 holds zero; the live tables follow, and then the constant ones."""
        cells = self.tables.cells.astype(np.int64)
        live = self.tables.live
        live_ends = 1 + (cells * live).cumsum()
        constant_ends = live_ends[-1] + (cells * ~live).cumsum()
        return np.asarray(np.where(live, live_ends, constant_ends) - cells)

    @property
    def first_constant(self) -> int:
        return int(self.base[len(self.observable)])

    @property
    def constant_leaves(self) -> slice:
        """The cells that hold the graph's tables, and the constant scalars after them."""
        return slice(self.first_constant, int(self.base[self.unit - 1]) + 1)

    @property
    def constant_blocks(self) -> int:
        """How many there are. They come first in the circuit."""
        return int(self.counts.blocks[~self.tables.live].sum())

    @cached_property
    def circuit(self) -> Circuit:
        return wire(self._states, self.tables, self.counts, self.base)

    @cached_property
    def constant_circuit(self) -> Circuit:
        """The constant steps, for a workspace of the constant cells alone."""
        blocks = self.circuit.blocks[: self.constant_blocks].copy()
        for offset in ("out", "left", "right"):
            blocks[offset] -= self.first_constant
        return self.circuit._replace(blocks=blocks)

    def workspace(self, graph: Graph, findings: Findings) -> Floats:
        """The cells, with the leaves filled in. Each likelihood must have 1 as its largest value."""
        work = np.zeros(int(self.cells))
        work[1 : self.base[self.unit] + 1] = 1
        self.fill_leaves(graph, findings, work[self.constant_leaves])
        return work

    def fill_leaves(self, graph: Graph, findings: Findings, cells: Floats) -> None:
        """Write the constant leaves: each table, times its variable's likelihood, at the fixed variables' states."""
        state = {variable: int(findings[variable].argmax()) for variable in self.fixed}
        leaves = []
        for variable in self.kept:
            table = graph.tables[variable]
            if findings:
                parents = graph.parents[variable]
                if variable in findings and variable not in state:
                    table = table * findings[variable]
                if variable in state or not state.keys().isdisjoint(parents):
                    table = table[tuple(state.get(axis, _ALL) for axis in (*parents, variable))]
            leaves.append(table)
        np.concatenate([*leaves, _SCALARS], axis=None, out=cells)

    @cached_property
    def query_start(self) -> Ints:
        """Where each query's cells start among all of them, with its fixed variables in full."""
        if not self.fixed:
            return np.append(0, self.tables.cells[self.answers].astype(np.int64).cumsum())
        size_of = self._full_sizes.__getitem__
        cells = [prod(map(size_of, query)) for query in self.queries]
        return np.cumsum([0, *cells])

    def query_cells(self, findings: Findings) -> Ints:
        """The workspace cell for each cell of each query, in C order: 0 where a fixed variable has another state."""
        start = self.query_start
        answer_base = self.base[self.answers]
        cells = np.arange(start[-1]) + np.repeat(answer_base - start[:-1], lengths(start))
        if not self.fixed:
            return cells
        for at, query in enumerate(self.queries):
            if any(variable in self.fixed for variable in query):
                joint = cells[start[at] : start[at + 1]].reshape([self._full_sizes[variable] for variable in query])
                states = [findings[variable].argmax() if variable in self.fixed else _ALL for variable in query]
                answered = joint[(*states, ...)]
                joint[...] = 0
                answered[...] = np.arange(answer_base[at], answer_base[at] + answered.size).reshape(answered.shape)
        return cells


class Scaled(NamedTuple):
    likelihoods: dict[int, Floats]  # each over its largest value
    fixed: set[int]  # the variables that are left with one state
    log_scale: float  # of what was taken out


def scaled(findings: Findings) -> Scaled:
    likelihoods = {}
    fixed = set()
    log_scale = 0.0
    for variable, likelihood in findings.items():
        values = likelihood.tolist()
        largest = max(values)
        likelihoods[variable] = likelihood / largest
        log_scale += log(largest)
        if values.count(0) == len(values) - 1:
            fixed.add(variable)
    return Scaled(likelihoods=likelihoods, fixed=fixed, log_scale=log_scale)
