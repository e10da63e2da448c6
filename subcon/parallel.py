"""Spreading work over the machine's cores."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from subcon.errors import SubconError

T = TypeVar("T")

_PROCESSES = min(4, os.cpu_count() or 1)  # with more, the one that stores could not keep up


@contextmanager
def process_pool() -> Iterator[Executor]:
    """Its processes end with this one, however that ends."""
    was_set = "PYTHONSAFEPATH" in os.environ
    os.environ["PYTHONSAFEPATH"] = "1"  # or they would import from the user's project
    pool = _new_pool()
    try:
        yield pool
    except BrokenExecutor as error:
        raise SubconError("A helper process was killed. Run the command again to go on.") from error
    finally:
        pool.shutdown(cancel_futures=True)
        if not was_set:
            del os.environ["PYTHONSAFEPATH"]


def ahead(items: Iterable[T]) -> Iterator[T]:
    """The same items, drawn early. If drawing one submits a task, that keeps a pool busy."""
    drawn: deque[T] = deque()
    for item in items:
        drawn.append(item)
        if len(drawn) > 4 * _PROCESSES:
            yield drawn.popleft()
    while drawn:
        yield drawn.popleft()


def _new_pool() -> Executor:
    try:  # a fork would inherit our locks and the open store
        return ProcessPoolExecutor(_PROCESSES, multiprocessing.get_context("spawn"), _prepare)
    except (OSError, NotImplementedError):  # a sandbox may have no semaphores
        return ThreadPoolExecutor(1)


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
