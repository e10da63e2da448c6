"""Memory blocks: the copy of a Letta agent's, and the claude agent's own with their history."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from subcon.store.database import Store

_HISTORY_LENGTH = 20


class Block(NamedTuple):
    """One labelled part of an agent's memory."""

    label: str
    value: str


def read(store: Store, agent: int, project: str) -> list[Block]:
    rows = store.execute(
        "SELECT label, value FROM blocks WHERE agent = ? AND project IN ('', ?) ORDER BY label",
        (agent, project),
    )
    return [Block(*row) for row in rows]


def every(store: Store, agent: int) -> list[tuple[str, Block]]:
    """Each with its project."""
    rows = store.execute("SELECT project, label, value FROM blocks WHERE agent = ?", (agent,))
    return [(project, Block(label, value)) for project, label, value in rows]


def earlier(store: Store, agent: int, project: str, label: str) -> list[str]:
    query = "SELECT value FROM block_history WHERE agent = ? AND project IN ('', ?) AND label = ?"
    return [value for (value,) in store.execute(query, (agent, project, label))]


def replace_copy(store: Store, agent: int, blocks: Iterable[Block]) -> None:
    store.execute("DELETE FROM blocks WHERE agent = ?", (agent,))
    store.executemany("REPLACE INTO blocks VALUES (?, '', ?, ?)", [(agent, *b) for b in blocks])
    store.execute("UPDATE agents SET refreshed = ? WHERE id = ?", (time.time(), agent))


def edit(store: Store, agent: int, project: str, block: Block) -> None:
    """Set a block, keeping what it held for `undo`."""
    key = (agent, project, block.label)
    where = "WHERE agent = ?1 AND project = ?2 AND label = ?3"
    (old,) = store.execute(f"SELECT value FROM blocks {where}", key).fetchone() or ("",)
    if old == block.value:
        return
    store.execute("INSERT INTO block_history VALUES (NULL, ?, ?, ?, ?)", (*key, old))
    store.execute(
        f"DELETE FROM block_history {where} AND id NOT IN"
        f" (SELECT id FROM block_history {where} ORDER BY id DESC LIMIT {_HISTORY_LENGTH})",
        key,
    )
    store.execute("REPLACE INTO blocks VALUES (?, ?, ?, ?)", (*key, block.value))


def undo(store: Store, agent: int, project: str, label: str) -> Block | None:
    """Take back a block's last edit. None if it has had none."""
    key = (agent, project, label)
    last = store.execute(
        "SELECT id, value FROM block_history WHERE agent = ? AND project = ? AND label = ?"
        " ORDER BY id DESC",
        key,
    ).fetchone()
    if not last:
        return None
    store.execute("DELETE FROM block_history WHERE id = ?", last[:1])
    store.execute("REPLACE INTO blocks VALUES (?, ?, ?, ?)", (*key, last[1]))
    return Block(label, last[1])
