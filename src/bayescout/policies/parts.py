"""The independent parts into which a game falls as variables become known.

Open items that factors connect make up a *part*, which is independent of all else, given the states of the other items
in those factors. Many cases have a part in common. It is kept as a row of bits: one for each item, which says that it
is open, and then one for each cell, which says that it is known. `items` says what those are.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayescout.model.arrays import Bools, Ints
from bayescout.runtime.jit import inlined_kernel, kernel

Bits = NDArray[np.uint64]

NO_PART = -1
ONE = np.uint64(1)
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio
DE_BRUIJN = np.uint64(0x03F79D71B4CB0A89)  # its top six bits differ after each shift
SHIFT_OF_TOP = np.argsort((DE_BRUIJN << np.arange(64, dtype=np.uint64)) >> np.uint64(58))


class Masks(NamedTuple):
    candidates: int  # how many of the first items are such
    start: Bits  # the whole game
    neighbours: Bits  # for each item, all the bits of the items that share a factor with it
    closes: Bits  # for each cell, the items that are no longer open once it is known
    shows: Bits  # and their cells


class Parts(NamedTuple):
    """Each part that has been met, once. There is room for as many as there are `rows`."""

    filled: Ints  # one number: how many there are
    rows: Bits
    slots: Ints  # a hash table of 1 + the number of a part


def room_for_parts(count: int, words: int) -> Parts:
    slots = np.zeros(2 ** (2 * count).bit_length(), np.int32)
    return Parts(filled=np.zeros(1, np.int64), rows=np.empty((count, words), np.uint64), slots=slots)


def parts_of(rows: Bits) -> Parts:
    """These distinct rows, numbered as they stand."""
    parts = room_for_parts(*rows.shape)._replace(rows=rows)
    _count_all(parts)
    return parts


@kernel
def _count_all(parts: Parts) -> None:
    for _ in range(len(parts.rows)):
        _number_of_last(parts)


def packed(are_open: Bools, are_known: Bools) -> Bits:
    """Rows, from flags by item and by cell."""
    flags = np.hstack([are_open, are_known])
    flags = np.pad(flags, ((0, 0), (0, -flags.shape[1] % 64)))
    return np.packbits(np.ascontiguousarray(flags), axis=1, bitorder="little").view("<u8")


@kernel
def unpack(rows: Bits, first_cell: Ints, are_open: Bools, states: Ints) -> None:
    """For each row and item: whether it is open, and its state or -1."""
    items = len(first_cell) - 1
    for at in range(len(rows)):
        for item in range(items):
            are_open[at, item] = _has(rows[at], item)
            state = -1
            for cell in range(first_cell[item], first_cell[item + 1]):
                state += _has(rows[at], items + cell) * (1 + cell - first_cell[item])  # with no branch to mispredict
            states[at, item] = state


@inlined_kernel
def settle(masks: Masks, row: Bits, cell: int, after: Bits) -> None:
    """`after` becomes the row, with all that this cell makes known."""
    for word in range(len(row)):
        after[word] = row[word] & ~masks.closes[cell, word] | masks.shows[cell, word]


@kernel
def split(masks: Masks, row: Bits, parts: Parts, found: Ints) -> int:
    """Use up the row, write the numbers of its parts into `found`, and give how many there are.

    There must be room for a new part for each candidate, and one more.
    """
    count = 0
    while take_part(masks, row, parts.rows[parts.filled[0]]):
        found[count] = _number_of_last(parts)
        count += 1
    return count


@inlined_kernel
def take_part(masks: Masks, row: Bits, part: Bits) -> bool:
    """Write the part of the row's first open candidate, and close its items in the row. False if there is none."""
    item = _first_in_both(row, row)
    if not 0 <= item < masks.candidates:
        return False
    for word in range(len(row)):
        part[word] = 0
    while 0 <= item < len(masks.neighbours):
        for word in range(len(row)):
            part[word] |= masks.neighbours[item, word] & row[word]
        row[item >> 6] ^= ONE << np.uint64(item & 63)
        item = _first_in_both(part, row)
    return True


@inlined_kernel
def number_of(parts: Parts, row: Bits) -> int:
    """Or NO_PART."""
    return int(parts.slots[_slot_of(parts, row)] - 1)


@inlined_kernel
def _number_of_last(parts: Parts) -> int:
    """Of the row that stands just past those that are counted. It is counted too, if it is new."""
    slot = _slot_of(parts, parts.rows[parts.filled[0]])
    if not parts.slots[slot]:
        parts.filled[0] += 1
        parts.slots[slot] = parts.filled[0]
    return int(parts.slots[slot] - 1)


@inlined_kernel
def _slot_of(parts: Parts, row: Bits) -> int:
    """The one that holds the row, or the empty one that would."""
    code = np.uint64(0)
    for bits in row:
        code = (code ^ bits) * HASH_FACTOR
        code ^= code >> np.uint64(32)
    mask = len(parts.slots) - 1
    slot = np.int64(code >> ONE) & mask
    while parts.slots[slot]:
        differences = np.uint64(0)
        for word in range(len(row)):
            differences |= row[word] ^ parts.rows[parts.slots[slot] - 1, word]
        if not differences:
            break
        slot = (slot + 1) & mask
    return int(slot)


@inlined_kernel
def _has(row: Bits, bit: int) -> bool:
    return bool(row[bit >> 6] >> np.uint64(bit & 63) & ONE)


@inlined_kernel
def _first_in_both(row: Bits, other: Bits) -> int:
    """The lowest bit that they have in common, or -1."""
    for word in range(len(row)):
        bits = row[word] & other[word]
        if bits:
            lowest = bits & (~bits + ONE)
            return int(64 * word + SHIFT_OF_TOP[lowest * DE_BRUIJN >> np.uint64(58)])
    return -1
