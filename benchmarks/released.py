"""How long the exhaustive search of release 0.1.0 takes. As a script, this file runs on that release's source."""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from io import BytesIO
from math import prod
from pathlib import Path
from time import perf_counter

import numpy as np

import bayescout as bs

COMMIT = "6c6e488"
SAMPLE = 0.7  # seconds, at least, of a search that cannot finish


def exhaustive_time(network, asked, size, found):
    """In a process of its own; and a mark if it is extrapolated. The release must agree with what was `found`."""
    folder = Path(tempfile.gettempdir(), f"bayescout-{COMMIT}")  # kept, for its compiled kernels
    if not folder.exists():
        source = subprocess.check_output(["git", "archive", COMMIT, "src"], cwd=Path(__file__).parents[1])
        with tarfile.open(fileobj=BytesIO(source)) as archive:
            archive.extractall(folder, filter="data")
    bs.save(network, folder / "model.xdsl")
    command = [sys.executable, __file__, folder / "model.xdsl", json.dumps([asked, size, found.observe])]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": folder / "src"})
    time, mark, best_gain, gain = json.loads(printed)
    assert np.isclose(gain, found.gain, rtol=1e-9) and best_gain <= found.bound * (1 + 1e-9)
    return time, mark


def measure(network, asked, size):
    """Measured if quick. Otherwise extrapolated, by outcomes, from the sets that hold some random candidates.

    A search starts with its set-up and a greedy set, whose time does not grow with the sets, and is not scaled.
    """
    candidates = np.random.default_rng(0).permutation(asked["candidates"]).tolist()
    states = [len(network.states(name)) for name in candidates]

    def timed(held, method):
        start = perf_counter()
        best = bs.Study(network, **asked, require=candidates[:held]).select(size, method=method, time_limit=None)
        return perf_counter() - start, best

    timed(size - 2, "exhaustive")  # compiles
    for held in range(size - 1, -1, -1):
        start, _ = timed(held, "greedy")
        time, best = timed(held, "exhaustive")
        assert best.optimal
        if time - start > SAMPLE:
            break
    scale = outcomes(states, size) / prod(states[:held]) / outcomes(states[held:], size - held)
    return start + (time - start) * scale, "≈" * bool(held), best.gain


def outcomes(states, size):
    """Of all the sets up to this size."""
    return np.poly(-np.array(states, float))[: size + 1].sum()


if __name__ == "__main__":
    assert bs.__version__ == "0.1.0"
    network = bs.load(sys.argv[1])
    asked, size, observe = json.loads(sys.argv[2])
    time, mark, best_gain = measure(network, asked, size)
    study = bs.Study(network, **asked)
    best_gain = max(best_gain, study.select(size, method="exchange").gain)
    print(json.dumps([time, mark, best_gain, study.evaluate(observe).gain]))
