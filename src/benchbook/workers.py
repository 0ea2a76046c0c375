"""Getting through bulk work. Forked workers see all of their parent's data, with no copy made.

A worker only ever saves time: what it fails at is done again here, where errors are explained.
"""

import gc
import mmap
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from queue import Queue
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
R = TypeVar("R")

_WORTH_A_WORKER = 100
_MOST_WORKERS = 3
_MOST_AHEAD = 8
"""How many results a process holds before their turn."""
_FREE = b"\xff"
_LOCK_SECONDS = 5


def collect_seldom() -> None:
    """Records hold no cycles, and Python would search them for some every 700 objects."""
    youngest, *older = gc.get_threshold()
    gc.set_threshold(youngest and max(youngest, 500_000), *older)


@contextmanager
def collecting_seldom() -> Iterator[None]:
    usual = gc.get_threshold()
    collect_seldom()
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def cores(tasks: int) -> int:
    """How many processes so many small tasks are worth. With one, nothing is forked."""
    return usable_cores() if tasks >= _WORTH_A_WORKER else 1


def usable_cores() -> int:
    # Forking is not safe on macOS or beside another thread, and not allowed in a pool's worker.
    if sys.platform != "linux" or threading.active_count() > 1:
        return 1
    import multiprocessing

    if multiprocessing.current_process().daemon:
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_WORKERS + 1)


def dealt(items: Sequence[T], shares: int) -> list[Sequence[T]]:
    """Like cards, so that each share has some of every kind and all take about as long."""
    return [items[first::shares] for first in range(min(shares, len(items)))]


@contextmanager
def ahead(function: Callable[[T], R], items: Sequence[T], count: int) -> Iterator[Iterator[R]]:
    """`map` on so many cores. Workers start at once, and the caller helps rather than wait."""
    with ExitStack() as stack:
        pipes: dict[int, Connection] = {}
        # A sandbox may allow no locks, or no more processes.
        with suppress(OSError):
            if count > 1 and items:
                claims = _Claims(len(items))
                for worker in range(1, min(count, len(items) + 1)):
                    results = ((n, function(items[n])) for n in claims.taken_by(worker))
                    pipes[worker] = stack.enter_context(_worker(results))
        yield _gathered(function, items, claims, pipes) if pipes else map(function, items)


class _Claims:
    """Who has taken each item. The parent is 0, and workers count from 1."""

    def __init__(self, count: int) -> None:
        from multiprocessing import get_context

        self.owners = mmap.mmap(-1, count)
        self.owners[:] = _FREE * count
        self._lock = get_context("fork").Lock()

    def taken_by(self, owner: int) -> Iterator[int]:
        """Each time, the first item that is free."""
        # A process that was killed may never let go.
        while self._lock.acquire(timeout=_LOCK_SECONDS):
            if (number := self.owners.find(_FREE, 0)) >= 0:
                self.owners[number] = owner
            self._lock.release()
            if number < 0:
                break
            yield number


def _gathered(
    function: Callable[[T], R],
    items: Sequence[T],
    claims: _Claims,
    pipes: Mapping[int, "Connection"],
) -> Iterator[R]:
    early: dict[int, R] = {}
    mine = claims.taken_by(0)

    def is_ready(number: int) -> bool:
        pipe = pipes.get(claims.owners[number])
        return pipe.poll() if pipe else number in early

    for number, item in enumerate(items):
        while len(early) < _MOST_AHEAD and not is_ready(number):
            if (spare := next(mine, None)) is None:
                break
            early[spare] = function(items[spare])
        if pipe := pipes.get(claims.owners[number]):
            # The worker may have ended, or sent what cannot be read back.
            with suppress(Exception):
                sent, result = pipe.recv()
                early[sent] = result
        else:
            claims.owners[number] = 0  # Even if the lock was never had.
        yield early.pop(number) if number in early else function(item)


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
                    collect_seldom()
                    _send_all(results, sending)
                finally:
                    # Tidying up would close the parent's database under it.
                    os._exit(0)
        try:
            yield receiving
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _send_all(results: Iterator[object], pipe: "Connection") -> None:
    """From a thread, since a pipe holds too little to keep working while the parent is busy."""
    waiting: Queue[bytes] = Queue(_MOST_AHEAD)

    def send() -> None:
        try:
            for data in iter(waiting.get, b""):
                pipe.send_bytes(data)
        finally:
            os._exit(0)

    (sender := threading.Thread(target=send)).start()
    for each in results:
        waiting.put(pickle.dumps(each, pickle.HIGHEST_PROTOCOL))
    waiting.put(b"")
    sender.join()
