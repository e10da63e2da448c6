"""An index of the file of tombstones, so that capture need not read all of it."""

import json
from collections.abc import Iterable
from typing import Literal

from subcon.store.database import Store

Row = tuple[str, Literal["session", "entry", "strike"], str]  # an id, its kind, and any JSON


def reach(store: Store) -> tuple[int, int]:
    """The offset up to which the file is indexed, and the checksum of what leads up to that."""
    offset, checksum = store.execute("SELECT * FROM tombstones_read").fetchone() or (0, 0)
    return offset, checksum


def add(store: Store, rows: Iterable[Row], reached: tuple[int, int], *, afresh: bool) -> None:
    if afresh:
        store.execute("DELETE FROM tombstones")
    store.executemany("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?)", sorted(rows))
    store.execute("DELETE FROM tombstones_read")
    store.execute("INSERT INTO tombstones_read VALUES (?, ?)", reached)


def among(store: Store, ids: Iterable[str]) -> list[Row]:
    query = "SELECT t.* FROM json_each(?) CROSS JOIN tombstones t ON t.id = value"
    return store.execute(query, (json.dumps(list(ids)),)).fetchall()
