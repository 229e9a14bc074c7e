"""The kernel that scores sets: it runs through their outcomes, a lane each, and adds up the merits."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import NamedTuple

import numpy as np

from bayescout.engine import Circuit, Program, Stale, propagate, touch
from bayescout.measures.readings import TINY, Readings, take_readings
from bayescout.measures.work import UNIT_WORK
from bayescout.model.arrays import Floats, Ints
from bayescout.runtime.jit import inlined_kernel, kernel
from bayescout.runtime.lanes import WIDTH, larger, load, store, workspace
from bayescout.runtime.run import stop_if_due

OUTCOME_WORK = 150.0  # of putting an outcome into a lane


class Batch(NamedTuple):
    """The outcomes of all the sets are numbered in one sequence, of which those from `begin` up to `end` are wanted."""

    sets: Ints  # a set a row, with -1 for no variable
    outcome_start: Ints  # the number of each set's first outcome, and then the count of all
    begin: int
    end: int
    first_reading: Ints  # by set: earlier ones are not wanted
    worlds: Ints  # (variable, sample): if there are any, these states are each set's outcomes; -1 is unseen
    by_outcome: bool  # an output row for each outcome from `begin` on, not for each set
    is_conditional: bool  # divide each outcome's merits by its probability
    stays_in_lanes: bool = False  # take no readings: copy out the queries' cells, block after block

    def owners(self) -> Ints:
        """The set of each outcome that is wanted."""
        return self.outcome_start.searchsorted(np.arange(self.begin, self.end), "right") - 1

    def in_chunks(self, outcomes: int) -> Iterator["Batch"]:
        for begin in range(self.begin, self.end, outcomes):
            yield self._replace(begin=begin, end=min(begin + outcomes, self.end))


class Slots(NamedTuple):
    """Where the likelihood of each observable variable lives, by variable."""

    number: Ints  # among the observables
    states: Ints
    first_row: Ints  # of the workspace, which has one for each state


def slots_of(program: Program, observable: Sequence[int], sizes: Ints) -> Slots:
    """`sizes` are the `padded_sizes`."""
    number, first_row = np.zeros((2, len(sizes)), np.int64)
    variables = np.array(observable, np.int64)
    number[variables] = np.arange(len(variables))
    first_row[variables] = program.finding_rows[:-1]
    return Slots(number=number, states=sizes, first_row=first_row)


TERMS_AT_ONCE = 1e6  # of one propagation, between looks at the clock; in a large workspace each is a cache miss


class _Scratch(NamedTuple):
    work: Floats
    stale: Stale
    merits: Floats  # lanes, for each output column
    states: Ints  # of the outcome in hand, by position in its set
    held: Ints  # (lane, position, _VARIABLE or _STATE): the finding that the workspace holds
    out_row: Ints  # by lane
    most_terms: float  # after which a propagation is left unfinished


_VARIABLE = 0
_STATE = 1


class LaneSweep(NamedTuple):
    circuit: Circuit
    slots: Slots
    readings: Readings
    batch: Batch
    scratch: _Scratch


@inlined_kernel
def cells_in_lanes(sweep: LaneSweep, begin: int, end: int, out: Floats) -> None:
    """P(cell, outcome) for the outcomes from `begin` up to `end`: a row for each block of outcomes and each cell."""
    _sweep(sweep.circuit, sweep.slots, sweep.readings, sweep.batch, sweep.scratch, begin, end, out)


class Sweeper:
    """A program, with a workspace for each thread that is running it. The readings are multiplied by `weight`."""

    def __init__(self, program: Program, slots: Slots, work: float, weight: float = 1.0) -> None:
        self._program = program
        self._slots = slots
        self._weight = weight
        self._step = WIDTH * int(1 + 2 * UNIT_WORK / WIDTH / work)
        self._most_terms = math.inf
        if work > TERMS_AT_ONCE:  # one propagation is too long to wait for, so it is itself cut short and resumed
            self._step = WIDTH
            self._most_terms = TERMS_AT_ONCE
        self._idle: list[tuple[Floats, Stale]] = []

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_idle": []}

    def narrowed(self, queries: Ints) -> "Sweeper":
        """For readings of these queries only, which it gives sooner. It shares this one's workspaces."""
        twin = copy(self)
        twin._program = self._program._replace(circuit=self._program.narrowed(queries))
        twin._idle = self._idle
        return twin

    def add(self, readings: Readings, batch: Batch, out: Floats) -> None:
        """Add the readings of the batch's outcomes to `out`."""
        with self._scratch(batch, out.shape[1], self._most_terms) as scratch:
            circuit = self._program.circuit
            for begin in range(batch.begin, batch.end, self._step):
                stop_if_due()
                end = min(begin + self._step, batch.end)
                while not _sweep(circuit, self._slots, readings, batch, scratch, begin, end, out):
                    stop_if_due()

    @contextmanager
    def in_lanes(self, readings: Readings, batch: Batch) -> Iterator[LaneSweep]:
        """For a kernel that reads the beliefs itself."""
        with self._scratch(batch, 0, math.inf) as scratch:
            yield LaneSweep(self._program.circuit, self._slots, readings, batch._replace(stays_in_lanes=True), scratch)

    @contextmanager
    def _scratch(self, batch: Batch, columns: int, most_terms: float) -> Iterator[_Scratch]:
        """Its workspace is used again, unless a stop has left it in the middle of a propagation."""
        work, stale = self._workspace()
        positions = batch.sets.shape[1]
        yield _Scratch(
            work=work,
            stale=stale,
            merits=workspace(columns),
            states=np.zeros(positions, np.int64),
            held=np.full((WIDTH, positions, 2), -1),
            out_row=np.zeros(WIDTH, np.int64),
            most_terms=most_terms,
        )
        self._idle.append((work, stale))

    def _workspace(self) -> tuple[Floats, Stale]:
        try:
            return self._idle.pop()
        except IndexError:
            work = self._program.workspace()
            if self._weight != 1:
                work[self._program.finding_rows[-1]] *= self._weight  # a factor of every answer
            return work, self._program.all_stale()


