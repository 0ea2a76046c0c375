"""Runs a function over many items in forked workers, which see the parent's data uncopied."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from benchbook.errors import Error

T = TypeVar("T")
R = TypeVar("R")

_MIN_TASKS = 100
"""Fewer small tasks than this finish sooner than workers start."""
_MAX_WORKERS = 4

_worker_task: Callable[[int], Any]


def worker_count(tasks: int) -> int:
    """Return how many processes to use for so many small tasks. 1 means no workers."""
    if tasks < _MIN_TASKS or sys.platform != "linux":
        return 1
    # Forking beside another thread can deadlock. `threading` does not see native ones, as BLAS's.
    has_threads = len(list(Path("/proc/self/task").glob("*"))) != 1
    if has_threads or multiprocessing.current_process().daemon:
        return 1
    return min(len(os.sched_getaffinity(0)), _MAX_WORKERS)


def split_evenly(items: Sequence[T], shares: int) -> list[Sequence[T]]:
    """Split items round-robin into at most `shares` lists."""
    return [items[first::shares] for first in range(min(shares, len(items)))]


@contextmanager
def parallel_map(
    function: Callable[[T], R],
    items: Sequence[T],
    workers: int,
    max_pending: int | None = None,
    joins: bool = False,
) -> Iterator[Iterator[R]]:
    """Like `map`, in `workers` processes that start at once. Only the results are pickled.

    `max_pending` limits how many results are computed before the caller asks for them.
    Instead, with `joins` the caller is one of the workers, and takes the items from the end.
    That saves a copy of every object that they touch.
    """
    pool = None
    if workers > 1 and items:
        # A sandbox such as AWS Lambda has no semaphores.
        with suppress(OSError, NotImplementedError):
            context = multiprocessing.get_context("fork")
            pool = futures.ProcessPoolExecutor(
                workers - joins, context, _start_worker, (function, items)
            )
    if not pool:
        yield map(function, items)
        return
    window = len(items) - 1 if joins else min(max_pending or len(items), len(items))

    def results() -> Iterator[R]:
        own = [function(items[-1])] if joins else []
        while joins and pending and pending[-1].cancel():
            pending.pop()
            own.append(function(items[len(pending)]))
        for index in range(window, len(items) - joins):
            pending.append(pool.submit(_run_task, index))
            yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
        yield from reversed(own)

    try:
        pending = deque(pool.submit(_run_task, index) for index in range(window))
        yield results()
    except futures.BrokenExecutor:
        raise Error(
            "a worker process was killed; check for free memory, and run it again"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(function: Callable[[T], R], items: Sequence[T]) -> None:
    global _worker_task
    _worker_task = lambda index: function(items[index])  # noqa: E731
    # The parent handles Ctrl-C, and stops the pool.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _run_task(index: int) -> Any:
    return _worker_task(index)


def _exit_with_parent() -> None:
    """End this worker when its parent ends, even by SIGKILL."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
