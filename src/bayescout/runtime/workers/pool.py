"""Run units of work on every core, or on a cluster."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from itertools import chain, islice
from typing import Any, Self, TypeVar

from bayescout.runtime.errors import whole
from bayescout.runtime.run import stop_if_due
from bayescout.runtime.workers.cluster import Cluster, ClusterLost
from bayescout.runtime.workers.cores import cores

Shared = TypeVar("Shared")
Unit = TypeVar("Unit")
Answer = TypeVar("Answer")


class Workers:
    """`count` threads (by default one a core), or the workers of a Dask `client`. Use it in a `with` block.

    If the cluster is lost, threads take over its unanswered units, with a warning, and `client` becomes None.
    """

    def __init__(self, count: int | None = None, client: Any = None) -> None:
        count = None if count is None else whole(count, "workers", least=1)
        self._threads = _Threads(count or cores())
        self._cluster: Cluster | None = None
        if client is not None:
            try:
                self._cluster = Cluster(client, count)
            except ClusterLost as loss:
                self._leave_cluster(loss)

    @property
    def client(self) -> Any:
        return self._cluster.client if self._cluster else None

    @property
    def count(self) -> int:
        return (self._cluster or self._threads).count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.close()
        self._cluster = None  # Dask frees what was sent once nothing refers to it

    def map(
        self, work: Callable[[Shared, Unit], Answer], shared: Shared, units: Iterable[Unit], in_order: bool = True
    ) -> Iterator[Answer]:
        """`work(shared, unit)` for each unit, in order. A unit should take some tens of milliseconds.

        Units are drawn only a little ahead, so memory is bounded, and a later unit can use what earlier ones found.
        For a cluster, `work` must be importable and the rest must pickle; `shared` is sent once.
        Unless `in_order`, threads give each answer when it is ready, so that a long unit holds up no other.
        """
        units = iter(units)
        first = list(islice(units, 2))
        units = chain(first, units)
        if len(first) < 2 or (self.count == 1 and not self._cluster):
            for unit in units:
                stop_if_due()
                yield work(shared, unit)
            return

        runner = self._cluster or self._threads
        unanswered: deque[Unit] = deque()
        futures: deque[Any] = deque()
        try:
            while True:
                for unit in islice(units, runner.units_ahead - len(futures)):
                    unanswered.append(unit)
                    futures.append(runner.submit(work, shared, unit))
                if not futures:
                    return
                stop_if_due()
                at = 0 if in_order or self._cluster else self._threads.first_done(futures)
                yield runner.result(futures[at])
                del futures[at]
                del unanswered[at]
        except ClusterLost as loss:
            self._leave_cluster(loss)
        finally:
            runner.cancel(futures)
        yield from self.map(work, shared, chain(unanswered, units), in_order)

    def _leave_cluster(self, loss: ClusterLost) -> None:
        self._cluster = None
        warnings.warn(f"{loss} The work goes on here, and nothing found so far is lost.", RuntimeWarning, stacklevel=2)


class _Threads:
    def __init__(self, count: int) -> None:
        self.count = count
        self.units_ahead = 2 * count
        self._executor = ThreadPoolExecutor(count)

    def submit(self, work: Callable[[Shared, Unit], Answer], shared: Shared, unit: Unit) -> Future[Answer]:
        return self._executor.submit(copy_context().run, work, shared, unit)

    def first_done(self, futures: deque[Future[Any]]) -> int:
        while not (done := wait(futures, timeout=0.1, return_when=FIRST_COMPLETED).done):
            stop_if_due()
        return min(map(futures.index, done))

    def result(self, future: Future[Answer]) -> Answer:
        while not wait([future], timeout=0.1).done:
            stop_if_due()
        return future.result()

    def cancel(self, futures: Iterable[Future[Any]]) -> None:
        for future in futures:
            future.cancel()

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
