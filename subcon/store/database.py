"""Opening the store, transactions, and what SQLite's errors mean to a user."""

import _sqlite3 as sqlite3  # the module itself, without the 1 ms that it takes to load datetime
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from subcon.errors import StoreBusyError, StoreNotReadyError, SubconError
from subcon.files import touch, write_atomic
from subcon.locks import locked
from subcon.store.maintenance import flag, not_ready, require_ready
from subcon.store.sqlite_check import require_capable_sqlite

Store = sqlite3.Connection

FORMAT = 2  # the number of steps in `migrations`, which a hook has no need to load
_PATIENT = 60.0  # seconds to wait for another writer
ALL_PROJECTS = ""  # in the place of a root, for a pin or a block that holds everywhere
FILE_ENDINGS = ("", "-wal", "-shm")


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    """The store, created if there has never been one."""
    if not flag(path, "created").exists():
        with upgraded_store(path):
            pass
    with existing_store(path) as store:
        if store is None:
            raise not_ready(path)
        yield store


@contextmanager
def existing_store(path: Path, *, patience: float = _PATIENT) -> Iterator[Store | None]:
    """The store, or None if there has never been one. Raises if it needs maintenance first."""
    require_ready(path)
    if not path.exists():
        if flag(path, "created").exists():
            raise not_ready(path)
        yield None
        return
    with _watched(path), closing(connect(path, patience)) as store:
        version = _version(store, path)
        if version < FORMAT and (version or flag(path, "created").exists()):
            raise not_ready(path)
        yield store if version else None


@contextmanager
def upgraded_store(path: Path) -> Iterator[Store]:
    """The store in the present format, whatever chores it has left. For maintenance."""
    require_capable_sqlite()
    if not path.exists():
        touch(path)  # SQLite gives its other files this one's permissions
    with _watched(path), closing(connect(path)) as store:
        with locked(path.with_suffix(".lock")):
            if version := _version(store, path):
                if version < FORMAT:
                    touch(flag(path, "reread"))
            else:
                if flag(path, "created").exists():
                    touch(flag(path, "refill"))  # or all that hooks have seen would be sent again
                store.execute("PRAGMA journal_mode = WAL")
            migrate(store, FORMAT)
            touch(flag(path, "created"))
        yield store


@contextmanager
def scratch_store(path: Path) -> Iterator[Store]:
    """A throwaway copy of the store, for a dry run."""
    with existing_store(path) as real, closing(connect("")) as copy:
        if real:
            real.backup(copy)
        migrate(copy, FORMAT)
        yield copy


def connect(path: Path | str, patience: float = _PATIENT) -> Store:
    return sqlite3.connect(path, timeout=patience, isolation_level=None)


def migrate(store: Store, target: int) -> None:
    from subcon.store.migrations.steps import STEPS

    (version,) = store.execute("PRAGMA user_version").fetchone()
    store.execute("PRAGMA foreign_keys = OFF")  # a step may replace a table that others refer to
    for number, step in enumerate(STEPS[version:target], version + 1):
        with transaction(store):
            step(store)
            store.execute(f"PRAGMA user_version = {number}")
    store.execute("PRAGMA foreign_keys = ON")


@contextmanager
def transaction(store: Store) -> Iterator[None]:
    # Taking the write lock first means that SQLite waits for it, and never fails halfway.
    store.execute("BEGIN IMMEDIATE")
    with store:
        yield


@contextmanager
def snapshot(store: Store) -> Iterator[None]:
    """Reads that all see the store as it was at the first, and hold up no writer."""
    store.execute("BEGIN")
    with store:
        yield


def size_on_disk(path: Path) -> int:
    size = 0
    for ending in FILE_ENDINGS:
        with suppress(FileNotFoundError):
            size += Path(f"{path}{ending}").stat().st_size
    return size


def identity_of(path: Path) -> str:
    return str(path.stat().st_ino)


def is_damage(error: sqlite3.DatabaseError) -> bool:
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _code(error: sqlite3.DatabaseError) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _version(store: Store, path: Path) -> int:
    store.executescript(
        "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY;"
        " PRAGMA cache_size = -32000;"
    )
    version: int = store.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise SubconError(f"{path} was written by a newer subcon. Upgrade subcon to use it.")
    return version


@contextmanager
def _watched(path: Path) -> Iterator[None]:
    identity = identity_of(path)
    with explained(path):
        try:
            yield
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            write_atomic(flag(path, "damaged"), identity.encode(), durable=False)
            raise StoreNotReadyError(f"{path} is damaged. `subcon sync` repairs it.") from error


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = _code(error)
        if code == sqlite3.SQLITE_ERROR:
            require_capable_sqlite()  # the store may have been made with another Python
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