@kernel
def _sweep(
    circuit: Circuit,
    slots: Slots,
    readings: Readings,
    batch: Batch,
    scratch: _Scratch,
    begin: int,
    end: int,
    out: Floats,
) -> bool:
    """out[set] += Σ merit(P(cells, outcome)), over the outcomes from `begin` up to `end`.

    The workspace is left with nothing observed. But False means that a propagation is unfinished, and that the same
    call must be made again. So a limit on terms is only for a call whose outcomes fit the lanes at once.
    """
    sets = batch.sets
    positions = sets.shape[1]
    states = scratch.states
    merits = scratch.merits
    is_sampled = batch.worlds.size > 0

    current_set = int(np.searchsorted(batch.outcome_start, begin + 1)) - 1

    # A set's outcomes are in C order, so its members' states are the digits of the outcome's number.
    rest = begin - batch.outcome_start[current_set]
    for position in range(positions - 1, -1, -1):
        rest, states[position] = divmod(rest, slots.states[sets[current_set, position]])

    for block in range(begin, end, WIDTH):
        lanes = min(WIDTH, end - block)
        first_reading = len(readings.kind)
        for lane in range(lanes):
            outcome = block + lane
            if outcome == batch.outcome_start[current_set + 1]:
                current_set += 1
            if is_sampled:
                sample = outcome - batch.outcome_start[current_set]
                for position in range(positions):
                    states[position] = batch.worlds[sets[current_set, position], sample]
            _enter(slots, scratch, lane, sets, current_set)
            scratch.out_row[lane] = outcome - batch.begin if batch.by_outcome else current_set
            first_reading = min(first_reading, batch.first_reading[current_set])
            for position in range(positions - 1, -1, -1):  # count on; after a set's last outcome all are 0 again
                states[position] += 1
                if states[position] < slots.states[sets[current_set, position]]:
                    break
                states[position] = 0
        if first_reading == len(readings.kind):
            continue

        if not propagate(circuit, scratch.work, scratch.stale, readings.query[first_reading], scratch.most_terms):
            return False
        if batch.stays_in_lanes:
            cells = len(readings.rows) - 1
            for cell in range(cells):
                store(out, (block - begin) // WIDTH * cells + cell, load(scratch.work, readings.rows[cell]))
            continue
        take_readings(readings, first_reading, scratch.work, merits)
        first_column = readings.column[first_reading]
        if batch.is_conditional:
            chance = larger(load(scratch.work, readings.rows[-1]), TINY)
            for column in range(first_column, len(merits)):
                store(merits, column, load(merits, column) / chance)
        for lane in range(lanes):
            totals = out[scratch.out_row[lane]]
            for column in range(np.uint64(first_column), np.uint64(len(merits))):
                totals[column] += merits[column, lane]

    for lane in range(WIDTH):
        for position in range(positions):
            _retract(slots, scratch, lane, position)
    return True


@inlined_kernel
def _enter(slots: Slots, scratch: _Scratch, lane: int, sets: Ints, current_set: int) -> None:
    """Enter the outcome in hand as one lane's findings. Only what changes is touched, so that messages are reused."""
    held = scratch.held
    for position in range(sets.shape[1]):
        if held[lane, position, _VARIABLE] != sets[current_set, position]:
            _retract(slots, scratch, lane, position)
    for position in range(sets.shape[1]):
        variable = sets[current_set, position]
        state = scratch.states[position]
        if variable >= 0 and held[lane, position, _STATE] != state:
            first_row = slots.first_row[variable]
            for other in range(slots.states[variable]):
                scratch.work[first_row + other, lane] = (other == state) | (state < 0)
            held[lane, position, _VARIABLE] = variable
            held[lane, position, _STATE] = state
            touch(scratch.stale, slots.number[variable])


@inlined_kernel
def _retract(slots: Slots, scratch: _Scratch, lane: int, position: int) -> None:
    """Take back the finding that a lane holds at this position, if any: its likelihood is 1 again."""
    variable = scratch.held[lane, position, _VARIABLE]
    if variable >= 0:
        for state in range(slots.states[variable]):
            scratch.work[slots.first_row[variable] + state, lane] = 1.0
        scratch.held[lane, position, _VARIABLE] = -1
        scratch.held[lane, position, _STATE] = -1
        touch(scratch.stale, slots.number[variable])
