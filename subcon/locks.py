"""Locks between processes. The system releases them when their holder dies."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from subcon.files import make_private_folder


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[bool]:
    """Hold the lock for the block. Without `wait`, yields False if someone else has it."""
    import filelock  # slow to import, and most commands take no lock

    make_private_folder(path.parent)
    lock = filelock.FileLock(path, mode=0o600)
    try:
        lock.acquire(blocking=wait, poll_interval=0.02)
    except filelock.Timeout:
        acquired = False
    else:
        acquired = True
    try:
        yield acquired
    finally:
        lock.release()


@contextmanager
def sole_waiter(path: Path) -> Iterator[Callable[[], None] | None]:
    """Be the one process that waits for something, on behalf of all that come later.

    Yields None if there is one already. Otherwise it yields a function to call once the wait is
    over, and before looking for the work, so that nothing that the others left can be missed.
    """
    with ExitStack() as place:
        yield place.close if place.enter_context(locked(path, wait=False)) else None


def queue_name(*traits: object) -> str:
    """The same for processes that can do each other's work."""
    return f"queue-{zlib.crc32(ascii(traits).encode()):x}"
