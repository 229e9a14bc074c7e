"""Sequential policies for drilling."""

import json
from functools import cache

import numpy as np
import pyagrum

import bayescout as bs
from bayescout.examples import basin
from benchmarks.cases import SEEDS, drilling, path_of, unused
from benchmarks.timing import duration, heading, peak_bytes, row, seconds, timed

DISCOUNT = 0.99
CAMPAIGN_REWARDS = {"S*": {"dry": -45, "oil": 70}}  # as in the bundled study


def agrum_programme(model, rewards):
    """One propagation for each state of knowledge."""
    engine = pyagrum.LazyPropagation(model)
    engine.setTargets(set(rewards))

    @cache
    def worth(findings):
        seen = dict(findings)
        engine.setEvidence(seen)
        engine.makeInference()
        beliefs = {site: engine.posterior(site).as_nparray().tolist() for site in rewards if site not in seen}
        options = (
            sum(
                chance * (reward + DISCOUNT * worth(findings | {(site, state)}))
                for chance, (state, reward) in zip(belief, rewards[site].items())
                if chance
            )
            for site, belief in beliefs.items()
        )
        return max([0, *options])

    return worth(frozenset())


def payoffs(models, network):
    """Those of the first case in cases/decide.jsonl beside the models, or else invented ones."""
    cases = models.parent / "cases/decide.jsonl"
    if not cases.exists():
        return drilling(network)
    decisions = json.loads(cases.read_text().splitlines()[0])["study"]["decisions"].values()
    return {own["on"]: own["payoffs"]["drill"] for own in decisions}


def exact(models):
    heading("Exact policies on basin25", "sites", "bayescout", "peak memory", "memoised on pyAgrum", "ratio")
    network = bs.load(path := path_of(models, "basin25"))
    ten, eighteen = (dict(list(payoffs(models, network).items())[:count]) for count in (10, 18))
    model = bs.to_pyagrum(network)

    def our_value():
        policy = bs.Study(unused(network), rewards=ten).policy(discount=DISCOUNT)
        assert policy.optimal
        return policy.net

    ours = seconds(our_value)
    agrum, value = timed(lambda: agrum_programme(model, ten))
    assert np.isclose(value, our_value())
    row(10, duration(ours), "", duration(agrum), agrum / ours)
    code = f"import bayescout as bs; study = bs.Study(bs.load({str(path)!r}), rewards={eighteen})"
    code += f"; assert study.policy(discount={DISCOUNT}).optimal"
    time, memory = timed(lambda: peak_bytes(code))
    row(18, duration(time), f"{memory / 1e9:.1f} GB", "", "")


def look_ahead(models):
    heading("Looking ahead on all 25 sites", "basin", "time", "estimated net value", "proven bound", "gap")
    shared = bs.load(path_of(models, "basin25"))
    cases = {"basin25": (shared, payoffs(models, shared))}
    for seed in SEEDS:
        cases[f"seed {seed}"] = basin(25, seed), CAMPAIGN_REWARDS

    def figures(network, rewards, **limit):
        found = bs.Study(unused(network), rewards=rewards).policy(discount=DISCOUNT, **limit)
        return f"{found.net:.1f} ± {found.standard_error:.2f}", f"{found.bound:.1f}", f"{found.gap:.1%}"

    figures(*cases["basin25"], time_limit=3)  # compiles
    for name, case in cases.items():
        time, cells = timed(lambda: figures(*case))
        row(name, duration(time), *cells)


TABLES = exact, look_ahead
