import math
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from numba.core.compiler_lock import global_compiler_lock

import bayescout as bs
import bayescout.runtime.jit  # which pauses a run while it compiles
from bayescout.runtime.errors import Cancelled, OutOfTime
from bayescout.runtime.run import USUAL_TIME_LIMIT, current_run, run_of, stop_if_due
from bayescout.runtime.workers import Workers


def test_compiling_stops_the_clock_of_its_own_run_only():
    compiling, other = bs.Run(0.05).part(), bs.Run(0.05).part()
    with compiling, global_compiler_lock:
        time.sleep(0.1)
        stop_if_due()
        with pytest.raises(OutOfTime):
            other.stop_if_due()
    assert bayescout.runtime.jit.seconds_compiling() >= 0.1


def test_time_counts_from_the_first_call_and_is_shared_by_later_ones():
    run = bs.Run(0.2)
    time.sleep(0.25)
    assert run_of(run).seconds_left > 0
    time.sleep(0.25)
    with pytest.raises(OutOfTime):
        run_of(run, 100).stop_if_due()


@pytest.mark.parametrize(
    ("of_run", "of_call", "expected"),
    [
        (None, USUAL_TIME_LIMIT, 60),
        (600, USUAL_TIME_LIMIT, 600),
        (math.inf, USUAL_TIME_LIMIT, math.inf),
        (600, 60, 60),
        (10, 60, 10),
        (None, None, math.inf),
    ],
)
def test_the_earlier_limit_holds_but_the_usual_one_gives_way(of_run, of_call, expected):
    assert run_of(bs.Run(of_run), of_call).seconds_left == pytest.approx(expected, abs=2)


def test_a_call_takes_what_it_is_not_given_from_its_run():
    run = bs.Run(workers=3, memory_limit="1 MB", progress=print)
    part = run_of(run, workers=1)
    assert (part.workers, part.memory_limit, part.progress, run.workers) == (1, 1e6, print, 3)


def test_ctrl_c_in_a_part_cancels_the_whole_but_overtime_outlasts_it():
    run = bs.Run()
    with run.part(100).until_stopped() as ending:
        raise KeyboardInterrupt
    assert ending.stopped == "interrupted" and run.cancelled
    run.overtime(100).stop_if_due()
    with pytest.raises(Cancelled):
        run.stop_if_due()
    assert not current_run().cancelled


def test_cancelling_reaches_worker_threads_and_no_other_run():
    run, started, ended = bs.Run(), Event(), Event()

    def spin(*_):
        started.set()
        try:
            for _ in range(3000):
                stop_if_due()
                time.sleep(0.01)
        finally:
            ended.set()

    def call():
        with run, Workers(2) as workers:
            return list(workers.map(spin, None, range(2)))

    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(call)
        started.wait(30)
        run.cancel()
        stop_if_due()
        assert isinstance(answer.exception(10), Cancelled) and ended.wait(10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"time_limit": -1}, "time_limit must be a number of seconds"),
        ({"time_limit": math.nan}, "time_limit must be a number of seconds"),
        ({"workers": 0}, "workers must be a whole number"),
        ({"memory_limit": "plenty"}, "a size such as '8 GB'"),
        ({"progress": True}, "progress must be a function"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(bs.BayescoutError, match=message):
        bs.Run(**arguments)


def test_out_of_order_a_long_unit_holds_up_no_other():
    is_released = Event()

    def work(_, unit):
        assert unit or is_released.wait(10)
        return unit

    with Workers(2) as workers:
        answers = workers.map(work, None, range(20), in_order=False)
        assert [next(answers) for _ in range(19)] == list(range(1, 20))
        is_released.set()
        assert list(answers) == [0]
