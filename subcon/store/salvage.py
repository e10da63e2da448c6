"""Saving every readable row of a damaged store. The journal may be the only copy."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from subcon.files import dated_name, remove, rename, touch, write_atomic
from subcon.store.database import (
    FILE_ENDINGS,
    FORMAT,
    Store,
    connect,
    explained,
    identity_of,
    is_damage,
    migrate,
    transaction,
)
from subcon.store.lost_schema import copy_with_schema, whole_schema
from subcon.store.maintenance import flag

# What cannot be derived, under its name in any format, and what a user would call it.
_TABLES = {
    "projects": "the list of sessions",
    "sessions": "the list of sessions",
    "transcripts": "the list of sessions",
    "messages": "messages",
    "agents": "the list of agents",
    "attachments": "sessions' agents",
    "bindings": "sessions' agents",
    "conversations": "sessions' agents",
    "batches": "pending turns",
    "outbox": "pending turns",
    "usage": "today's usage",
    "blocks": "memory blocks",
    "block_history": "memory blocks",
    "branches": "sessions' branches",
    "pins": "pins",
    "injections": "the record of what was injected",
    "inbox": "waiting whispers",
}
# Other rows hang from these, and their indexes hold enough to stand in for a lost one.
_PARENTS: dict[str, dict[str, str]] = {"projects": {}, "agents": {}, "sessions": {"folder": ""}}
_LONGEST_GAP = 50_000  # rows in a row that cannot be read, before the rest is given up


class Salvaged(NamedTuple):
    set_aside: Path | None  # the damaged file, if it holds anything that could not be saved
    lost: list[str]
    lost_sessions: bool


def set_aside_files(path: Path) -> list[Path]:
    found = path.parent.glob(f"{path.name}.damaged-*")
    return sorted(file for file in found if not file.name.endswith(FILE_ENDINGS[1:]))


def set_aside_if_damaged(path: Path) -> None:
    damage = flag(path, "damaged")
    with suppress(FileNotFoundError):
        # A process that still had a former store open may have raised the flag for that one.
        if damage.read_text() == identity_of(path):
            aside = _damaged_copy(path) or dated_name(path, "damaged")
            write_atomic(flag(path, "refill"), aside.name.encode())
            _rename(path, aside)
    remove(damage)


def salvage_if_set_aside(path: Path) -> Salvaged | None:
    """Make a new store of what can be read. A kill leaves the damaged one for the next try."""
    aside = _damaged_copy(path)
    if path.exists() or not aside or not aside.exists():
        return None
    draft = path.with_suffix(".salvaged")
    _remove(draft)
    touch(draft)
    with (
        explained(draft),
        _readable(aside, path.with_suffix(".mended")) as old,
        closing(connect(draft)) as new,
    ):
        lost = _copy(old, new)
        new.execute("PRAGMA journal_mode = WAL")
    touch(flag(path, "reread"))
    _rename(draft, path)
    if not lost:
        _remove(aside)
    names = list(dict.fromkeys(_TABLES[table] for table in lost))
    return Salvaged(aside if lost else None, names, _TABLES["sessions"] in names)


def _damaged_copy(path: Path) -> Path | None:
    """The name that a repair which is under way has given the damaged store."""
    refill = flag(path, "refill")
    name = refill.read_text() if refill.exists() else ""
    is_taken = name and path.exists() and path.with_name(name).exists()
    return path.with_name(name) if name and not is_taken else None


@contextmanager
def _readable(damaged: Path, scratch: Path) -> Iterator[Store]:
    """The damaged store or, if its list of tables is what is damaged, a copy with a new list."""
    _remove(scratch)
    with closing(_open(damaged)) as old:
        listed = list(_rows(old, "sqlite_master"))
        surviving = [tuple(entry) for entry in listed if entry]
        if None not in listed or not (schema := whole_schema(_format_of(old), surviving)):
            yield old
            return
    try:
        copy_with_schema(damaged, scratch, schema)
        with closing(_open(scratch)) as mended:
            yield mended
    finally:
        _remove(scratch)


def _open(damaged: Path) -> Store:
    old = connect(damaged)
    old.text_factory = lambda data: data.replace(b"\0", b"").decode(errors="replace")
    with suppress(sqlite3.DatabaseError):
        old.execute("PRAGMA writable_schema = ON")  # or one bad entry hides every table
    return old


def _format_of(old: Store) -> int:
    with suppress(sqlite3.DatabaseError):
        return old.execute("PRAGMA user_version").fetchone()[0] or FORMAT
    return FORMAT


def _copy(old: Store, new: Store) -> list[str]:
    """Returns the tables that could not be read whole."""
    migrate(new, _format_of(old))
    new.execute("PRAGMA foreign_keys = OFF")
    present = {name for (name,) in new.execute("SELECT name FROM sqlite_master")}
    with transaction(new):
        lost = [table for table in _TABLES if table in present and not _copy_table(old, new, table)]
        for table in _PARENTS.keys() & lost:
            _restore_from_indexes(old, new, table)
        _drop_orphans(new)
    migrate(new, FORMAT)
    new.execute(
        "UPDATE sessions SET reread = coalesce(reread, 'damaged'),"
        " folder = iif(folder = '', (SELECT root FROM projects WHERE id = project), folder)"
        " WHERE folder = ''"
        " OR messages != (SELECT count(*) FROM messages WHERE session = sessions.id)"
    )
    return lost


def _copy_table(old: Store, new: Store, table: str) -> bool:
    marks = ", ".join("?" for _ in new.execute(f"PRAGMA table_info({table})"))
    is_whole = True
    for row in _rows(old, table):
        is_saved = (
            row and new.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", row).rowcount
        )
        is_whole = is_whole and bool(is_saved)
    return is_whole


def _rows(old: Store, table: str) -> Iterator[list[Any] | None]:
    """A table's rows, and None for each that cannot be read."""
    query = f"SELECT rowid, * FROM {table} NOT INDEXED WHERE rowid >= ? ORDER BY rowid LIMIT ?"
    start, at_once, gap = 0, 1000, 0
    while gap < _LONGEST_GAP:
        try:
            rows = old.execute(query, (start, at_once)).fetchall()
        except sqlite3.DatabaseError as error:
            if (
                "no such table" in str(error)
                or getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB"
            ):
                yield None
                return
            if not is_damage(error):
                raise
            if at_once == 1:
                yield None
                start, gap = start + 1, gap + 1
            at_once = 1
            continue
        if not rows:
            return
        yield from (row for _, *row in rows)
        start, at_once, gap = rows[-1][0] + 1, min(at_once * 2, 1000), 0


