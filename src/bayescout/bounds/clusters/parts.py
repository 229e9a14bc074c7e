"""Cut a network into nested parts, each joined to the rest by a few *ports*.

A port is the boundary of one cut: given its variables, all on one side is independent of all on the other. When a part
is halved, each of its ports goes whole to one half. So the parts at any level form a junction tree, whose separators
are the ports.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from bayescout.bounds.bisection import Bisection, Hypergraph, bisections
from bayescout.bounds.clairvoyance import MoralGraph
from bayescout.measures import Measure, state_space
from bayescout.model.arrays import Floats
from bayescout.runtime.run import stop_if_due

SMALL = 10  # candidates: a part this small is not split
MIDDLING = 13  # candidates: a part this small is not split into much dearer ones
LARGEST_LEAF = 20  # candidates
WIDEST_BOUNDARY = 2**10  # states
CHEAP_CELLS = 700  # in all the views of a boundary: up to here, they are not what scoring a set spends its time on
WIDTH_PRICE = 1.5  # of each variable in a cut, beside its worth, in units of the mean worth: it triples the cells
CELLS_EXPONENT = 0.3  # a cut may cost twice as much if its dearer half has a tenth of the cells

Paths = Mapping[int, str]  # for each variable, the halves ("0" or "1") that lead to its smallest part
Block = list[int]  # variables that no cut may part


class Port(NamedTuple):
    number: int  # of the half that its cut made on this side
    variables: tuple[int, ...]

    @property
    def opposite(self) -> int:
        """The number of the same port from the other side."""
        return self.number ^ 1


class Part(NamedTuple):
    """The whole network has `number` 1, and the halves of n have 2n and 2n + 1."""

    number: int
    members: frozenset[int]  # it holds their families
    ports: tuple[Port, ...] = ()

    @property
    def boundary(self) -> list[int]:
        return sorted({variable for port in self.ports for variable in port.variables})

    @property
    def path(self) -> str:
        return bin(self.number).removeprefix("0b1")

    def halved(self, graph: MoralGraph, right: Collection[int]) -> tuple["Part", "Part"]:
        """With these members on the right. Each port goes to the half that holds more of it."""
        members = self.members.difference(right), self.members.intersection(right)
        held = [set(graph.variables(half)) for half in members]
        ports: tuple[list[Port], list[Port]] = [], []
        for port in self.ports:
            in_left, in_right = (len(variables.intersection(port.variables)) for variables in held)
            side = int((in_right, -len(ports[1])) > (in_left, -len(ports[0])))
            ports[side].append(port)
            held[side].update(port.variables)
        cut = tuple(sorted(held[0] & held[1]))
        first, second = (
            Part(number=number, members=members[side], ports=(*ports[side], Port(number=number, variables=cut)))
            for side, number in enumerate((2 * self.number, 2 * self.number + 1))
        )
        return first, second


def partition(measure: Measure, candidates: Collection[int], required: Collection[int], worth: Floats) -> Paths | None:
    """Halve the network again and again, through the variables that are `worth` least. None if it won't come apart."""
    targets = [variable for term in measure.terms for variable in term.variables]
    relevant = measure.graph.ancestry([*candidates, *required, *measure.findings, *targets])
    graph = MoralGraph.of(measure, relevant)
    blocks = _blocks(measure, relevant)
    price = worth + WIDTH_PRICE * worth.mean() + 1e-300
    price[list(required)] = 0
    paths: dict[int, str] = {}
    waiting = [(Part(number=1, members=frozenset(relevant)), blocks)]
    while waiting:
        stop_if_due()
        part, blocks = waiting.pop()
        load = sum(variable in candidates for variable in part.members)
        halves = _halves(measure, graph, part, blocks, candidates, price) if load > SMALL else ()
        if not halves and (load > LARGEST_LEAF or part.number == 1):
            return None
        waiting.extend((half, [block for block in blocks if block[0] in half.members]) for half in halves)
        paths.update(dict.fromkeys(part.members, part.path))
    return paths


def _halves(
    measure: Measure, graph: MoralGraph, part: Part, blocks: list[Block], candidates: Collection[int], price: Floats
) -> tuple[Part, ...]:
    """Two halves with similar numbers of candidates, a cheap cut between them and narrow boundaries; or none."""
    loads = [sum(variable in candidates for variable in block) for block in blocks]
    most_cells = math.inf
    if sum(loads) <= MIDDLING:
        most_cells = 3 * _cells(measure, part)
    best: tuple[Part, ...] = ()
    least_cost = math.inf
    for is_right, ratio in _cuts(graph, part, blocks, loads, price):
        halves = part.halved(graph, set(chain.from_iterable(compress(blocks, is_right))))
        cells = max(_cells(measure, half) for half in halves)
        states = max(state_space(measure.graph, half.boundary) for half in halves)
        if cells <= most_cells and states <= WIDEST_BOUNDARY and (cost := ratio * cells**CELLS_EXPONENT) < least_cost:
            best = halves
            least_cost = cost
    return best


def _cuts(graph: MoralGraph, part: Part, blocks: list[Block], loads: list[int], price: Floats) -> Iterable[Bisection]:
    """Distinct ways to part the blocks. Some are made to part the two widest ports too."""
    scopes = [*map(graph.variables, blocks), *(list(port.variables) for port in part.ports)]
    variables, numbered = np.unique(list(chain.from_iterable(scopes)), return_inverse=True)
    hypergraph = Hypergraph(
        net_start=np.cumsum([0, *map(len, scopes)]),
        nets=numbered,
        price=price[variables.astype(int)],
        load=np.array(loads + [0] * len(part.ports)),
    )
    cuts = list(bisections(hypergraph))
    if len(part.ports) > 1:
        widest = sorted(range(len(blocks), len(scopes)), key=lambda port: len(scopes[port]))[-2:]
        cuts += bisections(hypergraph, apart=widest)
    return {cut.is_right.tobytes(): cut for cut in cuts}.values()


def _cells(measure: Measure, part: Part) -> int:
    """Of all the views of its boundary, or `CHEAP_CELLS` if that is more."""
    return max(math.prod(measure.graph.sizes[variable] + 1 for variable in part.boundary), CHEAP_CELLS)


def _blocks(measure: Measure, variables: set[int]) -> list[Block]:
    """The variables grouped by their ties, by union and find."""
    leader = {variable: variable for variable in variables}

    def find(variable: int) -> int:
        while leader[variable] != variable:
            leader[variable] = leader[leader[variable]]
            variable = leader[variable]
        return variable

    for tie in _ties(measure, variables):
        for variable in tie[1:]:
            leader[find(variable)] = find(tie[0])
    blocks = defaultdict(list)
    for variable in sorted(variables):
        blocks[find(variable)].append(variable)
    return list(blocks.values())


def _ties(measure: Measure, variables: set[int]) -> Iterator[Sequence[int]]:
    """Variables that stay together: a few leaves with their only parent, and those of one term."""
    parents = measure.graph.parents
    children = Counter(parent for variable in variables for parent in parents[variable])
    for variable in variables:
        is_leaf = len(parents[variable]) == 1 and not children[variable]
        if is_leaf and children[parents[variable][0]] <= SMALL:
            yield (variable, *parents[variable])
    if measure.is_joint_entropy:  # which is cut along with the network
        return
    for term in measure.terms:
        if term.lapses_with in variables:
            yield (*term.variables, term.lapses_with)
        else:
            yield term.variables
