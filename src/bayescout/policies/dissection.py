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
PAIR_WORK = 1e5  # of finding one order, for each pair of variables


def telling_orders(items: Items, work: float) -> Iterator[Ints]:
    """One, and as many more as the work allows. Prices are only a guess, so for those they are flattened and shaken."""
    prices = _prices(items)
    random = np.random.default_rng(0)
    yield _order(items, prices.copy())
    for _ in range(int(work / PAIR_WORK / len(items.variables) ** 2)):
        yield _order(items, prices ** random.random() * random.lognormal(0, SCATTER, len(prices)))


def _order(items: Items, prices: Floats) -> Ints:
    """The variables' items: those that part the candidates in two, then those that part each half, and so on."""
    scopes = [*items.families, *items.term_scopes.values()]
    loads = np.zeros(len(scopes), np.int64)
    loads[items.variables.searchsorted(items.game.candidates)] = 1
    order: list[int] = []
    waiting = deque([np.arange(len(scopes))])
    while waiting:
        stop_if_due()
        region = waiting.popleft()
        if loads[region].sum() < 2:
            continue
        sides = bisect(_hypergraph([scopes[at] for at in region], prices, loads[region]))
        if sides is not None:
            halves = region[sides], region[~sides]
            left, right = ({item for at in half for item in scopes[at]} for half in halves)
            cut = sorted(left & right, key=lambda item: -prices[item])
            order += cut
            prices[cut] = 0
            waiting += halves
    return np.array(list(dict.fromkeys([*order, *items.of_variable.values()])))


def _prices(items: Items) -> Floats:
    """Roughly what it is worth to be told each item. A reward counts as the decision whether to take it.

    Each also multiplies the parts, so none is quite free, unless it is known already.
    """
    game = items.game
    takes = [
        Term(Kind.PAYOFF, ((variable,),), np.array([rewards, 0 * rewards]))
        for variable, rewards in game.rewards.items()
        if variable in game.column
    ]
    worths = worth_of_each(game.measure._replace(terms=(*game.measure.terms, *takes)))[items.variables]
    prices = worths + 0.1 * (worths.max() or 1.0)
    prices[np.isin(items.variables, list(game.measure.known))] = 0
    return np.append(np.zeros(items.first_variable), prices)


def _hypergraph(scopes: Sequence[Sequence[int]], prices: Floats, loads: Ints) -> Hypergraph:
    items, nets = np.unique(list(chain(*scopes)), return_inverse=True)
    return Hypergraph(net_start=np.cumsum([0, *map(len, scopes)]), nets=nets, price=prices[items], load=loads)
