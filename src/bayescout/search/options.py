"""How a search is to be run, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from os import PathLike
from typing import Literal, NamedTuple

from bayescout.bounds.windows import Assessment
from bayescout.runtime.errors import BayescoutError, suggestion
from bayescout.search.kbest import Entry

HEURISTICS = ("greedy", "backward", "exchange")
METHODS = ("auto", "exhaustive", *HEURISTICS, "bounds")
MOST_RUNNERS_UP = 10_000

Stop = Literal["time limit", "interrupted", "gap"]


@dataclass(frozen=True)
class Options:
    """The caller's choices, checked. The time limit, the workers and progress belong to the run."""

    method: str = "auto"
    gap: float = 0  # stop once the incumbent is proved within this share of the best
    top: int = 1  # the best set and its runners-up, together
    checkpoint: str | PathLike[str] | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise BayescoutError(f"There is no method {self.method!r}. {suggestion(self.method, METHODS)}")
        if not _is_between(self.gap, 0, 1):
            raise BayescoutError(f"gap must be a share from 0 to 1, such as 0.05 for 5%, not {self.gap!r}.")
        if not (isinstance(self.top, Integral) and _is_between(self.top, 1, MOST_RUNNERS_UP)):
            raise BayescoutError(f"top must be a whole number from 1 to {MOST_RUNNERS_UP:,}, not {self.top!r}.")


class Found(NamedTuple):
    """Values and the bound are of the maximised quantity: the gain or, in money, the net value."""

    entries: list[Entry]  # best first
    greedy: Entry | None  # what adding one observation at a time gives, if that was finished
    assessments: Mapping[tuple[int, ...], Assessment]  # by members, for those entries that were scored on their own
    bound: float
    gap: float
    optimal: bool
    method: str  # the one that ran
    scored: int  # sets
    stopped: Stop | None


def _is_between(value: object, least: float, most: float) -> bool:
    return isinstance(value, Real) and least <= float(value) <= most
