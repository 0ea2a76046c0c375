"""Getting through bulk work. Forked workers see all of their parent's data, with no copy made.

A worker only ever saves time: what it fails at is done again here, where errors are explained.
"""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
R = TypeVar("R")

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


def cores(tasks: int) -> int:
    """How many processes so many small tasks are worth. With one, nothing is forked."""
    # Forking is not safe on macOS or beside another thread, and not allowed in a pool's worker.
    if tasks < _WORTH_A_WORKER or sys.platform != "linux" or threading.active_count() > 1:
        return 1
    import multiprocessing

    if multiprocessing.current_process().daemon:
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_WORKERS + 1)


@contextmanager
def ahead(function: Callable[[T], R], items: Sequence[T], workers: int) -> Iterator[Iterator[R]]:
    """`map`, with workers that start at once and keep a result or so ahead of the caller."""
    with ExitStack() as stack:
        shares = (items[first::workers] for first in range(workers))
        pipes = [stack.enter_context(_worker(map(function, share))) for share in shares]
        yield (
            _received(pipes[number % workers], function, item) if pipes else function(item)
            for number, item in enumerate(items)
        )


def _received(pipe: "Connection", function: Callable[[T], R], item: T) -> R:
    try:
        result: R = pipe.recv()
    except (EOFError, OSError):
        return function(item)
    return result


def share_out(run: Callable[[T], None], mine: Sequence[T], anyones: Sequence[T]) -> None:
    """Run everything. What is `mine` needs the database's connection, which cannot be shared."""
    if not (workers := cores(len(anyones)) - 1):
        for each in (*mine, *anyones):
            run(each)
        return
    import multiprocessing

    taken, parent = multiprocessing.get_context("fork").Value("q", 0), os.getpid()

    def take_turns() -> Iterator[bool]:
        while parent in (os.getpid(), os.getppid()):
            with taken.get_lock():
                position, taken.value = taken.value, taken.value + 1
            if position >= len(anyones):
                break
            run(anyones[position])
        yield True

    with ExitStack() as stack:
        pipes = [stack.enter_context(_worker(take_turns())) for _ in range(workers)]
        for each in mine:
            run(each)
        next(take_turns())
        finished = [_received(pipe, bool, False) for pipe in pipes]
    for each in () if all(finished) else anyones:
        run(each)


@contextmanager
def _worker(results: Iterator[object]) -> Iterator["Connection"]:
    """A child that sends each result. It ends at its first fault, or when nobody listens."""
    from multiprocessing import Pipe

    receiving, sending = Pipe(duplex=False)
    with receiving:
        with sending:
            if not (child := os.fork()):
                try:
                    receiving.close()
                    # A search of the parent's objects would copy every page that holds one.
                    gc.freeze()
                    with collecting_seldom():
                        for each in results:
                            sending.send(each)
                finally:
                    # Tidying up would close the parent's database under it.
                    os._exit(0)
        try:
            yield receiving
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
