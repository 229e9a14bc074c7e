"""From scopes to a tree, with effort in proportion to the work that the tree will do."""

from collections.abc import Sequence
from heapq import nlargest
from itertools import chain
from math import prod

from bayescout.runtime.errors import BayescoutError, suggestion
from bayescout.trees.anneal import Annealer
from bayescout.trees.elimination import Elimination, eliminate
from bayescout.trees.primes import edges_of, prime_parts, thin
from bayescout.trees.shapes import SHAPES
from bayescout.trees.tree import Scopes, Tree

KINDS = tuple(SHAPES)

# Effort is counted in proposed swaps, of about 0.1 µs each.
EFFORT = 0.01  # for each state that a propagation visits
LEAST_EFFORT = 400  # a variable: less would not pay for setting up
MOST_EFFORT = 24_000  # a variable: more gains little
TOTAL_EFFORT = 2e7
BEYOND_HELP = 1e16  # states
MOST_JOINTS = 64  # the tree is fitted to the largest


def build_tree(
    sizes: Sequence[int],
    scopes: Scopes,
    *,
    kind: str = "junction",
    queries: Scopes = (),
    reuse: float = 1.0,
    like: Tree | None = None,
) -> Tree:
    """A tree in which each scope lies within a node. Variables in no scope are left out.

    It is made cheap for `queries`, or for all marginals if there are none. A query need not lie within a node.
    `reuse` is the number of propagations expected. The same arguments always give the same tree.
    Given a tree of nearly the same scopes, it eliminates `like` that one where it would have searched for an order.
    """
    check_kind(kind)
    elimination = eliminate(sizes, scopes)
    joints = {tuple(sorted({v for v in query if sizes[v] > 1})) for query in queries if len(query) > 1}
    largest = nlargest(MOST_JOINTS, sorted(joints), key=lambda joint: _states(sizes, joint))
    deserves_search = _deserves_search(len(elimination.order), elimination.states * reuse, sizes, largest)
    if deserves_search and elimination.states < BEYOND_HELP:
        if like is None:
            elimination = _improved(sizes, scopes, elimination, queries, largest, reuse)
        else:
            elimination = eliminate(sizes, scopes, _stages(like, len(sizes)))
    return SHAPES[kind](elimination)


def check_kind(kind: object) -> None:
    if kind not in KINDS:
        raise BayescoutError(f"There is no tree called {kind!r}. {suggestion(kind, KINDS)}")


def _improved(
    sizes: Sequence[int], scopes: Scopes, elimination: Elimination, queries: Scopes, joints: Scopes, reuse: float
) -> Elimination:
    """Triangulate anew each prime part that is costly enough."""
    edges = edges_of(scopes)
    parts = prime_parts(thin(sizes, elimination, edges), edges, joints)
    wanted = set(chain.from_iterable(queries)) if queries else set(range(len(sizes)))
    annealers = {}
    for at, part in enumerate(parts):
        if not wanted.isdisjoint(part.order):
            wanted.update(part.boundary)  # a message must come down through it
        states = sum(_states(sizes, clique) for clique in part.cliques)
        if len(part.order) > 1 and _deserves_search(len(part.order), states * reuse, sizes, part.joints):
            annealers[at] = Annealer(sizes, part, edges, wanted)

    total_cost = sum(annealer.cost for annealer in annealers.values()) + 1
    effort_per_cost = min(EFFORT * reuse, TOTAL_EFFORT / total_cost)
    for annealer in annealers.values():
        effort = min(effort_per_cost * annealer.cost, MOST_EFFORT * len(annealer.order))
        annealer.improve(int(effort))

    orders = [annealers[at].order if at in annealers else part.order for at, part in enumerate(parts)]
    stages = [0] * len(sizes)  # a stage for each variable fixes the order
    for stage, v in enumerate(chain.from_iterable(orders)):
        stages[v] = stage
    completed = [joint for annealer in annealers.values() for joint in annealer.completed]
    elimination = eliminate(sizes, [*scopes, *completed], stages)
    return thin(sizes, elimination, edges | edges_of(completed)).housing(scopes)


def _stages(tree: Tree, variables: int) -> list[int]:
    """A variable goes at the last node that holds it. Those that the tree lacks go first."""
    stages = [0] * variables
    for stage, node in enumerate(tree.nodes(), start=1):
        for v in node:
            stages[v] = stage
    return stages


def _deserves_search(count: int, states: float, sizes: Sequence[int], joints: Scopes) -> bool:
    """Whether visiting these states, and again for each state of some starred variables, deserves a search."""
    starred = sum(_states(sizes, joint[1:]) for joint in joints)
    return EFFORT * states * (1 + starred) > LEAST_EFFORT * (count + 10)


def _states(sizes: Sequence[int], variables: Sequence[int]) -> float:
    return prod(float(sizes[v]) for v in variables)
