"""A run: the deadline, cancellation, progress, workers and memory limit that long calls work under.

A public call enters its run with `with run_of(...)`. All that it calls, in its own thread and in its workers' threads,
then finds that run as `current_run()`, and calls `stop_if_due()` between chunks of about 50 ms.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from numbers import Real
from time import monotonic
from typing import Any, Literal, NamedTuple, Self

from bayescout.runtime.clock import Clock
from bayescout.runtime.errors import BayescoutError, Cancelled, OutOfTime, byte_count, whole

REPORT_INTERVAL = 0.2  # seconds

Stop = Literal["time limit", "interrupted"]


class _Usual(float):
    """A time limit that the caller did not choose, and that gives way to a run's own."""


USUAL_TIME_LIMIT = _Usual(60)


class Progress(NamedTuple):
    """What a run reports a few times a second. A figure that the call does not have yet is None."""

    best: float | None
    bound: float | None
    gap: float | None
    scored: int  # sets or, for a policy or a diagram, states of knowledge or steps
    total: int | None


@dataclass
class _Shared:
    """What all the parts of a run have in common."""

    clock: Clock = field(default_factory=Clock)
    cancelled_at: float = math.inf
    reported_at: float = field(default_factory=monotonic)


@dataclass
class Ending:
    """Why a block of `Run.until_stopped` was left early, if it was."""

    stopped: Stop | None = None
    is_abrupt: bool = False  # Ctrl-C can strike in the midst of a change, which other stops cannot


class Run:
    """Give it as `run=` to one long call or to several, which then share its limits. Any thread may `cancel` it.

    Its time counts from the start of the first of those calls.
    """

    def __init__(
        self,
        time_limit: float | None = None,
        *,
        workers: int | None = None,
        client: Any = None,
        memory_limit: float | str | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> None:
        if not (time_limit is None or (isinstance(time_limit, Real) and time_limit >= 0)):
            raise BayescoutError(f"time_limit must be a number of seconds, or None, not {time_limit!r}.")
        if not (progress is None or callable(progress)):
            raise BayescoutError(f"progress must be a function, such as print, not {progress!r}.")
        self.time_limit: float | None = time_limit
        self.workers = None if workers is None else whole(workers, "workers", least=1)
        self.client = client
        self.memory_limit = None if memory_limit is None else byte_count(memory_limit, "memory_limit")
        self.progress = progress
        self._shared = _Shared()
        self._deadline: float | None = None  # on the clock, once the run has begun
        self._grace = 0.0  # seconds for which a cancellation is put off

    def cancel(self) -> None:
        """End the calls of this run, each with what it has so far, as Ctrl-C does."""
        self._shared.cancelled_at = min(self._shared.cancelled_at, monotonic())

    @property
    def cancelled(self) -> bool:
        return self._shared.cancelled_at < math.inf

    @property
    def clock(self) -> Clock:
        return self._shared.clock

    @property
    def seconds_left(self) -> float:
        return self._begin() - self.clock.now()

    def part(self, seconds: float | None = None) -> "Run":
        """The same run for at most so many seconds from now. They become its `time_limit`, unless fewer are left."""
        deadline = self._begin()
        part = Run.__new__(Run)
        vars(part).update(vars(self))
        now = self.clock.now()
        if seconds is not None and now + seconds < deadline:
            part._deadline = now + seconds
            part.time_limit = seconds
        elif deadline < math.inf:
            part.time_limit = deadline - now
        return part

    def overtime(self, seconds: float = math.inf) -> "Run":
        """The same run, but stopping so many seconds late: for the work without which there is no answer at all."""
        part = self.part()
        part._deadline = self._begin() + seconds
        part._grace = seconds
        return part

    def stop_if_due(self) -> None:
        if monotonic() >= self._shared.cancelled_at + self._grace:
            raise Cancelled("The run was cancelled before there was an answer.")
        if self._deadline != math.inf and self.seconds_left <= 0:
            raise OutOfTime("The time limit passed before there was an answer. Allow more time.")

    @contextmanager
    def until_stopped(self) -> Iterator[Ending]:
        """Enter the run, and leave the block quietly when it stops."""
        ending = Ending()
        try:
            with self:
                yield ending
        except OutOfTime:
            ending.stopped = "time limit"
        except Cancelled:
            ending.stopped = "interrupted"
        except (KeyboardInterrupt, SystemError) as error:
            if not _is_from_ctrl_c(error):
                raise
            ending.stopped = "interrupted"
            ending.is_abrupt = True

    def report(self, figures: Callable[[], Progress]) -> None:
        """Pass the figures on, if anyone listens and the last report is not too recent."""
        if self.progress and monotonic() - self._shared.reported_at > REPORT_INTERVAL:
            self._shared.reported_at = monotonic()
            self.progress(figures())

    def _begin(self) -> float:
        """Start the time, unless it has started, and give the deadline."""
        if self._deadline is None:
            self._deadline = math.inf if self.time_limit is None else self.clock.now() + self.time_limit
        return self._deadline

    def __enter__(self) -> Self:
        """Become the current run of this thread. Ctrl-C within the block cancels the whole run."""
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is KeyboardInterrupt:
            self.cancel()
        _entered.set(_entered.get()[:-1])


_entered: ContextVar[tuple[Run, ...]] = ContextVar("runs", default=())  # the innermost last


def run_of(
    run: Run | None,
    time_limit: float | None = None,
    workers: int | None = None,
    client: Any = None,
    progress: Callable[[Progress], None] | None = None,
) -> Run:
    """The run of one public call: a part of the `run` that it was given, with the call's own arguments."""
    if not isinstance(run, Run | None):
        raise BayescoutError(f"run must be a bs.Run, not {run!r}.")
    asked = Run(time_limit, workers=workers, client=client, progress=progress)
    whole_run = run or current_run()
    gives_way = isinstance(time_limit, _Usual) and whole_run.time_limit is not None
    part = whole_run.part(None if gives_way else time_limit)
    part.workers = asked.workers or part.workers
    part.client = part.client if client is None else client
    part.progress = progress or part.progress
    return part


def current_run() -> Run:
    """The run that this thread works for. Outside any, one without limits."""
    entered = _entered.get()
    return entered[-1] if entered else Run()


def stop_if_due() -> None:
    """Raise `OutOfTime` or `Cancelled`, if the current run is over."""
    if entered := _entered.get():
        entered[-1].stop_if_due()


def _is_from_ctrl_c(error: BaseException | None) -> bool:
    """One that comes while a kernel returns an array reaches us as the cause of a `SystemError`."""
    while isinstance(error, SystemError):
        error = error.__cause__
    return isinstance(error, KeyboardInterrupt)
