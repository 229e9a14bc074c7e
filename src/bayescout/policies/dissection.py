"""The order in which variables are told, so that a game falls apart soon and at little gain: nested dissection."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from bayescout.bounds.bisection import Hypergraph, bisect
from bayescout.measures import Kind, Term
from bayescout.measures.singles import worth_of_each
from bayescout.model.arrays import Floats, Ints
from bayescout.policies.items import Items
from bayescout.runtime.run import stop_if_due

SCATTER = 0.3  # of the logarithms of the prices


def telling_orders(items: Items, count: int) -> Iterator[Ints]:
    """The prices are only a guess, so for all but the first order they are flattened and scattered at random."""
    prices = _prices(items)
    random = np.random.default_rng(0)
    yield _order(items, prices.copy())
    for _ in range(count - 1):
        yield _order(items, prices ** random.random() * random.lognormal(0, SCATTER, len(prices)))


def _order(items: Items, prices: Floats) -> Ints:
    """The variables' items: those that part the candidates in two, then those that part each half, and so on."""
    candidates = len(items.game.sizes)
    order: list[int] = []
    waiting = deque([np.arange(len(items.factors))])
    while waiting:
        stop_if_due()
        factors = waiting.popleft()
        loads = (factors < candidates).astype(np.int64)
        sides = bisect(_hypergraph([items.factors[at] for at in factors], prices, loads)) if loads.sum() > 1 else None
        if sides is not None:
            halves = factors[sides], factors[~sides]
            left, right = ({item for at in half for item in items.factors[at]} for half in halves)
            cut = sorted(left & right, key=lambda item: -prices[item])
            order += cut
            prices[cut] = 0
            waiting += halves
    return np.array([item for item in dict.fromkeys([*order, *range(len(prices))]) if item >= items.first_variable])


def _prices(items: Items) -> Floats:
    """Roughly what it is worth to be told each item. A reward counts as the decision whether to take it.

    Each also multiplies the parts, so none is quite free. A cut through a leaf, a candidate or a term is no use.
    """
    game = items.game
    takes = [
        Term(Kind.PAYOFF, ((variable,),), np.array([rewards, 0 * rewards]))
        for variable, rewards in game.rewards.items()
        if variable in game.column
    ]
    worths = worth_of_each(game.measure._replace(terms=(*game.measure.terms, *takes)))[items.variables]
    highest = worths.max() or 1.0
    parents = {parent for variable in items.of_variable for parent in game.measure.graph.parents[variable]}
    prices = np.where(np.isin(items.variables, list(parents)), worths + 0.1 * highest, highest)
    prices[np.isin(items.variables, list(game.measure.known))] = 0
    return np.append(np.full(items.first_variable, highest), prices)


def _hypergraph(factors: Sequence[Sequence[int]], prices: Floats, loads: Ints) -> Hypergraph:
    items, nets = np.unique(list(chain(*factors)), return_inverse=True)
    return Hypergraph(net_start=np.cumsum([0, *map(len, factors)]), nets=nets, price=prices[items], load=loads)
