"""Planning under a run: its workers, progress, cancellation and limits."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import bayescout as bs
from bayescout.examples import basin
from bayescout.policies import appraise, approximation, plan, planner
from bayescout.policies.lookahead import LookAhead
from bayescout.runtime.errors import Cancelled, OutOfTime
from bayescout.runtime.run import Run, current_run, stop_if_due
from bayescout.study.calls.policies import game_for

SOLVABLE, TOO_LARGE = 14, 30  # wells


def wells(count):
    study = bs.Study(basin(count), rewards={"S*": {"dry": -45, "oil": 60}}, discount=0.97)
    return game_for(study._question, study._question.limits.rules(None, None), None)


def planned(run, game, method="auto"):
    with run:
        return plan(game, method, 0)


@pytest.fixture(autouse=True)
def ready(monkeypatch):
    """Every report is passed on, and no kernel is left to compile while a test watches the clock."""
    monkeypatch.setattr("bayescout.runtime.run.REPORT_INTERVAL", -1)
    for method in ("exact", "look-ahead"):
        plan(wells(3), method, 0)


def cancelled_upon(is_due, game, method):
    """Plan in a thread, and cancel from this one at the first report that is due. Gives the finished future."""
    due = threading.Event()
    cancelled = threading.Event()

    def listen(progress):
        if is_due(progress):
            due.set()
            cancelled.wait(60)

    run = Run(progress=listen)
    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(planned, run, game, method)
        assert due.wait(60)
        run.cancel()
        cancelled.set()
        future.exception(timeout=1)
    return future


def press_ctrl_c(progress):
    if not current_run().cancelled:
        raise KeyboardInterrupt


def test_an_exact_policy_counts_its_states():
    reports = []
    assert planned(Run(progress=reports.append), wells(8)).optimal
    done = [report.scored for report in reports]
    assert done == sorted(set(done)) and done[0] < done[-1] == 3**8
    assert {(report.best, report.bound, report.gap, report.total) for report in reports} == {(None, None, None, 3**8)}


def test_a_look_ahead_reports_its_best_and_its_bound():
    reports = []
    game = wells(9)
    found = planned(Run(progress=reports.append), game, "look-ahead")
    first, last = reports[0], reports[-1]
    assert first.best == 0 < last.best == pytest.approx(plan(game, "greedy", 0).appraisal.merit(game))
    assert first.bound > last.bound == found.bound
    assert last.gap == pytest.approx(1 - last.best / last.bound)
    assert first.scored < last.scored and last.total is None and found.stopped is None


def test_cancelling_the_exact_attempt_gives_the_greedy_rule():
    game = wells(SOLVABLE)
    found = cancelled_upon(lambda progress: progress.total, game, "auto").result()
    assert (found.method, found.stopped, found.optimal) == ("greedy", "interrupted", False)
    assert 0 < found.appraisal.merit(game) < found.bound


def test_ctrl_c_in_the_exact_attempt_gives_the_greedy_rule():
    run = Run(progress=press_ctrl_c)
    found = planned(run, wells(SOLVABLE))
    assert (found.method, found.stopped, run.cancelled) == ("greedy", "interrupted", True)


@pytest.mark.parametrize("has_rule", [False, True])
def test_cancelling_a_look_ahead_keeps_what_it_has(has_rule):
    game = wells(TOO_LARGE)
    found = cancelled_upon(lambda progress: (progress.best > 0) == has_rule, game, "auto").result()
    assert (found.method, found.stopped) == ("greedy", "interrupted")
    assert 0 < found.appraisal.merit(game) < found.bound


def test_the_exact_method_never_settles_for_less():
    game = wells(SOLVABLE)
    assert isinstance(cancelled_upon(lambda progress: True, game, "exact").exception(), Cancelled)
    with pytest.raises(KeyboardInterrupt):
        planned(Run(progress=press_ctrl_c), game, "exact")
    with pytest.raises(bs.TooLarge, match="The time limit passed"):
        planned(Run(0), wells(3), "exact")


def test_the_time_limit_gives_what_there_is():
    def use_up_the_time(progress):
        if progress.best:
            run.clock.refund(-run.seconds_left)

    run = Run(60, progress=use_up_the_time)
    found = planned(run, wells(TOO_LARGE))
    assert (found.method, found.stopped) == ("greedy", "time limit")
    found = planned(Run(0), wells(TOO_LARGE))
    assert (found.method, found.stopped) == ("none", "time limit")


def test_with_nothing_to_answer_with_the_stop_is_raised(monkeypatch):
    monkeypatch.setattr(approximation, "GRACE", 0)
    with pytest.raises(OutOfTime):
        planned(Run(0), wells(3))
    run = Run()
    run.cancel()
    with pytest.raises(Cancelled):
        planned(run, wells(3))


def test_valuing_the_exact_rule_may_pass_the_time_limit(monkeypatch):
    def late(*arguments, **keywords):
        run.clock.refund(-run.seconds_left - 0.01)
        return appraise(*arguments, **keywords)

    run = Run(60)
    monkeypatch.setattr(planner, "appraise", late)
    assert planned(run, wells(3), "exact").optimal


def test_valuing_the_exact_rule_heeds_cancellation(monkeypatch):
    def slow(*arguments, **keywords):
        run.cancel()
        for _ in range(100):
            time.sleep(0.01)
            stop_if_due()
        return appraise(*arguments, **keywords)

    run = Run()
    monkeypatch.setattr(planner, "appraise", slow)
    with pytest.raises(Cancelled):
        planned(run, wells(3), "exact")


@pytest.mark.parametrize("method", ["exact", "look-ahead"])
def test_the_work_is_done_on_the_threads_of_the_run_and_never_on_its_cluster(monkeypatch, method):
    threads = set()
    total_merits = planner.Game.total_merits

    def watched(*arguments):
        threads.add(threading.current_thread())
        return total_merits(*arguments)

    monkeypatch.setattr(planner.Game, "total_merits", watched)
    monkeypatch.setattr("bayescout.policies.exact.UNIT_WORK", 1e3)
    monkeypatch.setattr(LookAhead, "work", 1e8)
    alone = planned(Run(workers=1, client=object()), wells(6), method)
    assert threads == {threading.current_thread()}
    together = planned(Run(workers=2, client=object()), wells(6), method)
    assert len(threads) > 1 and together.appraisal.rewards == alone.appraisal.rewards


def test_an_exact_policy_keeps_to_the_memory_limit_of_the_run():
    with pytest.raises(bs.TooLarge, match="memory_limit allows it 2 MB"):
        study = bs.Study(basin(SOLVABLE), rewards={"S*": {"dry": -45, "oil": 60}})
        study.policy(method="exact", run=Run(memory_limit="1 MB"))
