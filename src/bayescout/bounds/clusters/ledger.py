"""What a cluster gains and passes on under each choice of views, and its worth at any prices."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayescout.bounds.clusters.accounts import Accounts
from bayescout.bounds.clusters.erasure import Lottery
from bayescout.bounds.clusters.gains import gains_for
from bayescout.bounds.clusters.views import Boundary, Offer, unions
from bayescout.measures import UNIT_WORK, Measure
from bayescout.measures.sets import count_outcomes, padded_sizes
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.jit import kernel
from bayescout.runtime.lanes import WIDTH

MOST_MASSES = 2**23  # probabilities of an outcome together with a state of the boundary
MARGIN = 2.0**-40  # of the prices and of what the views add: far more than rounding takes from a lottery's chances


class Trade(NamedTuple):
    """At one port: the prices that the cluster pays, and those that it is paid."""

    buys: Offer
    sells: Offer


class Settlement(NamedTuple):
    worth: Floats
    regrets: Floats  # (set, context and view at the last port), as in its `Accounts`
    slopes: Floats  # (set, price): the derivatives of the worth, for the prices at `Bookkeeper.places`


class _Choices(NamedTuple):
    """A *choice* is a view at each port. A *sale* is a lottery at one port, given what the others show."""

    gain: Ints  # by choice: its column of the ledger
    bought: Ints  # (choice, port): the price of its view
    sales: Ints  # (choice, port)
    regret: Ints  # by choice: its context and view at the last port
    sale_start: Ints  # in the ledger, and then its length
    sale_price: Ints  # of its first view


class Bookkeeper:
    """A set's *ledger* has its gain under each union of views, and then each lottery's chances. It holds no prices."""

    def __init__(self, measure: Measure, observable: Sequence[int], trades: Sequence[Trade]) -> None:
        offered = [trade.buys.views for trade in trades]
        boundary = Boundary(measure, frozenset().union(*(views[-1] for views in offered)))
        self.views, gain = unions(offered)
        self._gains = gains_for(measure, observable, boundary, self.views)
        self._sizes = padded_sizes(measure.graph)
        self._lotteries: list[Lottery] = []

        ports = len(trades)
        first_price = np.cumsum([0, *(2 * len(views) for views in offered)])
        sales = np.empty((*gain.shape, ports), np.int64)
        regret = np.zeros((), np.int64)
        sale_sizes: list[int] = []
        sale_price: list[int] = []
        for port, views in enumerate(offered):
            contexts, context = unions([*offered[:port], [frozenset()], *offered[port + 1 :]])
            self._lotteries.append(Lottery(boundary, trades[port].sells, contexts))
            sales[..., port] = len(sale_sizes) + context
            if port == ports - 1:
                regret = context * len(views) + np.arange(len(views))
            sale_sizes += [len(views)] * len(contexts)
            sale_price += [first_price[port] + len(views)] * len(contexts)
        self._choices = _Choices(
            gain=gain.ravel(),
            bought=np.array(list(np.ndindex(gain.shape)), np.int64) + first_price[:-1],
            sales=sales.reshape(gain.size, ports),
            regret=regret.ravel(),
            sale_start=np.cumsum([len(self.views), *sale_sizes]),
            sale_price=np.array(sale_price, np.int64),
        )
        self.places = np.array([place for trade in trades for offer in trade for place in offer.places], np.int64)
        self.work = self._gains.work + sum(lottery.work for lottery in self._lotteries)  # for each outcome
        self.most_outcomes = MOST_MASSES / len(boundary.states)  # of one set
        self.settling_work = 20.0 * (gain.size * (1 + ports) + self._choices.sale_start[-1])  # for each set

    def ledgers(self, sets: Ints) -> Floats:
        outcomes = count_outcomes(self._sizes, sets).astype(np.int64)
        step = _filling_lanes(math.ceil(UNIT_WORK / 2 / (self.work * outcomes.max(initial=1))))
        ledgers = np.empty((len(sets), self._choices.sale_start[-1]))
        for first in range(0, len(sets), step):
            batch = slice(first, first + step)
            gains, masses = self._gains.figures(sets[batch])
            outcome_start = np.append(0, outcomes[batch].cumsum())
            chances = (lottery.chances(masses, outcome_start) for lottery in self._lotteries)
            np.concatenate([gains, *chances], axis=1, out=ledgers[batch])
        return ledgers

    def settle(self, ledgers: Floats, prices: Floats) -> Settlement:
        settlement = Settlement(
            worth=np.empty(len(ledgers)),
            regrets=np.empty((len(ledgers), self._choices.regret.max() + 1)),
            slopes=np.zeros((len(ledgers), len(self.places))),
        )
        incomes = np.empty(len(self._choices.sale_price))
        costs = np.empty(len(self._choices.gain))
        _settle(self._choices, ledgers, prices[self.places], costs, incomes, settlement)
        return settlement

    def accounts(self, sets: Ints, prices: Floats) -> Accounts:
        """There must be a port."""
        ledgers = self.ledgers(sets)
        worth, regrets, _ = self.settle(ledgers, prices)
        lottery = self._lotteries[-1]
        shape = len(sets), -1, lottery.views
        return Accounts.of(worth, regrets=regrets.reshape(shape), chances=ledgers[:, -lottery.size :].reshape(shape))


def _filling_lanes(sets: int) -> int:
    """At most so many sets, among which the lanes can be shared out evenly."""
    if sets >= WIDTH:
        return sets - sets % WIDTH
    return int(2 ** math.floor(math.log2(sets)))


@kernel
def _settle(
    choices: _Choices, ledgers: Floats, prices: Floats, costs: Floats, incomes: Floats, out: Settlement
) -> None:
    """Each set makes its best choice."""
    ports = choices.bought.shape[1]
    turnover = 0.0
    for price in prices:
        turnover += abs(price)
    for choice in range(len(costs)):
        costs[choice] = 0.0
        for port in range(ports):
            costs[choice] += prices[choices.bought[choice, port]]

    for row in range(len(ledgers)):
        ledger = ledgers[row]
        for sale in range(len(incomes)):
            start = choices.sale_start[sale]
            income = 0.0
            for view in range(choices.sale_start[sale + 1] - start):
                income += ledger[start + view] * prices[choices.sale_price[sale] + view]
            incomes[sale] = income
        best = 0
        most = -math.inf
        regrets = out.regrets[row]
        for place in range(len(regrets)):
            regrets[place] = -math.inf  # for now, the most that the set can be worth there
        for choice in range(len(costs)):
            worth = ledger[choices.gain[choice]] - costs[choice]
            for port in range(ports):
                worth += incomes[choices.sales[choice, port]]
            if worth > most:
                most = worth
                best = choice
            regrets[choices.regret[choice]] = max(regrets[choices.regret[choice]], worth)
        for place in range(len(regrets)):
            regrets[place] = most - regrets[place]
        added = ledger[choices.gain[len(costs) - 1]] - ledger[choices.gain[0]]
        out.worth[row] = most + MARGIN * (turnover + abs(added))

        for port in range(ports):
            out.slopes[row, choices.bought[best, port]] = -1.0
            sale = choices.sales[best, port]
            start = choices.sale_start[sale]
            for view in range(choices.sale_start[sale + 1] - start):
                out.slopes[row, choices.sale_price[sale] + view] = ledger[start + view]
