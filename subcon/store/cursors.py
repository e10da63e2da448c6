"""How far each transcript, and each paused range of one, has been read."""

import time
from typing import NamedTuple

from subcon.store.database import Store


class Progress(NamedTuple):
    path: str
    stamp: str
    cursor: bytes
    unread: int  # lines that could not be read in full


def progress(store: Store, name: str) -> Progress | None:
    row = store.execute(
        "SELECT path, stamp, cursor, unread FROM transcripts JOIN sessions ON id = session"
        " WHERE name = ?",
        (name,),
    ).fetchone()
    return Progress(*row) if row else None


def stamps(store: Store) -> dict[str, str]:
    return dict(store.execute("SELECT name, stamp FROM transcripts JOIN sessions ON id = session"))


def save_progress(store: Store, session: int, progress: Progress) -> None:
    store.execute(
        "REPLACE INTO transcripts (session, path, stamp, cursor, unread, captured)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (session, *progress, time.time()),
    )


def pause_progress(store: Store, pause: str) -> tuple[str, bytes]:
    query = "SELECT stamp, cursor FROM pause_progress WHERE pause = ?"
    stamp, cursor = store.execute(query, (pause,)).fetchone() or ("", b"")
    return stamp, cursor


def save_pause_progress(store: Store, pause: str, stamp: str, cursor: bytes) -> None:
    store.execute("REPLACE INTO pause_progress VALUES (?, ?, ?)", (pause, stamp, cursor))
