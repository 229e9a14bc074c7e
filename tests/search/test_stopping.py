"""A search ends within a second of a stop, with the best that it has."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest

import bayescout as bs
from bayescout.examples import basin
from bayescout.runtime.errors import Cancelled, OutOfTime
from bayescout.runtime.run import Run, stop_if_due
from bayescout.search import METHODS, preprocessing

PATIENCE = 120  # seconds, after which a test has hung


def sites(count=20, **keywords):
    return bs.Study(basin(count), **{"targets": ["S*"], "candidates": ["S*"], "measure": "variance"} | keywords)


@pytest.fixture(autouse=True)
def report_every_tick(monkeypatch):
    monkeypatch.setattr("bayescout.runtime.run.REPORT_INTERVAL", -1)


def cancelled_at(is_time, call):
    """Make the call in a thread, and cancel it from this one at the first report for which it `is_time`."""
    reached = Event()
    cancelled = Event()
    reports = []

    def progress(report):
        reports.append(report)
        assert not cancelled.is_set(), "The search went on."
        if is_time(reports):
            reached.set()
            cancelled.wait(PATIENCE)

    def work():
        try:
            with run:
                return call()
        finally:
            reached.set()

    run = Run(progress=progress)
    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(work)
        reached.wait(PATIENCE)
        run.cancel()
        cancelled.set()
        started = run.clock.now()  # which stands still while a kernel is compiled
        found = answer.result(PATIENCE)
    assert run.clock.now() - started < 1
    return found, reports[-1]


def work_until_stopped(*_):
    for _ in range(100 * PATIENCE):
        stop_if_due()
        time.sleep(0.01)


@pytest.mark.parametrize("method", METHODS)
def test_any_method_can_be_cancelled(tmp_path, method):
    path = tmp_path / "search.npz"
    study = sites(14)
    best = study.select(6)
    found, last = cancelled_at(
        lambda reports: len(reports) == 3, lambda: study.select(6, method=method, checkpoint=path)
    )
    assert (found.stopped, found.optimal) == ("interrupted", False)
    assert last.best - 1e-9 <= found.gain <= best.gain <= found.bound
    assert len(found.observe) == (0 if method == "backward" else 3)
    with np.load(path) as saved:
        assert np.count_nonzero(saved["best"][0] >= 0) == len(found.observe)


@pytest.mark.parametrize(
    ("proof", "method", "targets"),
    [
        ("halves", "exhaustive", "S*"),
        ("exhaustive", "exhaustive", "S*"),
        ("clusters", "bounds", "S*"),
        ("branching", "bounds", "K1"),
    ],
)
def test_a_cancelled_proof_is_saved_and_goes_on(monkeypatch, tmp_path, proof, method, targets):
    if proof == "exhaustive":
        monkeypatch.setattr("bayescout.search.proofs.halves.Halves.priority", -1)
    path = tmp_path / "search.npz"
    study = sites(targets=[targets], measure="entropy", size=5)
    reports = []
    best = study.select(method=method, workers=1, progress=reports.append)
    found, last = cancelled_at(
        lambda so_far: len(so_far) == len(reports) - 2, lambda: study.select(method=method, workers=1, checkpoint=path)
    )
    assert found.stopped == "interrupted" and found.gain <= best.gain + 1e-9 <= found.bound + 2e-9
    with np.load(path) as saved:
        assert (saved["search"], saved["scored"]) == (proof, last.scored)
    resumed = study.select(checkpoint=path, workers=1)
    assert resumed.optimal and (resumed.method, resumed.observe) == (method, best.observe)


def test_a_cancelled_curve_carries_its_best_set_to_the_later_points():
    pair = sites().select(2)
    curve, last = cancelled_at(lambda reports: reports[-1].best > pair.gain + 1e-9, lambda: sites().curve(6))
    assert [point.stopped for point in curve] == [None, None, *["interrupted"] * 4]
    assert [point.gain for point in curve][2:] == pytest.approx([last.best] * 4)


@pytest.mark.parametrize("method", METHODS)
def test_any_method_ends_at_the_time_limit(method):
    found = sites(40).select(12, method=method, time_limit=0)
    assert (found.stopped, found.optimal) == ("time limit", False)


@pytest.fixture
def sampled_steps(monkeypatch):
    """Greedy then judges sets of nine or more on samples."""
    monkeypatch.setattr("bayescout.search.comparison.STEP_WORK", 1)


def test_a_set_that_only_samples_favour_is_assessed_after_a_stop(sampled_steps):
    found, last = cancelled_at(lambda reports: len(reports) == 12, lambda: sites().select(14, method="greedy"))
    assert len(found.observe) == 11 and found.gain > last.best


def test_a_stop_does_not_wait_for_a_slow_assessment(monkeypatch, sampled_steps):
    def is_time(reports):
        if len(reports) == 19:
            monkeypatch.setattr(preprocessing, "assess", work_until_stopped)
        return len(reports) == 19

    found, _ = cancelled_at(is_time, lambda: sites(24).select(22, method="greedy"))
    assert (found.stopped, len(found.observe)) == ("interrupted", 16)


@pytest.mark.parametrize("error", [Cancelled, OutOfTime])
def test_a_stop_before_any_set_is_scored_is_raised_as_it_is(monkeypatch, error):
    study = sites(8)
    study.select(2)
    monkeypatch.setattr(preprocessing, "assess", work_until_stopped)
    run = Run(0 if error is OutOfTime else None)
    if error is Cancelled:
        run.cancel()
    started = time.monotonic()
    with pytest.raises(error), run:
        study.select(2)
    assert time.monotonic() - started < 1
