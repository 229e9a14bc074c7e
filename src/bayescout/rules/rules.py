"""The rules of one question, and all that can be asked of them."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayescout.model.arrays import Bools, Floats, Ints
from bayescout.model.structure import reached
from bayescout.rules.tally import Additions, Audit, Limits, additions_to, audit_of, excess_of
from bayescout.runtime.rounding import CANCELLATION


class Group(NamedTuple):
    name: str
    members: frozenset[int]
    setup: float = 0.0  # paid once if any member is observed
    at_most: int | None = None

    def left_after(self, observed: Collection[int]) -> "Group":
        count = len(self.members.intersection(observed))
        if not count:
            return self
        return self._replace(setup=0.0, at_most=_less(self.at_most, count))


@dataclass(frozen=True, eq=False)
class Rules:
    """Where a method takes `sets`, each is a row of variables, padded with -1."""

    candidates: tuple[int, ...]  # ascending
    costs: Floats  # for every variable; finite for the candidates
    groups: tuple[Group, ...] = ()
    required: tuple[int, ...] = ()  # with all that they must come after
    after: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    size: int | None = None
    budget: float | None = None

    @cached_property
    def limits(self) -> Limits:
        variables = len(self.costs)
        groups_of = dict[int, list[int]]()
        for position, group in enumerate(self.groups):
            for member in group.members:
                groups_of.setdefault(member, []).append(position)
        group_start, groups = _end_to_end(groups_of, variables)
        need_start, needs = _end_to_end(self.after, variables)
        at_most = [variables if group.at_most is None else group.at_most for group in self.groups]
        size = len(self.candidates) if self.size is None else min(self.size, len(self.candidates))
        budget = math.inf if self.budget is None else self.budget
        return Limits(
            cost=self.costs,
            setup=np.array([group.setup for group in self.groups], float),
            at_most=np.array(at_most, np.int64),
            group_start=group_start,
            groups=groups,
            need_start=need_start,
            needs=needs,
            size=size,
            budget=budget * (1 + CANCELLATION),  # 0.1 + 0.2 fits a budget of 0.3
        )

    @cached_property
    def optional(self) -> tuple[int, ...]:
        return tuple(sorted(set(self.candidates) - set(self.required)))

    @cached_property
    def room(self) -> int:
        """No allowed set has more optional members than this."""
        left = self.limits.budget - self.costs[list(self.required)].sum()
        affordable = np.sort(self.least_costs[list(self.optional)]).cumsum() <= left
        return min(self.limits.size - len(self.required), int(affordable.sum()))

    @cached_property
    def least_costs(self) -> Floats:
        """Costs with each set-up shared out, so that their sum over an allowed set is at most its cost."""
        return np.asarray(self.least_prices(np.zeros((1, 0), np.int32))[0])

    def least_prices(self, sets: Ints) -> Floats:
        """`least_costs` for what is added to each set, which has paid the set-up of the groups that it touches."""
        prices = np.tile(np.where(self.costs < math.inf, self.costs, 0.0), (len(sets), 1))
        for group, at_most in zip(self.groups, self.limits.at_most):
            members = list(group.members)
            sharers = min(at_most, len(members))
            is_unpaid = ~np.isin(sets, members).any(axis=1, keepdims=True)
            prices[:, members] += is_unpaid * (group.setup / max(sharers, 1))
        return prices

    def cost_of(self, variables: Iterable[int]) -> float:
        """Of observing them all, with the set-up of each group that they touch."""
        return float(self.audit(_as_row(variables)).costs[0])

    def allows(self, variables: Iterable[int]) -> bool:
        """Whether these candidates keep within the limits, and include all that is required or must come first."""
        chosen = set(variables)
        audit = self.audit(_as_row(chosen))
        return bool(audit.within_limits[0] and audit.complete[0]) and chosen.issuperset(self.required)

    def audit(self, sets: Ints) -> Audit:
        """It does not ask for what is required, so it also serves sets that are still to grow."""
        return Audit(*audit_of(self.limits, np.ascontiguousarray(sets, np.int32)))

    def excess(self, sets: Ints) -> Floats:
        """By about how many observations each set passes the limits."""
        typical_cost = self.least_costs[list(self.candidates)].mean() or 1.0
        return excess_of(self.limits, np.ascontiguousarray(sets, np.int32), typical_cost)

    def additions(self, seen: Bools) -> Additions:
        """For sets that are given as rows of flags, with a column for each candidate."""
        return additions_to(self.limits, self._candidate_array, np.ascontiguousarray(seen))

    @cached_property
    def _candidate_array(self) -> Ints:
        return np.array(self.candidates, np.int32)

    def with_needs(self, variables: Iterable[int]) -> set[int]:
        """These variables, and all that must be observed before them."""
        return reached(variables, self.after)

    def charged_for(self, observed: Collection[int]) -> "Rules":
        """With the size, budget and groups that are left once these have been paid for. The candidates stay."""
        budget = self.budget
        if budget is not None:  # the allowance for rounding is a share of the whole budget, not of what is left
            budget = max(budget * (1 + CANCELLATION / 2) - self.cost_of(observed), 0.0)
        groups = tuple(group.left_after(observed) for group in self.groups)
        return replace(self, groups=groups, size=_less(self.size, len(observed)), budget=budget)


def _less(limit: int | None, used: int) -> int | None:
    return None if limit is None else max(limit - used, 0)


def _as_row(variables: Iterable[int]) -> Ints:
    return np.fromiter(variables, np.int32)[None]


def _end_to_end(lists: Mapping[int, Sequence[int]], variables: int) -> tuple[Ints, Ints]:
    """Where each variable's list starts, and all the lists in one array."""
    lengths = np.zeros(variables + 1, np.int64)
    for variable, items in lists.items():
        lengths[variable + 1] = len(items)
    return lengths.cumsum(), np.array([item for variable in sorted(lists) for item in lists[variable]], np.int64)
