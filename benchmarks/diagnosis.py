"""Several diseases within a budget, at the default time limit. The study is `studies/liver.toml`, beside the models."""

import numpy as np
from distributed import Client

import bayescout as bs
from benchmarks.cases import path_of, question
from benchmarks.proofs import told
from benchmarks.scaling import cluster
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


def workers(models):
    study = liver(models).replace(budget=110)
    heading("Six liver disorders, a budget of 110", "workers", "one", "two", "ratio")

    def time_with(**options):
        study.select(budget=50, **options)  # so that every worker has its kernels
        return timed(lambda: study.select(time_limit=None, **options))[0]

    def time_on_dask(count):
        with cluster(count) as started, Client(started) as client:
            return time_with(client=client)

    for name, time_of in (("threads", lambda count: time_with(workers=count)), ("Dask", time_on_dask)):
        one, two = time_of(1), time_of(2)
        row(name, duration(one), duration(two), one / two)


TABLES = findings, measures, networks, workers
