"""The lottery among views that says at least as much about a port as a cluster's observations do.

Write the channel P(y | s) from the port's state s as a mixture Σ β(U) q(y | the part of s that U shows). Take the views
from the smallest up. Of what is left of the table, take the minimum over the states in each of the view's cells. Its
least sum over y is β(U). Scale every cell's minimum to that sum, and subtract it. The whole port gets what remains.

Here y is the cluster's outcome together with whatever its other ports show it, since it passes that on too.
"""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from bayescout.bounds.clusters.views import Boundary, Offer, View
from bayescout.measures.readings import TINY
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.jit import inlined_kernel, kernel
from bayescout.runtime.lanes import WIDTH, larger, load, root, smaller, spread, store, workspace
from bayescout.runtime.run import stop_if_due
from bayescout.runtime.scratch import borrowed

IMPOSSIBLE = -1
CACHED_ROWS = 1024  # of lanes, in each of two tables


class _Port(NamedTuple):
    binary: int  # how many views of two cells follow the blank one, if their chances may be lowered
    state: Ints  # for each state of the boundary, that of the port
    inverse: Floats  # 1 / P(state of the port)
    shown: Ints  # (context, state of the boundary): the cell that the other ports show
    cell_start: Ints  # by view: its first cell, and then the count of all
    member_start: Ints  # by cell
    members: Ints  # states of the port


class _Scratch(NamedTuple):
    """Each set has `share` lanes, among which its outcomes are dealt. So a row holds one outcome of each lane."""

    share: int
    masses: Floats  # (state of the boundary, outcome)
    channel: Floats  # (entry, outcome): what is left of P(outcome, shown | state of the port)
    taken: Floats  # (cell, shown, outcome): the share of each cell of the blank view, and of the binary ones
    entry: Ints  # (shown, state of the port)
    sums: Floats  # by cell of the view in hand
    chances: Floats  # (context, view)
    spare: Floats  # one row


class Lottery:
    """For one port. A *context* is what the cluster's other ports show it."""

    def __init__(self, boundary: Boundary, offer: Offer, contexts: Sequence[View]) -> None:
        views = offer.views
        state = boundary.cells(views[-1])
        _, example = np.unique(state, return_index=True)
        cells = np.array([boundary.cells(view)[example] for view in views])
        counts = [boundary.count(view) for view in views]
        cell_start = np.cumsum([0, *counts])
        binary = 0
        if offer.is_smooth and counts[0] == 1:
            binary = len(list(takewhile(lambda count: count == 2, counts[1:])))
        numbered = (cells + cell_start[:-1, None]).ravel()
        self._port = _Port(
            binary=binary,
            state=state,
            inverse=1 / np.maximum(np.bincount(state, boundary.chances), TINY),
            shown=np.array([boundary.cells(context) for context in contexts]),
            cell_start=cell_start,
            member_start=np.append(0, np.bincount(numbered).cumsum()),
            members=numbered.argsort(kind="stable") % len(example),
        )
        self.views = len(views)
        self.size = len(contexts) * len(views)
        entries = sum(boundary.count(context | views[-1]) for context in contexts)
        self.work = 2.0 * len(contexts) * len(state) + 3.0 * entries * len(views)  # for each outcome

    def chances(self, masses: Floats, outcome_start: Ints) -> Floats:
        """For each set, β by context and view. `masses` has P(outcome, state of the boundary), set after set."""
        sets = len(outcome_start) - 1
        scratch = self._scratch(sets, outcomes=int(np.diff(outcome_start).max()))
        chances = np.empty((sets, self.size))
        stop_if_due()
        _peel_sets(self._port, masses, outcome_start, scratch, chances)
        return chances

    def _scratch(self, sets: int, outcomes: int) -> _Scratch:
        """A set gets more lanes if its tables would not stay in the processor's cache, or if lanes would be idle."""
        port = self._port
        states = len(port.state)
        shown = int(port.shown.max()) + 1
        wanted = max(states * outcomes / CACHED_ROWS, WIDTH / 2 / sets)
        share = 1
        while share < wanted and 2 * share <= min(WIDTH, outcomes):
            share *= 2
        in_a_lane = math.ceil(outcomes / share)
        return _Scratch(
            share=share,
            masses=borrowed("dealt masses", states * in_a_lane, WIDTH),
            channel=borrowed("channel", states * in_a_lane, WIDTH),
            taken=borrowed("taken", (1 + 2 * port.binary) * shown * in_a_lane, WIDTH),
            entry=np.empty((shown, len(port.inverse)), np.int64),
            sums=workspace(len(port.inverse)),
            chances=workspace(self.size),
            spare=workspace(1),
        )


