"""Descriptions of the answers about sets of observations."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from bayescout.display.blocks import Bar, Blocks, Cell, Figure, Sentence, Table, table
from bayescout.display.money import perfect_information, risk, set_figures
from bayescout.display.question import STOPS, inputs, limits, maximised, measured, named, quantity, unit, upper_bound
from bayescout.display.words import (
    amount,
    label,
    largest,
    money,
    number,
    percent,
    probability,
    series,
    titles_of,
)
from bayescout.study.results.sets import merit

if TYPE_CHECKING:
    from bayescout.study.results.sets import Bounds, Curve, Evaluation, Ranking, Selection


def evaluation(result: "Evaluation", most: int | None) -> Blocks:
    yield Sentence(f"Observing {named(result, result.observe)} {worth(result)}.", "lead")
    yield from accuracy(result)
    yield from figures(result, most)
    yield from inputs(result, most)


def selection(result: "Selection", most: int | None) -> Blocks:
    yield from advice(result)
    yield from figures(result, most)
    yield from runners_up(result, most)
    yield from inputs(result, most)


def advice(result: "Selection") -> Blocks:
    """The recommendation, whether it is proved, and how it compares with choosing one at a time."""
    yield Sentence(f"Observe {named(result, result.observe)}.", "lead")
    if result.observe:
        yield Sentence(f"That {worth(result)}.")
    yield _proof(result)
    yield from accuracy(result)
    if result.greedy and result.method != "greedy":
        yield Sentence(f"Choosing one at a time (greedy) {_against_greedy(result, result.greedy)}.")


def _proof(result: "Selection") -> Sentence:
    rival = f"set{limits(result.size, result.budget)}"
    if result.optimal:
        how = "exhaustive search" if result.method == "exhaustive" else "bounds"
        return Sentence(f"Proved optimal, by {how}: no {rival} does better.")
    reason = STOPS[result.stopped] if result.stopped else f"the method was {result.method!r}"
    proviso = "If your measure is concave, no" if result.measure == "function" else "No"
    bound = f"{maximised(result)} above {upper_bound(result, result.bound)}, a gap of {percent(result.gap)}"
    return Sentence(f"Not proved optimal: {reason}. {proviso} {rival} has a {bound}.", "caution")


def _against_greedy(result: "Selection", greedy: "Evaluation") -> str:
    if greedy.observe == result.observe:
        return "finds the same set"
    loss = result.greedy_loss
    if not loss:
        change = "the same"
    elif loss > 0:
        change = f"{measured(result, loss)} less"
    else:
        change = f"{measured(result, -loss)} more"
    chosen = series(greedy.observe, 12) or "nothing"
    about = "" if result.exact and greedy.exact else "an estimated "
    return f"takes {chosen}, which gains {about}{change}"


def worth(result: "Evaluation") -> str:
    about = "" if result.exact else "an estimated "
    if result.net is not None:
        return f"has {about or 'a '}net value of {number(result.net)}"
    removed = f"{number(result.gain)} of {measured(result, result.prior)} ({percent(result.share)})"
    price = f", and costs {amount(result.cost)}" if result.cost else ""
    return f"removes {about}{removed} of the {quantity(result).removeprefix('your ')}{price}"


def accuracy(result: "Evaluation") -> Blocks:
    if not result.exact:
        low, high = result.interval
        yield Sentence(
            f"The outcomes are too many to enumerate, so the gain is a sampling estimate, with a standard error of "
            f"{number(result.standard_error, digits=2)}. It is proved to lie between {number(low)} and {number(high)}.",
            "caution",
        )


def figures(result: "Evaluation", most: int | None) -> Blocks:
    if result.net is not None:
        yield set_figures(result)
        yield from risk(result, "total", result.value if result.exact else None)
    lapsed = set(result.lapsed)
    gains = {name: gain for name, gain in result.gains.items() if name not in lapsed}
    if len(gains) > 1:
        yield _gains_table(result, gains, None if most is None else most // 3)


def _gains_table(result: "Evaluation", gains: Mapping[str, float], most: int | None) -> Table:
    titles = titles_of(result.model)
    scale = largest(gains.values())

    def row(name: str) -> list[Cell]:
        return [label(name, titles), number(gains[name], scale), Bar(gains[name] / (scale or 1))]

    subject = "target" if result.net is None else "decision"
    heading = "gain" if result.exact else "estimated gain"
    largest_first = sorted(gains, key=lambda name: -gains[name])
    return table([subject, heading, ""], map(row, largest_first), len(gains), most)


def runners_up(result: "Selection", most: int | None) -> Blocks:
    others = result.runners_up
    if others:
        names = [series(other.observe) or "nothing" for other in others[:most]]
        are_proved = result.optimal and result.method in ("exhaustive", "bounds")
        caption = "Runners-up" if are_proved else "Other good sets that were found"
        yield _compared("set", names, others, caption)


def ranking(result: "Ranking", most: int | None) -> Blocks:
    yield from ranked(result, most)
    yield from inputs(result, most)


def ranked(result: "Ranking", most: int | None) -> Blocks:
    yield Sentence(f"Each candidate alone, best first.{_at_stake(result)}", "lead")
    titles = titles_of(result.model)
    names = [label(entry.observe[0], titles) for entry in result[:most]]
    yield _compared("candidate", names, result.entries)


def _at_stake(result: "Ranking") -> str:
    """A sentence, if there is one, on the most that observations could gain."""
    if result.measure == "function":
        subject = "Your measure is now"
    elif result.measure != "money":
        subject = f"The {quantity(result)} is now"
    elif result.entries and result[0].evpi is not None:
        subject = f"The value of {perfect_information(result[0])} is"
    else:
        return ""
    return f" {subject} {measured(result, result.prior)}."


def _compared(subject: str, names: Sequence[str], entries: Sequence["Evaluation"], caption: str = "") -> Table:
    """A row for each of the first entries, as many as there are names."""
    shown = entries[: len(names)]
    scale = largest(figure for entry in shown for figure in (entry.gain, entry.rewards, entry.net))
    columns: dict[str, Sequence[Cell]] = {subject: names}
    if any(entry.rewards or entry.forgone for entry in shown):
        if any(entry.targets or entry.information for entry in shown):
            columns["value of results"] = [_estimated(entry, entry.information or 0, scale) for entry in shown]
        columns["rewards"] = [money(entry.rewards or 0, scale) for entry in shown]
        if any(entry.forgone for entry in shown):
            columns["less decisions replaced"] = [money(entry.forgone or 0, scale) for entry in shown]
    else:
        columns["gain"] = [_estimated(entry, entry.gain, scale) for entry in shown]
    if shown and shown[0].net is None:
        columns["share"] = [percent(entry.share) for entry in shown]
    if any(entry.cost for entry in shown):
        columns["cost"] = [amount(entry.cost) for entry in shown]
    if shown and shown[0].net is not None:
        columns["net value"] = [_estimated(entry, merit(entry), scale) for entry in shown]
    if shown and shown[0].largest_change is not None:
        columns["largest change"] = [probability(entry.largest_change or 0) for entry in shown]
    best = max(map(merit, shown), default=0)
    columns[""] = [Bar(merit(entry) / best if best > 0 else 0) for entry in shown]
    rows = list(zip(*columns.values()))
    return Table(columns=list(columns), rows=rows, caption=caption, omitted=len(entries) - len(shown))


def _estimated(entry: "Evaluation", value: float, scale: float) -> Figure:
    figure = number(value, scale) if entry.net is None else money(value, scale)
    return figure if entry.exact else Figure(f"estimated {figure}")


def curve(result: "Curve", most: int | None) -> Blocks:
    yield Sentence(f"The best set found for each {result.by}.", "lead")
    scale = largest(point.bound for point in result)
    rows = (
        [
            amount(limit),
            _estimated(point, merit(point), scale),
            _estimated(point.greedy, merit(point.greedy), scale) if point.greedy else "",
            "optimal" if point.optimal else f"unproved, gap {percent(point.gap)}",
            series(point.observe) or "nothing",
        ]
        for limit, point in zip(result.limits, result)
    )
    yield table([result.by, maximised(result), "greedy", "proof", "observe"], rows, len(result), most)
    yield from inputs(result, most)


def bounds(result: "Bounds", most: int | None) -> Blocks:
    low = number(result.lower, result.upper, digits=6)
    high = number(result.upper, digits=6)
    left = f"between {low} and {high}{unit(result)}"
    yield Sentence(f"Observing {named(result, result.observe)} leaves {left} ({result.kind} bounds).", "lead")
    yield from inputs(result, most)


def actions(chosen: Mapping[str, str], most: int | None) -> str:
    return "; ".join(grouped_actions(chosen, most))


def grouped_actions(chosen: Mapping[str, str], most: int | None) -> list[str]:
    """One decision's action alone, or else each action with the decisions that take it."""
    if len(chosen) <= 1:
        return list(chosen.values())
    takers: dict[str, list[str]] = {}
    for decision, action in chosen.items():
        takers.setdefault(action, []).append(decision)
    listed = None if most is None else 4
    return [f"{action}: {series(takers[action], listed)}" for action in sorted(takers)]
