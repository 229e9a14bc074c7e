"""A compressed circuit, to be run many times under changing likelihoods, and the template that gives it its tables."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayescout.engine.circuit import LOG_MAXIMA, Circuit, Stale, put_off_others, run
from bayescout.engine.compression import compress
from bayescout.engine.conditioning import SAFE
from bayescout.engine.layout import MEMORY_LIMIT, Layout, scaled
from bayescout.engine.posterior import absorbed
from bayescout.model import Findings, Graph
from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.runtime.errors import BayescoutError, TooLarge, in_bytes
from bayescout.runtime.lanes import WIDTH, workspace
from bayescout.trees.tree import Scopes, Tree

BYTES_PER_CELL = 18  # while compressing


class Program(NamedTuple):
    """After a run, the rows of each query hold P(cell, the observables' likelihoods | findings). Row 0 is zero."""

    circuit: Circuit
    rows: int
    finding_rows: Ints  # where each observable's likelihood starts, and then where they end
    query_start: Ints
    query_rows: Ints  # the last is that of the empty query
    scale: float  # 1 / P(findings), in the row after the likelihoods
    tables: int
    answers: Ints  # the table of each query
    operations: int
    tree: Tree  # for the graph as it was given; another program can be made `like` it

    def workspace(self, lanes: bool = True) -> Floats:
        """With every likelihood 1."""
        work = workspace(self.rows) if lanes else np.zeros(self.rows)
        unit_row = self.finding_rows[-1]
        work[1:unit_row] = 1
        work[unit_row] = self.scale
        return work

    def all_stale(self) -> Stale:
        return Stale(tables=np.zeros(self.tables, bool), blocks=np.ones(len(self.circuit.blocks), bool))

    def narrowed(self, queries: Ints) -> Circuit:
        """The circuit, with the steps that only other queries need put off. It can share a workspace with the whole."""
        blocks = self.circuit.blocks.copy()
        is_needed = np.zeros(self.tables, bool)
        is_needed[self.answers[queries]] = True
        put_off_others(blocks, is_needed)
        return self.circuit._replace(blocks=blocks)

    @property
    def lane_bytes(self) -> int:
        return 8 * WIDTH * self.rows


class _Blank(NamedTuple):
    """A program without its numbers."""

    program: Program
    kept_constants: Bools  # by constant cell of the layout
    support: Bools  # by cell of the constant leaves: the program is right for tables that are zero elsewhere

    def filled(self, constant_cells: Floats) -> Program:
        circuit = self.program.circuit._replace(constants=constant_cells[self.kept_constants])
        return self.program._replace(circuit=circuit)


class Template:
    """Gives a program for each graph of one structure. Threads may share it.

    The first graph's program is compiled. A later one has the same circuit with other constants, and costs one run of
    the constant steps, and one of the program if there are findings. Only a table with a non-zero where all earlier
    ones had a zero makes the circuit be compressed again, and it then serves those earlier tables too.
    So, to compile just once for tables that may lose their zeros, begin with tables that have none.
    """

    def __init__(
        self,
        graph: Graph,
        findings: Findings,
        observable: Sequence[int],
        queries: Scopes,
        limit: float = MEMORY_LIMIT,
        *,
        reuse: float,
        kind: str = "auto",
        anchored: bool = False,
        like: Tree | None = None,
    ) -> None:
        self._likelihoods, fixed, _ = scaled(findings)
        fixed.difference_update(observable)
        self.layout = Layout(
            graph, findings, fixed, observable, queries, kind=kind, reuse=reuse, anchored=anchored, like=like
        )
        self._limit = limit
        self._reuse = reuse
        self._anchored = anchored
        self._blank: _Blank | None = None
        self._for_posteriors: Template | None = None

    @property
    def fits(self) -> bool:
        """Whether it can be compiled within the memory limit."""
        return self.layout.fits(self._limit * 8 / BYTES_PER_CELL)

    def with_tables(self, graph: Graph) -> Program:
        """The program for this graph's tables. Those that were given out before stay as they are."""
        if not self.layout.serves(graph):
            raise BayescoutError("A program takes other tables only from a graph with the same states and arcs.")
        if not self.fits:
            raise self.too_large(max(self.layout.cells, self.layout.bytes / 8) * BYTES_PER_CELL)
        blank = self._blank
        program = self._compiled(graph) if blank is None else self._refilled(blank, graph)
        return program or self._with_findings_absorbed(graph)

    def too_large(self, needed: float) -> TooLarge:
        remedy = ", or raise memory_limit" if self.layout.fits(math.inf) else ""
        return TooLarge(
            f"Scoring these observations needs {in_bytes(needed)}, and the memory limit is {in_bytes(self._limit)}. "
            f"Use fewer candidates or targets{remedy}."
        )

    def _compiled(self, graph: Graph) -> Program | None:
        """One dense run shows which cells can be non-zero. None if the findings are too improbable."""
        layout = self.layout
        work = layout.workspace(graph, self._likelihoods)
        run(layout.circuit, work)
        chance = float(work[layout.base[layout.answers[-1]]])
        if chance < SAFE:
            return None
        possible = work > 0
        # The product of two cells above SAFE does not underflow. If one may have, the zeros hold for these tables only.
        are_zeros_exact = np.count_nonzero(work > SAFE) == np.count_nonzero(possible)
        blank = self._compress(possible, support=possible[layout.constant_leaves] & are_zeros_exact)
        return _normalised(blank.filled(work[layout.first_constant :]), chance)

    def _refilled(self, blank: _Blank, graph: Graph) -> Program | None:
        """None if the findings are too improbable."""
        layout = self.layout
        constant_cells = np.zeros(len(blank.kept_constants))
        leaves = constant_cells[: len(blank.support)]
        layout.fill_leaves(graph, self._likelihoods, leaves)
        support = blank.support | (leaves > 0)
        if not np.array_equal(support, blank.support):
            blank = self._compress(_possible_cells(layout, support), support)
        run(layout.constant_circuit, constant_cells)
        program = blank.filled(constant_cells)
        if not self._likelihoods:
            return program
        work = program.workspace(lanes=False)
        run(program.circuit, work)
        chance = float(work[program.query_rows[-1]])
        return _normalised(program, chance) if chance >= SAFE else None

    def _compress(self, possible: Bools, support: Bools) -> _Blank:
        layout = self.layout
        room = max(self._limit / 4, self._limit - layout.cells * BYTES_PER_CELL)
        circuit, place, rows, kept_constants = compress(layout, possible, room)
        terms = circuit.row_start[circuit.blocks["end_row"]] - circuit.row_start[circuit.blocks["first_row"]]
        program = Program(
            circuit=circuit,
            rows=rows,
            finding_rows=layout.base[[*range(len(layout.observable)), layout.unit]],
            query_start=layout.query_start,
            query_rows=place[layout.query_cells(self._likelihoods)].astype(np.int64),
            scale=1.0,
            tables=len(layout.base),
            answers=layout.answers,
            operations=int(terms.sum()),
            tree=layout.tree,
        )
        blank = _Blank(program=program, kept_constants=kept_constants, support=support)
        self._blank = blank
        return blank

    def _with_findings_absorbed(self, graph: Graph) -> Program:
        """The posterior is worked out in logarithms. As a graph, it has the same structure whatever the tables."""
        posterior = absorbed(graph, self._likelihoods, self._limit)
        if self._for_posteriors is None:
            queries = self.layout.queries[:-1]
            self._for_posteriors = Template(
                posterior, {}, self.layout.observable, queries, self._limit, reuse=self._reuse, anchored=self._anchored
            )
        return self._for_posteriors.with_tables(posterior)._replace(tree=self.layout.tree)


def compile_program(
    graph: Graph,
    findings: Findings,
    observable: Sequence[int],
    queries: Scopes,
    limit: float = MEMORY_LIMIT,
    *,
    reuse: float,
    anchored: bool = False,
    like: Tree | None = None,
) -> Program:
    """A program that can be run in lanes within the memory limit. To give it other tables later, keep a `Template`."""
    template = Template(graph, findings, observable, queries, limit, reuse=reuse, anchored=anchored, like=like)
    program = template.with_tables(graph)
    if program.lane_bytes > limit:
        raise template.too_large(program.lane_bytes)
    return program


def _normalised(program: Program, chance: float) -> Program:
    """Given the probability of the findings."""
    return program if math.isclose(chance, 1, rel_tol=1e-14) else program._replace(scale=1 / chance)


def _possible_cells(layout: Layout, support: Bools) -> Bools:
    """Those that some tables with this support make non-zero. Maxima of logarithms find them without underflow."""
    work = np.zeros(int(layout.cells))
    work[0] = -math.inf
    work[layout.constant_leaves][~support] = -math.inf
    run(layout.circuit, work, LOG_MAXIMA)
    return work > -math.inf
