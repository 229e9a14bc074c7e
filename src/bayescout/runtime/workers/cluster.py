"""Units of work on a Dask cluster, which may fail at any moment.

A call to a scheduler that has died or frozen blocks for long, or for ever. So each is made on a thread of its own,
while the caller watches the connection, the time limit and Ctrl-C.
"""

import logging
import math
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle
from operator import itemgetter
from threading import Thread
from time import monotonic, sleep
from typing import Any, TypeVar
from weakref import WeakSet

from bayescout.runtime.errors import BayescoutError, optional
from bayescout.runtime.run import current_run, stop_if_due
from bayescout.runtime.workers.releases import check_releases, release, release_finder

# All in seconds.
STARTING = 5.0  # for the first worker to join
SILENCE = 20.0  # after which a scheduler counts as lost
LATE = 0.8  # after which a unit's delay is looked into
BRIEF = 1.0  # for a reply, when the time limit allows no more
TICK = 0.1

Answer = TypeVar("Answer")

_accepted: WeakSet[Any] = WeakSet()  # the clients whose clusters have been fit for work


class ClusterLost(Exception):
    """The cluster can do no more. The message says why."""


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the scheduler at this address, for a command: it logs nothing, and closing it cannot fail or hang."""
    distributed = optional("distributed", "bayescout[cluster]")
    logging.disable()  # on losing its scheduler, Dask logs tracebacks
    try:
        # Dask's own timeout does not cover a scheduler that accepts the connection and then says nothing.
        connection = _in_background(partial(distributed.Client, address, timeout=SILENCE / 2, set_as_default=False))
        if not wait([connection], timeout=SILENCE).done:
            raise BayescoutError(f"Cannot reach a Dask scheduler at {address}: it does not answer.")
        try:
            client = connection.result()
        except (OSError, ValueError) as error:
            raise BayescoutError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            yield client
        finally:
            wait([_in_background(client.close)], timeout=3 * BRIEF)
    finally:
        logging.disable(logging.NOTSET)


class Cluster:
    """The workers of `client`, as if they had `count` threads; by default, those that they have.

    A cluster that is unfit from the start is refused. One that was fit before is only lost, since this call may be one
    of many that make up an answer, as in a sensitivity analysis.
    """

    def __init__(self, client: Any, count: int | None) -> None:
        if not hasattr(client, "run_on_scheduler"):
            raise BayescoutError(f"client must be a distributed.Client, not {client!r}.")
        self.client = client
        self._address = getattr(client.scheduler, "address", None)
        self._sent: dict[int, tuple[object, Iterator[Any]]] = {}
        self._threads: dict[str, int] = {}  # by worker, as last reported
        self._seconds_compiling: dict[str, float] = {}  # by worker, as last reported
        self._compiling_report: Future[dict[str, float]] | None = None
        try:
            with current_run().clock.paused(), self._guarded():
                threads = self._inspect()
        except ClusterLost as loss:
            if client in _accepted:
                raise
            raise BayescoutError(f"{loss} Start a scheduler and its workers first, or do without them.") from None
        _accepted.add(client)
        self.count = count or threads
        self.units_ahead = 6 * self.count

    def submit(self, work: Callable[..., object], shared: object, unit: object) -> Any:
        with self._guarded():
            if id(shared) not in self._sent:
                self._sent[id(shared)] = shared, self._send(shared)
            _, copies = self._sent[id(shared)]
            return self.client.submit(_run_unit, release(), work, next(copies), unit, pure=False)

    def _send(self, shared: object) -> Iterator[Any]:
        """A copy on each worker, in turn for each of its threads. Dask runs a unit where its copy is.

        Unlike scattered data, a task's result outlives the workers that hold it: it is computed again.
        """
        parcel = self.client.submit(_Parcel(shared), pure=False)
        turns = []
        for worker, threads in self._threads.items():
            copy = self.client.submit(_same, parcel, workers=[worker], allow_other_workers=True, pure=False)
            turns += [(thread, copy) for thread in range(threads)]
        return cycle([copy for _, copy in sorted(turns, key=itemgetter(0))])

    def result(self, future: Any) -> Any:
        """The time spent waiting while a worker compiles does not count against the limit."""
        clock = current_run().clock
        began = clock.now()
        with self._guarded():
            answer = _in_background(future.result)
            self._arrives(answer, min(LATE, current_run().seconds_left))
            while not answer.done():
                if not self._arrives(answer, min(LATE, current_run().seconds_left)):
                    self._check_for_workers()
                if current_run().seconds_left < math.inf:
                    compiling = self._newly_spent_compiling()
                    clock.refund(min(compiling, clock.now() - began))
                stop_if_due()
            return answer.result()

    def cancel(self, futures: Collection[Any]) -> None:
        if futures and self.client.status == "running":
            with suppress(Exception):  # the connection may break just now
                self.client.cancel(list(futures))

    def _inspect(self) -> int:
        """Check that there are workers, and that all run our release. Returns the number of their threads."""
        patience = monotonic() + (0 if self.client in _accepted else STARTING)
        while not self._ask(self.client.nthreads) and monotonic() < patience:
            sleep(TICK)
        threads = self._check_for_workers()
        on_workers = _in_background(partial(self.client.run, release_finder(), on_error="ignore"))
        on_scheduler = self._ask(partial(self.client.run_on_scheduler, release_finder()))
        releases = {f"{self._address} (the scheduler)": on_scheduler}
        if self._arrives(on_workers, SILENCE):  # a worker that is too slow for this is checked with each unit
            releases |= on_workers.result()
        check_releases(releases)
        return threads

    def _check_for_workers(self) -> int:
        self._threads = self._ask(self.client.nthreads)
        threads: int = sum(self._threads.values())
        if not threads:
            raise self._lost("has no workers")
        return threads

    def _newly_spent_compiling(self) -> float:
        """The most seconds that any worker has spent compiling since it last told us."""
        if self._compiling_report is None:
            self._compiling_report = _in_background(partial(self.client.run, _seconds_compiling, on_error="ignore"))
        if not self._arrives(self._compiling_report, BRIEF):
            return 0.0
        earlier = self._seconds_compiling
        self._seconds_compiling = self._compiling_report.result()
        self._compiling_report = None
        return max([0.0, *(total - earlier.get(worker, 0.0) for worker, total in self._seconds_compiling.items())])

    def _ask(self, question: Callable[[], Answer]) -> Answer:
        """Of the scheduler."""
        self._check_connection()
        reply = _in_background(question)
        if not self._arrives(reply, min(SILENCE, max(current_run().seconds_left, BRIEF))):
            raise self._lost("has a scheduler that does not answer")
        return reply.result()

    def _arrives(self, reply: Future[Any], seconds: float) -> bool:
        end = monotonic() + seconds
        while not wait([reply], timeout=TICK).done:
            self._check_connection()
            if monotonic() >= end:
                return False
        return True

    def _check_connection(self) -> None:
        if self.client.status != "running":
            raise self._lost("has lost its scheduler")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Whatever Dask raises loses the cluster. If the work itself is at fault, it will raise here too."""
        try:
            yield
        except (BayescoutError, ClusterLost):
            raise
        except Exception as error:
            self._check_connection()
            raise self._lost(f"failed ({type(error).__name__}: {error})") from error

    def _lost(self, reason: str) -> ClusterLost:
        place = f" at {self._address}" if self._address else ""
        return ClusterLost(f"The Dask cluster{place} {reason}.")


class _Parcel:
    """Carries a value to a worker without Dask looking inside it."""

    def __init__(self, content: object) -> None:
        self.content = content

    def __call__(self) -> object:
        return self.content


def _same(shared: object) -> object:
    return shared


def _run_unit(wanted: str, work: Callable[..., Answer], shared: object, unit: object) -> Answer:
    """On a worker, which may have joined after the cluster was inspected."""
    if release() != wanted:
        raise RuntimeError(f"a worker has {release()}, not {wanted}")
    return work(shared, unit)


def _seconds_compiling() -> float:
    """On a worker. The client of a cluster need not import Numba to ask."""
    from bayescout.runtime.jit import seconds_compiling

    return seconds_compiling()


def _in_background(call: Callable[[], Answer]) -> Future[Answer]:
    """Not in an executor, whose threads Python waits for at exit."""
    future: Future[Answer] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)
        except BaseException as error:  # such as asyncio's CancelledError, when the client closes
            future.set_exception(RuntimeError(repr(error)))

    Thread(target=run, daemon=True).start()
    return future
