"""Reaching the tables of a store that has lost part of its list of them.

Every store of one format has its tables' first pages in the same places: those that the migrations
gave them, or else those that VACUUM did. So a new store shows where they are.
"""

import shutil
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from subcon.store.database import connect, migrate

SchemaRow = tuple[str, str, str, int, str | None]  # a row of sqlite_master
_HEADER_BYTES = 100
_EMPTY_PAGE = b"\x0d\0\0\0\0\x10\0\0"  # how a table's leaf of 4,096 bytes begins


def whole_schema(version: int, surviving: Collection[SchemaRow]) -> list[SchemaRow] | None:
    """None unless it agrees with the entries that can still be read."""
    pages = {(name, page) for _, name, _, page, _ in surviving if page}
    with closing(connect(":memory:")) as new:
        migrate(new, version)
        for _ in range(2):
            entries = new.execute("SELECT * FROM sqlite_master WHERE rootpage").fetchall()
            if pages and pages <= {(name, page) for _, name, _, page, _ in entries}:
                return entries
            new.execute("VACUUM")
    return None


def copy_with_schema(damaged: Path, copy: Path, entries: list[SchemaRow]) -> None:
    shutil.copy(damaged, copy)
    with copy.open("r+b") as file:
        file.seek(_HEADER_BYTES)
        file.write(_EMPTY_PAGE)
    with closing(connect(copy)) as store:
        store.execute("PRAGMA writable_schema = ON")
        store.executemany("INSERT INTO sqlite_master VALUES (?, ?, ?, ?, ?)", entries)