@kernel
def _peel_sets(port: _Port, masses: Floats, outcome_start: Ints, scratch: _Scratch, out: Floats) -> None:
    views = len(port.cell_start) - 1
    share = scratch.share
    for block in range(0, len(out), WIDTH // share):
        sets = min(WIDTH // share, len(out) - block)
        outcomes = _deal(masses, outcome_start[block : block + sets + 1], scratch)
        for context in range(len(port.shown)):
            shown = _fill_channel(port, context, outcomes, scratch)
            first = context * views
            for row in range((1 + 2 * port.binary) * shown * outcomes):
                store(scratch.taken, row, 0.0)
            for view in range(max(views - 1, port.binary + 1)):
                _peel(port, view, shown, outcomes, scratch, first + view)
            remainder = spread(scratch.sums, 1.0)
            for view in range(views - 1):
                remainder -= load(scratch.chances, first + view)
            store(scratch.chances, first + views - 1, larger(remainder, 0.0))
            if port.binary:
                _lower_binary_chances(port.binary, shown * outcomes, scratch, first)

        for at in range(sets):
            for column in range(out.shape[1]):
                out[block + at, column] = scratch.chances[column, at * share]


@inlined_kernel
def _deal(masses: Floats, outcome_start: Ints, scratch: _Scratch) -> int:
    """Gives the number of outcomes in a lane. Those with fewer are filled up with outcomes that never occur."""
    share = scratch.share
    outcomes = 0
    for at in range(len(outcome_start) - 1):
        outcomes = max(outcomes, (outcome_start[at + 1] - outcome_start[at] + share - 1) // share)
    for lane in range(WIDTH):
        at, offset = divmod(lane, share)
        at = min(at, len(outcome_start) - 2)  # spare lanes repeat the last set
        for outcome in range(outcomes):
            row = outcome_start[at] + outcome * share + offset
            occurs = row < outcome_start[at + 1]
            for state in range(masses.shape[1]):
                scratch.masses[state * outcomes + outcome, lane] = masses[row, state] if occurs else 0.0
    return outcomes


@inlined_kernel
def _fill_channel(port: _Port, context: int, outcomes: int, scratch: _Scratch) -> int:
    """Gives the number of cells that the context shows."""
    shown = port.shown[context]
    count = 0
    for cell in shown:
        count = max(count, cell + 1)
    for cell in range(count):
        for state in range(len(port.inverse)):
            scratch.entry[cell, state] = IMPOSSIBLE
    entries = 0
    for source in range(len(shown)):
        state = port.state[source]
        if scratch.entry[shown[source], state] == IMPOSSIBLE:
            scratch.entry[shown[source], state] = entries * outcomes
            for outcome in range(outcomes):
                store(scratch.channel, entries * outcomes + outcome, 0.0)
            entries += 1
        row = scratch.entry[shown[source], state]
        for outcome in range(outcomes):
            chance = load(scratch.masses, source * outcomes + outcome) * port.inverse[state]
            store(scratch.channel, row + outcome, load(scratch.channel, row + outcome) + chance)
    return count


@inlined_kernel
def _peel(port: _Port, view: int, shown: int, outcomes: int, scratch: _Scratch, place: int) -> None:
    """Take one view's share out of the channel, and put its chance in this place."""
    first = port.cell_start[view]
    cells = port.cell_start[view + 1] - first
    chance = spread(scratch.sums, 1.0)
    for cell in range(cells):
        members = port.members[port.member_start[first + cell] : port.member_start[first + cell + 1]]
        total = spread(scratch.sums, 0.0)
        for other in range(shown):
            rows = scratch.entry[other]
            if _all_possible(rows, members):
                for outcome in range(outcomes):
                    total += _least(scratch.channel, rows, members, outcome)
        total = _by_set(total, scratch)
        store(scratch.sums, cell, total)
        chance = smaller(chance, total)
    store(scratch.chances, place, chance)

    is_taken = False
    for lane in range(WIDTH):
        is_taken |= scratch.chances[place, lane] > 0
    is_kept = port.binary and view <= port.binary
    is_last = view >= len(port.cell_start) - 3  # no later view looks at what is left
    if not is_taken or (is_last and not is_kept):
        return
    for cell in range(cells):
        members = port.members[port.member_start[first + cell] : port.member_start[first + cell + 1]]
        scale = chance / larger(load(scratch.sums, cell), TINY)
        for other in range(shown):
            rows = scratch.entry[other]
            if _all_possible(rows, members):
                for outcome in range(outcomes):
                    taken = scale * _least(scratch.channel, rows, members, outcome)
                    if is_kept:
                        store(scratch.taken, ((first + cell) * shown + other) * outcomes + outcome, taken)
                    for member in members:
                        left = load(scratch.channel, rows[member] + outcome) - taken
                        store(scratch.channel, rows[member] + outcome, larger(left, 0.0))


@inlined_kernel
def _lower_binary_chances(binary: int, rows: int, scratch: _Scratch, first: int) -> None:
    """Mix each binary view's share with some of the blank one, row by row in proportion to its size.

    That makes a channel of weight w from two states, with the rows p and q. For a variance or an entropy it is worth no
    more than showing the state with the chance w − (Σ √(p q))² / w, by the strong data-processing inequality. The
    chance that is saved goes to the blank view, which is the `first`.
    """
    taken = scratch.taken
    for row in range(rows):
        sizes = spread(taken, TINY)
        for view in range(1, 1 + binary):
            p, q = _binary_share(taken, view, rows, row)
            sizes += larger(p, q)
        store(taken, row, load(taken, row) / sizes)
    for view in range(1, 1 + binary):
        mixed_in = spread(taken, 0.0)
        overlap = spread(taken, 0.0)
        for row in range(rows):
            p, q = _binary_share(taken, view, rows, row)
            blank = load(taken, row) * larger(p, q)
            mixed_in += blank
            overlap += root((p + blank) * (q + blank))
        chance = load(scratch.chances, first + view)
        weight = chance + _by_set(mixed_in, scratch)
        overlap = _by_set(overlap, scratch)
        lowered = smaller(larger(weight - overlap * overlap / larger(weight, TINY), 0.0), chance)
        store(scratch.chances, first + view, lowered)
        store(scratch.chances, first, load(scratch.chances, first) + chance - lowered)


@inlined_kernel
def _binary_share(taken: Floats, view: int, rows: int, row: int) -> tuple[Any, Any]:
    return load(taken, (2 * view - 1) * rows + row), load(taken, 2 * view * rows + row)


@inlined_kernel
def _by_set(values: Any, scratch: _Scratch) -> Any:
    """In each lane, the sum over the lanes of its set."""
    share = scratch.share
    lanes = scratch.spare
    store(lanes, 0, values)
    if share > 1:
        for first in range(0, WIDTH, share):
            total = 0.0
            for lane in range(first, first + share):
                total += lanes[0, lane]
            for lane in range(first, first + share):
                lanes[0, lane] = total
    return load(lanes, 0)


@inlined_kernel
def _all_possible(rows: Ints, members: Ints) -> bool:
    """If not, the minimum over these members is 0."""
    possible = True
    for member in members:
        possible &= rows[member] != IMPOSSIBLE
    return possible


@inlined_kernel
def _least(channel: Floats, rows: Ints, members: Ints, outcome: int) -> Any:
    least = load(channel, rows[members[0]] + outcome)
    for at in range(1, len(members)):
        least = smaller(least, load(channel, rows[members[at]] + outcome))
    return least
