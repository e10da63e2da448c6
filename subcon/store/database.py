"""Opening the store, transactions, and what SQLite's errors mean to a user."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from subcon.errors import StoreBusyError, StoreDamagedError, SubconError
from subcon.files import dated_name, touch, write_atomic
from subcon.locks import locked
from subcon.store.schema import MIGRATIONS

Store = sqlite3.Connection

PATIENT = 60.0  # seconds to wait for another writer
_FILES = ("", "-wal", "-shm")


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    """The store, created or migrated if need be."""
    if not path.exists():
        touch(path)  # SQLite gives its other files this one's permissions
    with _explained(path), closing(_connect(path, PATIENT)) as store:
        if _version(store, path) < len(MIGRATIONS):
            with locked(path.with_suffix(".lock")):
                _migrate(store, path)
        yield store


@contextmanager
def existing_store(path: Path, *, patience: float = PATIENT) -> Iterator[Store | None]:
    """The store if it is there and up to date, for callers that must not create or migrate it."""
    if not path.exists():
        yield None
        return
    with _explained(path), closing(_connect(path, patience)) as store:
        yield store if _version(store, path) == len(MIGRATIONS) else None


@contextmanager
def scratch_store(path: Path) -> Iterator[Store]:
    """A throwaway copy of the store, on which a command can be rehearsed."""
    with existing_store(path) as real, closing(sqlite3.connect("", isolation_level=None)) as copy:
        if real:
            real.backup(copy)
        for script in MIGRATIONS[_version(copy, path) :]:
            copy.executescript(script)
        yield copy


@contextmanager
def transaction(store: Store) -> Iterator[None]:
    # Taking the write lock first means that SQLite waits for it, and never fails halfway.
    store.execute("BEGIN IMMEDIATE")
    with store:
        yield


def refill_flag(path: Path) -> Path:
    """Exists while the store is a replacement that has not been filled from the transcripts."""
    return path.with_suffix(".refill")


def set_aside_if_damaged(path: Path) -> None:
    if not _damage_flag(path).exists():
        return
    with locked(path.with_suffix(".lock")):
        with suppress(FileNotFoundError):
            # A process that still had a former store open may have raised the flag for that one.
            if _damage_flag(path).read_text() == _identity(path):
                touch(refill_flag(path))
                aside = dated_name(path, "damaged")
                for ending in reversed(_FILES):
                    with suppress(FileNotFoundError):
                        Path(f"{path}{ending}").rename(f"{aside}{ending}")
        _damage_flag(path).unlink(missing_ok=True)


def set_aside_files(path: Path) -> list[Path]:
    return sorted(path.parent.glob(f"{path.name}.damaged-*"))


def size_on_disk(path: Path) -> int:
    size = 0
    for ending in _FILES:
        with suppress(FileNotFoundError):
            size += Path(f"{path}{ending}").stat().st_size
    return size


def _damage_flag(path: Path) -> Path:
    return path.with_suffix(".damaged")


def _identity(path: Path) -> str:
    return str(path.stat().st_ino)


def _connect(path: Path, patience: float) -> Store:
    return sqlite3.connect(path, timeout=patience, isolation_level=None)


def _version(store: Store, path: Path) -> int:
    store.executescript(
        "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY;"
    )
    version: int = store.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise SubconError(f"{path} was written by a newer subcon. Upgrade subcon to use it.")
    return version


def _migrate(store: Store, path: Path) -> None:
    version = _version(store, path)
    existed_before = path.with_suffix(".created")
    if version == 0:
        if existed_before.exists():
            touch(refill_flag(path))  # or all that hooks have seen would be sent a second time
        store.execute("PRAGMA journal_mode = WAL")
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        store.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT;")
    touch(existed_before)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    identity = _identity(path)
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            write_atomic(_damage_flag(path), identity.encode(), durable=False)
            raise StoreDamagedError(
                f"{path} is damaged. `subcon sync` sets it aside and rebuilds it."
            ) from error
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise StoreBusyError(f"Another process has locked {path}. Try again.") from error
        if code in (
            sqlite3.SQLITE_FULL,
            sqlite3.SQLITE_IOERR,
            sqlite3.SQLITE_READONLY,
            sqlite3.SQLITE_CANTOPEN,
        ):
            raise SubconError(
                f"Cannot use {path}: {error}. Check the free space and the permissions."
            ) from error
        raise
