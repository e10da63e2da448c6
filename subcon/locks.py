"""Locks between processes. The system releases them when their holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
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
