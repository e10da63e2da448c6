"""Removing things so that no byte of them stays in the store's files."""

from collections.abc import Iterable

from subcon.errors import StoreBusyError
from subcon.markup import escape
from subcon.store import inbox, index
from subcon.store.database import Store
from subcon.store.sessions import Session

_BLOCK_TABLES = ("blocks", "block_history", "shown_blocks")


def erase_sessions(store: Store, doomed: Iterable[Session]) -> None:
    for session in doomed:
        inbox.drop_shown(store, session.name)
        store.execute("DELETE FROM inbox WHERE ? IN (session, origin)", (session.name,))
        store.execute("DELETE FROM sessions WHERE id = ?", (session.id,))
    store.execute("DELETE FROM projects WHERE id NOT IN (SELECT project FROM sessions)")
    store.execute("DELETE FROM shown_messages WHERE message NOT IN (SELECT id FROM messages)")
    index.rebuild(store)


def erase_project_notes(store: Store, root: str) -> None:
    for table in ("blocks", "block_history", "inbox"):
        store.execute(f"DELETE FROM {table} WHERE project = ?", (root,))


def notes_mention(store: Store, text: str) -> bool:
    return bool(_blocks_without(store, text) or _items_with(store, text))


def has_project_notes(store: Store, root: str) -> bool:
    return store.execute("SELECT 1 FROM blocks WHERE project = ?", (root,)).fetchone() is not None


def erase_mentions(store: Store, text: str) -> None:
    """Drop the lines of blocks, and the waiting whispers, that hold a text."""
    for table, row, value in _blocks_without(store, text):
        store.execute(f"UPDATE {table} SET value = ? WHERE rowid = ?", (value, row))
    inbox.remove(store, _items_with(store, text))


def scrub(store: Store) -> None:
    """Rewrite the file without its free pages, and empty the write-ahead log."""
    store.executescript("PRAGMA temp_store = FILE; VACUUM;")  # its copy can be gigabytes
    (blocked, _, _) = store.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if blocked:
        raise StoreBusyError(
            "The sessions are erased, but a reader keeps old pages in the store's log."
            " Close other subcon commands and run this one again."
        )


def _blocks_without(store: Store, text: str) -> list[tuple[str, int, str]]:
    wanted = text.casefold()
    return [
        (table, row, "\n".join(line for line in value.split("\n") if wanted not in line.casefold()))
        for table in _BLOCK_TABLES
        for row, value in store.execute(f"SELECT rowid, value FROM {table}")
        if wanted in value.casefold()
    ]


def _items_with(store: Store, text: str) -> list[int]:
    wanted = escape(text).casefold()
    return [
        id for id, held in store.execute("SELECT id, text FROM inbox") if wanted in held.casefold()
    ]
