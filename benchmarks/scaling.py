"""More cores, larger inputs, and how soon work stops."""

import _thread
import signal
import tempfile
import threading
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster

import bayescout as bs
from bayescout.examples import basin
from benchmarks.batches import records
from benchmarks.cases import chain, drilling, path_of, proved_best, question, read, unused
from benchmarks.timing import duration, heading, row, seconds, timed


def cluster(count):
    return LocalCluster(
        n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    )


def long_search(title, time_with):
    """`time_with(count, search)` runs the search on so many workers."""
    heading(f"A long search of 72 sites, on {title}", "method, size", "one worker", "two", "ratio")
    network = basin(72, 105)
    for method, size, warm_up in (("exhaustive", 5, 4), ("bounds", 12, 9)):

        def search(**options):
            study = bs.Study(network, **question(network, "basin"))
            proved_best(study, warm_up, method=method, **options)  # so that every worker has its kernels
            study = bs.Study(network, **question(network, "basin"))
            return timed(lambda: proved_best(study, size, method=method, **options))

        (one, first), (two, second) = (time_with(count, search) for count in (1, 2))
        assert np.isclose(first, second)
        row(f"{method}, {size}", duration(one), duration(two), one / two)


def threads(_):
    long_search("threads", on_threads)


def dask(_):
    long_search("Dask", on_dask)


def on_threads(count, search):
    return search(workers=count)


def on_dask(count, search):
    with cluster(count) as started, Client(started) as client:
        return search(client=client)


def overhead(models):
    """One process hands out all the units, so its share of the work limits the number of workers."""
    columns = "units", "work a unit", "the work of handing it out", "workers kept busy (an estimate)"
    heading("An exhaustive search of size 5 on basin72, on Dask", *columns)
    network = bs.load(path_of(models, "basin72"))
    study = bs.Study(network, **question(network, "basin"))
    with cluster(2) as own, Client(own) as client:
        study.select(4, method="exhaustive", client=client)

        def clocks():
            workers = sum(client.run(time.process_time).values())
            return np.array([own.scheduler.n_tasks, workers, time.process_time()])

        before = clocks()
        proved_best(study, 5, method="exhaustive", client=client)
        units, work, handing_out = clocks() - before
    row(int(units), duration(work / units), duration(handing_out / units), work / handing_out)


def growth(_):
    heading("Ten times the input", "work", "time at 1,000", "at 10,000", "ratio", "ratio of memory")
    with tempfile.TemporaryDirectory() as folder:
        for shape, branches in (("chain", 1), ("tree", 3)):
            small, large = (tasks(chain(count, 3, branches), Path(folder) / f"{count}.bif") for count in (1000, 10_000))
            for name in small:
                compare(f"{name}, {shape} of so many variables", small[name], large[name])
    engine = bs.Engine(basin(25))
    compare(
        "predict, a hundred times so many rows",
        *(partial(engine.predict, records(engine.network, count)) for count in (100_000, 1_000_000)),
    )


def tasks(network, path):
    bs.save(network, path)
    last, frame = network.variables[-1], records(network, 100).iloc[:, -50:]
    return {
        "load": lambda: bs.load(path),
        "plan": lambda: bs.Engine(unused(network)).plan.total_states,
        "infer": lambda: read(bs.infer(unused(network), {last: "s0"})),
        "rank": lambda: [entry.gain for entry in bs.Study(unused(network), targets=[last]).rank()],
        "predict": lambda: bs.Engine(unused(network)).predict(frame),
    }


def compare(name, small, large):
    times, peaks = [seconds(work, 0.5) for work in (small, large)], []
    for work in (small, large):
        tracemalloc.start()
        work()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    row(name, *map(duration, times), times[1] / times[0], peaks[1] / peaks[0])


def stopping(models):
    heading("The longest delay in stopping, over several moments", "work", "after the time limit", "after Ctrl-C")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts by ignoring it
    wide, link, munin = basin(300), *(bs.load(path_of(models, name)) for name in ("link", "munin1"))
    pathfinder, small = bs.load(path_of(models, "pathfinder")), basin(25)
    limited = {
        "select, 300 sites": lambda limit: bs.Study(wide, **question(wide, "basin")).select(30, time_limit=limit),
        "select, pathfinder": lambda limit: bs.Study(pathfinder, **question(pathfinder, "pathfinder")).select(
            8, time_limit=limit
        ),
        "select, link": lambda limit: bs.Study(link, targets=link.variables[1:2], candidates=link.leaves).select(
            4, time_limit=limit
        ),
        "policy, 25 sites": lambda limit: bs.Study(small, rewards=drilling(small)).policy(time_limit=limit),
        "policy, 17 sites": lambda limit: bs.Study(small, rewards=dict([*drilling(small).items()][:17])).policy(
            time_limit=limit
        ),
    }
    unlimited = {"infer, munin1": lambda _: bs.infer(munin), "Engine, link": lambda _: bs.Engine(link).infer()}
    for name, work in (limited | unlimited).items():
        delay(lambda: work(3), 3)  # compiles
        moments = (0.1, 0.4, 1, 2.5, 5)
        late = max(delay(lambda: work(moment), moment) for moment in moments) if name in limited else None
        row(name, duration(late), duration(max(delay(lambda: work(60), moment, True) for moment in moments)))


def delay(work, moment, interrupts=False):
    timer, start = threading.Timer(moment, _thread.interrupt_main if interrupts else int), time.perf_counter()
    try:
        timer.start()
        try:
            work()
        finally:
            timer.cancel()
    except KeyboardInterrupt:
        pass
    except bs.BayescoutError as refusal:
        if "time limit" not in str(refusal):  # any other refusal would pass for a prompt stop
            raise
    return max(time.perf_counter() - start - moment, 0)


TABLES = threads, dask, overhead, growth, stopping
