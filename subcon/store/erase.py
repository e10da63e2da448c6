"""Removing things so that no byte of them stays in the store's files."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from subcon.errors import StoreBusyError
from subcon.markup import unescape
from subcon.store import inbox, index
from subcon.store.database import Store
from subcon.store.sessions import Session
from subcon.values import ABOUT, WITHHELD, Message

_MEMORY = {"blocks": "value", "block_history": "value", "pins": "text", "inbox": "text"}


class MemoryText(NamedTuple):
    table: str
    row: int
    text: str
    project: str
    created: float  # of a pin


def erase_sessions(store: Store, doomed: Sequence[Session], entries: Iterable[str]) -> None:
    """Erase sessions, and what other sessions' transcripts say about their entries."""
    with index.editing(store, [session.id for session in doomed]):
        for session in doomed:
            inbox.drop_shown(store, session.name)
            store.execute("DELETE FROM inbox WHERE ? IN (session, origin)", (session.name,))
            store.execute("DELETE FROM sessions WHERE id = ?", (session.id,))
    withhold_summaries(store, entries)
    store.execute("DELETE FROM projects WHERE id NOT IN (SELECT project FROM sessions)")
    store.execute("DELETE FROM shown_passages WHERE origin NOT IN (SELECT id FROM sessions)")


def withhold_summaries(store: Store, entries: Iterable[str]) -> bool:
    """Those that end at the entries. Returns whether there were any."""
    found = store.execute(
        "SELECT m.id, session FROM json_each(?1) CROSS JOIN messages m"
        " ON entry > value || ?2 AND entry < value || ?2 || x'ff' WHERE text != ?3",
        (json.dumps(list(entries)), ABOUT, WITHHELD),
    ).fetchall()
    with index.editing(store, [session for _, session in found]):
        query = "UPDATE messages SET text = ? WHERE id = ?"
        store.executemany(query, [(WITHHELD, id) for id, _ in found])
    return bool(found)


def withhold_retellings(store: Store, session: int, *, keep_name: bool) -> None:
    """A session's own summaries and titles. Its name is the title that the user gave it."""
    with index.editing(store, [session]):
        store.execute(
            "UPDATE messages SET text = ? WHERE session = ?"
            " AND (kind IN ('summary', 'compaction', 'title') OR kind = 'name' AND NOT ?)",
            (WITHHELD, session, keep_name),
        )


def rewrite(store: Store, session: int, messages: Mapping[int, Message]) -> None:
    """Replace the texts and files of messages, by number."""
    with index.editing(store, [session]):
        store.executemany(
            "UPDATE messages SET text = ?, files = ? WHERE session = ? AND number = ?",
            [(m.text, "\n".join(m.files), session, number) for number, m in messages.items()],
        )


def memory_texts(store: Store, root: str | None) -> list[MemoryText]:
    """Of one project or of all: blocks with their history, pins and waiting whispers."""
    return [
        MemoryText(table, row, unescape(text) if table == "inbox" else text, project, created)
        for table, column in _MEMORY.items()
        for row, text, project, created in store.execute(
            f"SELECT rowid, {column}, project, {'created' if table == 'pins' else 0} FROM {table}"
            " WHERE project = coalesce(?, project)",
            (root,),
        )
    ]


def cut_memory(store: Store, rests: Mapping[MemoryText, str]) -> None:
    """Leave the rest of each block. A pin or a whisper goes whole."""
    for (table, row, *_), rest in rests.items():
        if rest and _MEMORY[table] == "value":
            store.execute(f"UPDATE {table} SET value = ? WHERE rowid = ?", (rest, row))
        else:
            store.execute(f"DELETE FROM {table} WHERE rowid = ?", (row,))
    if rests:  # sessions in full mode are then shown what remains afresh
        store.execute("DELETE FROM shown_blocks")
        store.execute("DELETE FROM inbox WHERE kind = 'memory'")


def scrub(store: Store) -> None:
    """Rewrite the index and the file without what was removed, and empty the write-ahead log."""
    index.purge(store)
    store.executescript("PRAGMA temp_store = FILE; VACUUM;")  # its copy can be gigabytes
    (blocked, _, _) = store.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if blocked:
        raise StoreBusyError(
            "It is erased, but a reader keeps old pages in the store's log."
            " Close other subcon commands and run this one again."
        )
