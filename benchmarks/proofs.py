"""Proofs by bounds, beside the exhaustive search of release 0.1.0."""

import os
import statistics
from functools import partial

import bayescout as bs
from bayescout.examples import basin
from benchmarks.cases import SEEDS, drilling, path_of, question, unused
from benchmarks.released import exhaustive_time
from benchmarks.timing import duration, heading, row, timed

OWN = {"basin, own 40": 40, "basin, own 30": 30}  # sites


def basins(models, sites):
    yield f"basin{sites}", bs.load(path_of(models, f"basin{sites}"))
    for seed in SEEDS[: int(os.environ.get("SEEDS", len(SEEDS)))]:
        yield f"seed {seed}", basin(sites, seed)


def sites_under(measure, network):
    """Every site is a candidate; and a target, or else a choice between drilling and passing."""
    asked = question(network, "basin")
    if measure != "drill or pass":
        return {**asked, "measure": measure}
    decisions = {site: {"on": site, "payoffs": {"drill": row, "pass": 0}} for site, row in drilling(network).items()}
    return {"candidates": asked["candidates"], "decisions": decisions}


def proved(network, asked, size, method="bounds", limit=60):
    return timed(lambda: bs.Study(unused(network), **asked).select(size, method=method, time_limit=limit))


def compile_for(network, asked, size):
    for method in ("auto", "bounds", "exhaustive"):
        proved(network, asked, size, method)


def warm(models):
    network = bs.load(path_of(models, "basin25"))
    compile_for(network, question(network, "basin"), 4)


def lead(slow, time, found):
    """A search that proves nothing has none."""
    return slow / time if found.optimal else 0.0


def small(models):
    warm(models)
    heading("25 sites, variance", "basin", "sizes 1–12 proved", "size 12", "exhaustive in 0.1.0", "ratio")
    for name, network in basins(models, 25):
        asked = question(network, "basin")
        runs = [proved(network, asked, size, "auto") for size in range(1, 13)]
        time, found = runs[-1]
        slow, mark = exhaustive_time(network, asked, 12, found)
        count = sum(found.optimal for _, found in runs)
        row(name, count, told(time, found), mark + duration(slow), lead(slow, time, found))


def medium(models):
    warm(models)
    heading(
        "72 sites, variance, at the default time limit", "basin", "size 6", "exhaustive in 0.1.0", "ratio", "size 8"
    )
    ratios = {}
    for name, network in basins(models, 72):
        asked = question(network, "basin")
        time, found = proved(network, asked, 6, "auto")
        slow, mark = exhaustive_time(network, asked, 6, found)
        ratios[name] = lead(slow, time, found)
        row(name, told(time, found), mark + duration(slow), ratios[name], told(*proved(network, asked, 8, "auto")))
    del ratios["basin72"]
    row("median of the seeds", "", "", statistics.median(ratios.values()), "")


def at_the_default_limit(measure, sites, sizes, models):
    network = basin(40)
    compile_for(network, sites_under(measure, network), 3)
    proved(network, sites_under(measure, network), 14, "auto", 5)
    heading(f"{sites} sites, {measure}, at the default time limit", "basin", *(f"size {size}" for size in sizes))
    for name, network in basins(models, sites):
        row(name, *(told(*proved(network, sites_under(measure, network), size, "auto")) for size in sizes))


def table(name, *arguments):
    function = partial(at_the_default_limit, *arguments)
    function.__name__ = name
    return function


def heuristics(models):
    warm(models)
    heading("The proven gap beside a greedy set, variance", "basin, size", "time", "gap")
    for sites, size in ((25, 6), (72, 6), (72, 12), (300, 30)):
        network = basin(sites, SEEDS[-1])
        time, found = proved(network, question(network, "basin"), size, "greedy")
        row(f"{sites} sites, {size}", duration(time), f"{found.gap:.1%}")


def diagnosis(models):
    heading("One target, entropy", "network, size", "bounds", "exhaustive in 0.1.0", "ratio")
    for name, target, size in (("pathfinder", "Fault", 5), ("hepar2", "PBC", 7), ("hepar2", "Cirrhosis", 7)):
        network = bs.load(path_of(models, name))
        asked = {"targets": [target], "candidates": list(network.leaves)}
        compile_for(network, asked, 3)
        time, found = proved(network, asked, size)
        slow, mark = exhaustive_time(network, asked, size, found)
        row(f"{name} ({target}), {size}", told(time, found), mark + duration(slow), lead(slow, time, found))


def choice(models):
    warm(models)
    heading("The method auto", "network, measure, size", "auto", "bounds", "exhaustive", "ratio to the better")
    cases = [("basin25", "variance", 12), ("basin25", "total-variance", 7), ("basin25", "joint-entropy", 7)]
    cases += [("basin, own 40", "variance", 5), ("basin, own 30", "entropy", 6)]
    cases += [("basin72", "variance", 8), ("basin72", "error", 5), ("hepar2", "entropy", 6), ("hepar2", "error", 6)]
    for name, measure, size in [*cases, ("pathfinder", "entropy", 4), ("pathfinder", "error", 4)]:
        network = basin(OWN[name], SEEDS[0]) if name in OWN else bs.load(path_of(models, name))
        asked = {**question(network, name), "measure": measure}
        if measure == "total-variance":
            asked["values"] = {"S*": [0, 1]}
        compile_for(network, asked, 2)
        auto, bounds = (proved(network, asked, size, method, 60) for method in ("auto", "bounds"))
        slow = proved(network, asked, size, "exhaustive", 2 * auto[0])
        answers = [found for _, found in (auto, bounds, slow)]
        assert max(found.gain for found in answers) <= min(found.bound for found in answers) * (1 + 1e-9)
        best = min((time for time, found in (bounds, slow) if found.optimal), default=None)
        ratio = auto[0] / best if best and auto[1].optimal else None
        row(f"{name}, {measure}, {size}", told(*auto), told(*bounds), told(*slow), ratio)


def told(time, found):
    return duration(time) if found.optimal else f"gap {found.gap:.1%} after {duration(time)}"


TABLES = (
    small,
    medium,
    table("large", "variance", 300, [30]),
    table("medium_entropy", "entropy", 72, [6, 8]),
    table("large_entropy", "entropy", 300, [30]),
    table("medium_money", "drill or pass", 72, [6, 8]),
    table("large_money", "drill or pass", 300, [30]),
    heuristics,
    diagnosis,
    choice,
)
