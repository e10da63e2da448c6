"""How far each transcript, and each paused range of one, has been read."""

import time
from typing import NamedTuple

from subcon.store.database import Store


class Bookmark(NamedTuple):
    path: str
    stamp: str
    cursor: bytes
    unread: int  # lines that could not be read in full


def bookmark(store: Store, name: str) -> Bookmark | None:
    row = store.execute(
        "SELECT path, stamp, cursor, unread FROM transcripts JOIN sessions ON id = session"
        " WHERE name = ?",
        (name,),
    ).fetchone()
    return Bookmark(*row) if row else None


def stamps(store: Store) -> dict[str, str]:
    return dict(store.execute("SELECT name, stamp FROM transcripts JOIN sessions ON id = session"))


def save_bookmark(store: Store, session: int, bookmark: Bookmark) -> None:
    store.execute(
        "REPLACE INTO transcripts (session, path, stamp, cursor, unread, captured)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (session, *bookmark, time.time()),
    )


def pause_bookmark(store: Store, pause: str) -> tuple[str, bytes]:
    query = "SELECT stamp, cursor FROM pause_progress WHERE pause = ?"
    stamp, cursor = store.execute(query, (pause,)).fetchone() or ("", b"")
    return stamp, cursor


def save_pause_bookmark(store: Store, pause: str, stamp: str, cursor: bytes) -> None:
    store.execute("REPLACE INTO pause_progress VALUES (?, ?, ?)", (pause, stamp, cursor))
