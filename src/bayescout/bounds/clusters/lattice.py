"""An order in which to sum the cells of a boundary's views, each from those of a larger view."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayescout.bounds.clusters.views import Boundary, View
from bayescout.model.arrays import Ints


class Lattice(NamedTuple):
    """The cells of all the views, depth first, so that the rows of a workspace can be used again."""

    states: Ints  # the cells of the whole boundary, which come first
    state_space: int
    owner: Ints  # by cell: its view
    row: Ints  # by cell, counting a row for all its columns
    source_start: Ints
    sources: Ints  # rows


def lattice_of(boundary: Boundary, views: Sequence[View]) -> Lattice:
    """One of the views must show the whole boundary. Each other is summed from the smallest that holds it."""
    by_size = sorted(range(len(views)), key=lambda view: (len(views[view]), boundary.count(views[view])))
    whole = by_size[-1]
    smaller_views: list[list[int]] = [[] for _ in views]
    for at, view in enumerate(by_size[:-1]):
        source = next(larger for larger in by_size[at + 1 :] if views[view] < views[larger])
        smaller_views[source].append(view)

    def below(source: int, source_row: int) -> Iterator[tuple[int, Ints, Ints, Ints]]:
        """For each view: the rows of its cells, how many sources each has, and the rows of those."""
        row = source_row + boundary.count(views[source])
        for view in smaller_views[source]:
            into = np.empty(row - source_row, np.int64)
            into[boundary.cells(views[source])] = boundary.cells(views[view])
            counts = np.bincount(into)
            yield view, row + np.arange(len(counts)), counts, source_row + into.argsort(kind="stable")
            yield from below(view, row)

    states = np.arange(len(boundary.states))
    order, rows, counts, sources = zip((whole, states, 0 * states, states[:0]), *below(whole, 0))
    return Lattice(
        states=boundary.states,
        state_space=boundary.state_space,
        owner=np.repeat(order, list(map(len, rows))),
        row=np.concatenate(rows),
        source_start=np.append(0, np.concatenate(counts).cumsum()),
        sources=np.concatenate(sources),
    )
