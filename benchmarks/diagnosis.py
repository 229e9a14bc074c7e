"""Several diseases within a budget, at the default time limit. The study is `studies/liver.toml`, beside the models."""

import numpy as np

import bayescout as bs
from benchmarks.cases import path_of, question
from benchmarks.proofs import told
from benchmarks.scaling import on_dask, on_threads
from benchmarks.timing import duration, heading, row, timed

PRESENT = "present"
VARIANTS = {
    "as given": {},
    "as given, more to spend": {"budget": 110},
    "no findings": {"evidence": {}, "budget": 50},
    "an obese drinker with ascites": {"evidence": dict.fromkeys(["alcoholism", "obesity", "ascites"], PRESENT)},
    "a woman who itches": {"evidence": {"sex": "female", "itching": PRESENT, "jaundice": "absent"}, "budget": 75},
    "a man after a transfusion": {"evidence": {"sex": "male", "transfusion": PRESENT, "nausea": PRESENT}, "budget": 90},
}
ILL = {"ChHepatitis": [1, 1, 0], "Cirrhosis": [1, 1, 0]}


def liver(models):
    study = bs.load_study(models.parent / "studies" / "liver.toml")
    study.select(budget=30, method="bounds")  # to compile
    return study


def report(name, study):
    """With the gap that a second leaves."""
    time, found = timed(study.select)
    soon = study.select(time_limit=1)
    assert soon.gain <= found.bound * (1 + 1e-9) and found.gain <= soon.bound * (1 + 1e-9)
    row(name, found.budget, len(found.observe), told(time, found), f"{soon.gap:.1%}")


def findings(models):
    study = liver(models)
    heading("Six liver disorders, entropy", "findings", "budget", "tests", "time to prove", "gap after 1 s")
    for name, changes in VARIANTS.items():
        report(name, study.replace(**changes))


def measures(models):
    study = liver(models)
    heading("Six liver disorders, as given", "measure", "budget", "tests", "time to prove", "gap after 1 s")
    report("joint-entropy", study.replace(measure="joint-entropy"))
    report("variance", study.replace(measure="variance", values=ILL))
    report("error", study.replace(measure="error"))


def networks(models):
    liver(models)
    heading("Entropy, with random prices from 1 to 9", "network", "budget", "tests", "time to prove", "gap after 1 s")
    for name, budget in (("alarm", 30), ("hepar2", 25)):
        network = bs.load(path_of(models, name))
        asked = question(network, name)
        prices = np.random.default_rng(0).integers(1, 10, len(asked["candidates"])).tolist()
        report(name, bs.Study(network, **asked, costs=dict(zip(asked["candidates"], prices)), budget=budget))


def on_workers(title, time_with, models):
    study = liver(models).replace(budget=110)
    heading(f"Six liver disorders, a budget of 110, on {title}", "one worker", "two", "ratio")

    def search(**options):
        study.select(budget=50, **options)  # so that every worker has its kernels
        return timed(lambda: study.select(time_limit=None, **options))[0]

    one, two = (time_with(count, search) for count in (1, 2))
    row(duration(one), duration(two), one / two)


def threads(models):
    on_workers("threads", on_threads, models)


def dask(models):
    on_workers("Dask", on_dask, models)


TABLES = findings, measures, networks, threads, dask
