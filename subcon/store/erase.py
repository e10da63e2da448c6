"""Removing things so that no byte of them stays in the store's files."""

from collections.abc import Iterable

from subcon.errors import StoreBusyError
from subcon.markup import unescape
from subcon.phrase import Phrase
from subcon.store import inbox
from subcon.store.database import Store
from subcon.store.sessions import Session
from subcon.values import ABOUT

_IN_PROJECT = "project = coalesce(?, project)"


def erase_sessions(store: Store, doomed: Iterable[Session], entries: Iterable[str]) -> None:
    """Erase sessions, and what other sessions' transcripts say about their entries.

    The index has to be rebuilt after.
    """
    for session in doomed:
        inbox.drop_shown(store, session.name)
        store.execute("DELETE FROM inbox WHERE ? IN (session, origin)", (session.name,))
        store.execute("DELETE FROM sessions WHERE id = ?", (session.id,))
    store.executemany(
        "DELETE FROM messages WHERE entry > ?1 AND entry < ?1 || x'ff'",
        [(entry + ABOUT,) for entry in entries],
    )
    store.execute("DELETE FROM projects WHERE id NOT IN (SELECT project FROM sessions)")
    store.execute("DELETE FROM shown_passages WHERE origin NOT IN (SELECT id FROM sessions)")


def has_memory(store: Store, root: str | None, phrase: Phrase | None) -> bool:
    return bool(_blocks_without(store, root, phrase) or _items_with(store, root, phrase))


def erase_memory(store: Store, root: str | None, phrase: Phrase | None) -> None:
    """Drop the lines of blocks, and the waiting whispers, of a project, with a phrase, or both."""
    for table, row, rest in _blocks_without(store, root, phrase):
        if rest:
            store.execute(f"UPDATE {table} SET value = ? WHERE rowid = ?", (rest, row))
        else:
            store.execute(f"DELETE FROM {table} WHERE rowid = ?", (row,))
    inbox.remove(store, _items_with(store, root, phrase))
    # Sessions in full mode are then shown what remains afresh.
    store.execute("DELETE FROM shown_blocks")
    store.execute("DELETE FROM inbox WHERE kind = 'memory'")


def scrub(store: Store) -> None:
    """Rewrite the file without its free pages, and empty the write-ahead log."""
    store.executescript("PRAGMA temp_store = FILE; VACUUM;")  # its copy can be gigabytes
    (blocked, _, _) = store.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if blocked:
        raise StoreBusyError(
            "The sessions are erased, but a reader keeps old pages in the store's log."
            " Close other subcon commands and run this one again."
        )


def _blocks_without(
    store: Store, root: str | None, phrase: Phrase | None
) -> list[tuple[str, int, str]]:
    return [
        (table, row, phrase.without(value) if phrase else "")
        for table in ("blocks", "block_history")
        for row, value in store.execute(
            f"SELECT rowid, value FROM {table} WHERE {_IN_PROJECT}", (root,)
        )
        if not phrase or phrase.is_in(value)
    ]


def _items_with(store: Store, root: str | None, phrase: Phrase | None) -> list[int]:
    items = store.execute(f"SELECT id, text FROM inbox WHERE {_IN_PROJECT}", (root,))
    return [item for item, text in items if not phrase or phrase.is_in(unescape(text))]
