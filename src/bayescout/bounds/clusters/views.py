"""The views that a port offers, and the cells into which they divide the states of a boundary."""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from bayescout.bounds.clusters.parts import Part, Port
from bayescout.measures import Kind, Measure, joints
from bayescout.model.arrays import Floats, Ints

MOST_VIEWS = 17  # of one port: all those of four variables, or those of up to two out of five
MOST_CHOICES = 2**13  # of a view at each port of one cluster

View = frozenset[int]  # the variables that it shows


class Offer(NamedTuple):
    """A port's views, from the smallest up to the whole; and where they are among all the prices."""

    views: tuple[View, ...]
    first_price: int
    is_smooth: bool  # whether all terms are variances or entropies, for which a less noisy lottery will do

    @property
    def places(self) -> Ints:
        return self.first_price + np.arange(len(self.views))


def offers_of(measure: Measure, parts: Collection[Part], required: Collection[int]) -> dict[int, Offer]:
    """For each port, by number. Both sides of a cut offer the same views, and fewer if a part has too many choices."""
    most = 2 if measure.is_in_python else MOST_VIEWS
    ports = {port.number // 2: port for part in parts for port in part.ports}  # by cut
    views = {cut: _views(measure, port, required, most) for cut, port in ports.items()}
    for part in parts:
        cuts = [port.number // 2 for port in part.ports]
        while math.prod(len(views[cut]) for cut in cuts) > MOST_CHOICES:
            count, cut = max((len(views[cut]), cut) for cut in cuts)
            views[cut] = _views(measure, ports[cut], required, count - 1)
    is_smooth = all(term.kind in (Kind.VARIANCE, Kind.ENTROPY) for term in measure.terms)
    offers = {}
    first_price = 0
    for cut in sorted(views):
        for number in (2 * cut, 2 * cut + 1):
            offers[number] = Offer(views=views[cut], first_price=first_price, is_smooth=is_smooth)
            first_price += len(views[cut])
    return offers


def _views(measure: Measure, port: Port, required: Collection[int], most: int) -> tuple[View, ...]:
    """All those of up to some size, and the whole. Each shows what is observed anyway."""
    whole = frozenset(variable for variable in port.variables if measure.graph.sizes[variable] > 1)
    observed = whole.intersection(required)
    hidden = sorted(whole - observed)
    views: list[View] = []
    for size in range(len(hidden)):
        if len(views) + math.comb(len(hidden), size) >= most:
            break
        views.extend(observed.union(shown) for shown in combinations(hidden, size))
    return (*views, whole)


class Boundary:
    """The states of a cluster's boundary that can occur. `states` are their places among all, in C order."""

    def __init__(self, measure: Measure, variables: Iterable[int]) -> None:
        self.variables = tuple(sorted(variables))
        self._sizes = [measure.graph.sizes[variable] for variable in self.variables]
        self.state_space = math.prod(self._sizes)
        chances = joints(measure, [self.variables])[0] if self.variables else np.ones(1)
        self.states = np.flatnonzero(chances)
        self.chances: Floats = chances[self.states]
        self._cells: dict[View, Ints] = {}

    def cells(self, view: View) -> Ints:
        """For each state, which of the view's cells it is in. A cell is a state of the view that can occur."""
        if view not in self._cells:
            shape = [size if variable in view else 1 for variable, size in zip(self.variables, self._sizes)]
            places = np.broadcast_to(np.arange(math.prod(shape)).reshape(shape), self._sizes).ravel()[self.states]
            occurs = np.bincount(places) > 0
            self._cells[view] = (occurs.cumsum() - 1)[places]
        return self._cells[view]

    def count(self, view: View) -> int:
        """Of the view's cells."""
        return int(self.cells(view).max()) + 1


def unions(offered: Sequence[Sequence[View]]) -> tuple[list[View], Ints]:
    """What a view from each of these ports can show together; and which that is, with an axis for each port."""
    distinct: list[View] = [frozenset()]
    which = np.zeros((), np.int64)
    for views in offered:
        numbers: dict[View, int] = {}
        widened = [[numbers.setdefault(union | view, len(numbers)) for view in views] for union in distinct]
        which = np.array(widened)[which]
        distinct = list(numbers)
    return distinct, which
