"""The best rule for observing one variable at a time, its rivals, and the worth of a user's rule."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bayescout.measures import WORK_PER_SECOND, as_sets, relative_gap
from bayescout.policies import METHODS, Appraisal, Choose, Game, appraise, greedy_rule, plan
from bayescout.rules import Rules, unmet
from bayescout.runtime.errors import BayescoutError, listing, suggestion, whole
from bayescout.runtime.run import Run, current_run, run_of
from bayescout.search import Options
from bayescout.study.calls.practice import as_choice
from bayescout.study.calls.sets import SetCalls
from bayescout.study.results.policy import FixedSet, Policy, PolicyValue, Rivals
from bayescout.study.results.sets import merit
from bayescout.study.spec.question import Question
from bayescout.study.spec.settings import DiagramSetting

MOST_USER_PATHS = 20_000  # beyond which a user's rule is sampled
FIXED_SET_SECONDS = 5  # spent on the best fixed set, beside a policy
GREEDY_WORK = 3 * WORK_PER_SECOND  # spent on valuing the greedy rule, beside a policy


def game_for(question: Question, rules: Rules, discount: float | None, ordered: bool = True) -> Game:
    """Unless it is `ordered`, no observation has to wait for another."""
    if isinstance(question.setting, DiagramSetting):
        raise BayescoutError("A policy does not apply to an influence diagram, which has its own order. Use solve.")
    known = {variable: int(question.findings[variable].argmax()) for variable in question.measure.known}
    needed = {variable: needs for variable, needs in question.offer.results.items() if variable in rules.candidates}
    results, barred = unmet(needed if ordered else {}, known)
    discount = question.limits.discount(discount)
    game = Game(question.measure, rules, results, question.rewards, discount, question.in_money).without(barred)
    if doubtful := (_conditional(game) | barred).intersection(rules.required):
        names = listing(question.names(sorted(doubtful)))
        raise BayescoutError(f"No policy meets the rules: {names} is required, but is allowed only after some results.")
    return game


def best_policy(sets: SetCalls, game: Game, method: str = "auto", seed: int = 0, wants_bound: bool = True) -> Policy:
    if method not in METHODS:
        raise BayescoutError(f"There is no method {method!r} for a policy. {suggestion(method, METHODS)}")
    with sets.question.naming_conflicts():
        found = plan(game, method, whole(seed, "seed"), wants_bound)
    with current_run().overtime():
        value = _valued(sets.question, game, found.choose, found.appraisal)
    bound = merit(value) if found.optimal else found.bound
    greedy = value if found.method == "greedy" else None
    return Policy(
        **value.field_values(),
        optimal=found.optimal,
        bound=bound,
        gap=relative_gap(merit(value), bound, found.appraisal.tolerance),
        method=found.method,
        depth=found.depth,
        stopped=found.stopped,
        size=game.rules.size,
        budget=game.rules.budget,
        _find_rivals=partial(_rivals, sets, game, greedy, seed),
    )


def replanned(sets: SetCalls, time_limit: float | None, game: Game, run: Run | None) -> Policy:
    """The best policy from some point of a consultation, which has a time limit for each plan and shows no bound."""
    with run_of(run, time_limit):
        return best_policy(sets, game, wants_bound=False)


def value_of_rule(question: Question, rule: Any, discount: float | None, seed: int) -> PolicyValue:
    if isinstance(rule, PolicyValue):
        discount = rule.discount if discount is None else discount
        rule = rule.tree if rule.exact else rule
    rules = replace(question.offer.rules, candidates=question.offer.candidates, required=(), after={})
    game = game_for(question, rules, discount, ordered=False)
    choose = as_choice(question, game, rule)
    with question.naming_conflicts():
        return _valued(question, game, choose, appraise(game, choose, MOST_USER_PATHS, whole(seed, "seed")))


def _valued(question: Question, game: Game, choose: Choose, found: Appraisal) -> PolicyValue:
    net = found.merit(game) if abs(found.merit(game)) > found.tolerance else 0.0
    rounding_in_gain = game.tolerance(game.prior_merit)
    return PolicyValue(
        _question=question,
        gain=found.gain if abs(found.gain) > rounding_in_gain else 0.0,
        cost=found.cost,
        rewards=found.rewards if game.in_money else None,
        net=net if game.in_money else None,
        value=game.scorer.scale.at_once + net if game.in_money else None,
        discount=game.discount,
        exact=not found.paths,
        standard_error=found.standard_error,
        paths=found.paths,
        _game=game,
        _choose=choose,
        _appraisal=found,
    )


def _conditional(game: Game) -> set[int]:
    """The candidates that are allowed only after certain results."""
    return {int(game.candidates[condition.column]) for condition in game.conditions}


def _rivals(sets: SetCalls, game: Game, greedy: PolicyValue | None, seed: int) -> Rivals:
    fixed = _best_fixed_set(sets, game)
    current_run().stop_if_due()  # the search answers even when it is stopped
    if greedy is None:
        greedy = _valued(sets.question, game, *greedy_rule(game, GREEDY_WORK, seed))
    return Rivals(fixed, greedy)


def _best_fixed_set(sets: SetCalls, game: Game) -> FixedSet:
    question = sets.question
    rules = game.without(_conditional(game)).rules
    with current_run().part(FIXED_SET_SECONDS):
        best = sets.select(rules, Options())
    rewards = question.expected_rewards
    if game.discount == 1 or rewards is None or best.posterior_value is None or best.prior_value is None:
        return FixedSet(best.observe, merit(best), best.optimal)

    # Under a discount, the most profitable observation that is allowed comes next.
    left = sorted(map(question.network.index, best.observe), key=lambda member: rules.costs[member] - rewards[member])
    order: list[int] = []
    while left:
        order.append(next(member for member in left if set(rules.after.get(member, ())) <= set(order)))
        left.remove(order[-1])
    beginnings = as_sets([order[:count] for count in range(len(order) + 1)])
    prices = np.diff(rules.audit(beginnings).costs)
    profit = float((rewards[order] - prices) @ game.discount ** np.arange(len(order)))
    net = profit + game.discount ** len(order) * best.posterior_value - best.prior_value
    return FixedSet(question.names(order), net, optimal=False)
