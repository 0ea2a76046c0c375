"""Getting through bulk work. Forked workers see all of their parent's data, with no copy made."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_WORTH_A_WORKER = 100
_MOST_WORKERS = 3


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Records hold no cycles, and Python would search them for some every 700 objects."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], 100_000), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def share_out(run: Callable[[T], None], mine: Sequence[T], anyones: Sequence[T]) -> None:
    """Run everything. What is `mine` needs the database's connection, which cannot be shared."""
    if not (count := _workers(len(anyones))):
        for each in (*mine, *anyones):
            run(each)
        return
    import multiprocessing

    context, parent = multiprocessing.get_context("fork"), os.getpid()
    taken = context.Value("q", 0)

    def take_turns() -> None:
        while parent in (os.getpid(), os.getppid()):
            with taken.get_lock():
                position, taken.value = taken.value, taken.value + 1
            if position >= len(anyones):
                return
            run(anyones[position])

    def quietly() -> None:
        try:
            take_turns()
        except BaseException:
            os._exit(1)

    workers = [context.Process(target=quietly, daemon=True) for _ in range(count)]
    try:
        for worker in workers:
            worker.start()
        for each in mine:
            run(each)
        take_turns()
        for worker in workers:
            worker.join()
    finally:
        for worker in filter(lambda each: each.is_alive(), workers):
            worker.kill()
            worker.join()
    if any(worker.exitcode for worker in workers):
        # Done again here, the job that failed raises its own error.
        for each in anyones:
            run(each)


def _workers(jobs: int) -> int:
    # Forking is not safe on macOS, or beside another thread.
    if sys.platform != "linux" or threading.active_count() > 1:
        return 0
    return min(len(os.sched_getaffinity(0)) - 1, jobs // _WORTH_A_WORKER, _MOST_WORKERS)
