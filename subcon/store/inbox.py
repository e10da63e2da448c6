"""What waits to be whispered, and what each session has been shown already."""

import time
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from subcon.store.database import Store
from subcon.store.passages import Address

ItemKind = Literal["reply", "memory"]


class Item(NamedTuple):
    id: int | None  # None until it is posted
    session: str
    kind: ItemKind
    text: str
    origin: str | None = None  # whose turn prompted it


def post(
    store: Store,
    kind: ItemKind,
    texts: Iterable[str],
    session: str,
    project: str,
) -> None:
    store.executemany(
        "INSERT INTO inbox (session, origin, project, kind, text, created)"
        " VALUES (?1, ?1, ?2, ?3, ?4, ?5)",
        [(session, project, kind, text, time.time()) for text in texts],
    )


def items(store: Store, session: str, project: str, newer_than: float) -> list[Item]:
    """A session's own items and the replies of its project, oldest first."""
    rows = store.execute(
        "SELECT id, session, kind, text, origin FROM inbox WHERE created > ?"
        " AND (session = ? OR kind = 'reply' AND project = ?) ORDER BY id",
        (newer_than, session, project),
    )
    return [Item(*row) for row in rows]


def readdress(store: Store, ids: Iterable[int | None], session: str) -> None:
    store.executemany("UPDATE inbox SET session = ? WHERE id = ?", [(session, id) for id in ids])


def remove(store: Store, ids: Iterable[int | None]) -> None:
    store.executemany("DELETE FROM inbox WHERE id = ?", [(id,) for id in ids])


def expire(store: Store, older_than: float) -> None:
    store.execute("DELETE FROM inbox WHERE created <= ?", (older_than,))


def shown_blocks(store: Store, session: str) -> dict[str, str]:
    return dict(
        store.execute("SELECT label, value FROM shown_blocks WHERE session = ?", (session,))
    )


def set_shown_blocks(store: Store, session: str, blocks: Mapping[str, str]) -> None:
    store.execute("DELETE FROM shown_blocks WHERE session = ?", (session,))
    store.executemany(
        "INSERT INTO shown_blocks VALUES (?, ?, ?)", [(session, *block) for block in blocks.items()]
    )


def drop_memory(store: Store, session: str) -> None:
    """Start a session's view of the blocks afresh."""
    set_shown_blocks(store, session, {})
    store.execute("DELETE FROM inbox WHERE session = ? AND kind = 'memory'", (session,))


def shown_passages(store: Store, session: str) -> set[Address]:
    query = "SELECT origin, message, start FROM shown_passages WHERE session = ?"
    return {Address(*row) for row in store.execute(query, (session,))}


def add_shown_passages(store: Store, session: str, addresses: Iterable[Address]) -> None:
    rows = [(session, *address) for address in addresses]
    store.executemany("INSERT OR IGNORE INTO shown_passages VALUES (?, ?, ?, ?)", rows)


def drop_shown_passages(store: Store, session: str) -> None:
    store.execute("DELETE FROM shown_passages WHERE session = ?", (session,))


def drop_shown(store: Store, session: str) -> None:
    drop_memory(store, session)
    drop_shown_passages(store, session)