def _restore_from_indexes(old: Store, new: Store, table: str) -> None:
    rows: dict[int, dict[str, object]] = {}
    for _, index, _, _, is_partial in new.execute(f"PRAGMA index_list({table})").fetchall():
        columns = [name for _, _, name in new.execute(f"PRAGMA index_info({index})")]
        names = ", ".join(columns)
        with suppress(sqlite3.DatabaseError):
            query = f"SELECT id, {names} FROM {table} INDEXED BY {index} ORDER BY {names}"
            for id, *values in () if is_partial else old.execute(query):
                rows.setdefault(id, {"id": id, **_PARENTS[table]}).update(
                    zip(columns, values, strict=True)
                )
    for row in rows.values():
        marks = ", ".join(f":{name}" for name in row)
        new.execute(f"INSERT OR IGNORE INTO {table} ({', '.join(row)}) VALUES ({marks})", row)


def _drop_orphans(new: Store) -> None:
    new.execute("UPDATE sessions SET parent = NULL WHERE parent NOT IN (SELECT id FROM sessions)")
    new.execute("UPDATE outbox SET batch = NULL WHERE batch NOT IN (SELECT otid FROM batches)")
    while orphans := new.execute("PRAGMA foreign_key_check").fetchall():
        for table, row, *_ in orphans:
            new.execute(f"DELETE FROM {table} WHERE rowid = ?", (row,))


def _rename(old: Path, new: Path) -> None:
    for ending in reversed(FILE_ENDINGS):
        with suppress(FileNotFoundError):
            rename(Path(f"{old}{ending}"), Path(f"{new}{ending}"))


def _remove(path: Path) -> None:
    for ending in (*FILE_ENDINGS, "-journal"):
        remove(Path(f"{path}{ending}"))
