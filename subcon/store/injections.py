"""The record of what hooks have told the model."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from subcon.store.database import Store

KEPT_SECONDS = 30 * 86400


class Injection(NamedTuple):
    session: str
    project: str
    time: float
    point: str
    text: str  # one element
    origin: str | None  # the session whose turn prompted it, if it is an agent's reply


def record(store: Store, injections: Iterable[Injection]) -> None:
    store.executemany("INSERT INTO injections VALUES (?, ?, ?, ?, ?, ?)", injections)


def of_session(store: Store, session: str) -> list[Injection]:
    rows = store.execute("SELECT * FROM injections WHERE session = ? ORDER BY rowid", (session,))
    return [Injection(*row) for row in rows]


def sessions_told(store: Store, root: str | None) -> list[str]:
    """The last to be told anything first."""
    rows = store.execute(
        "SELECT session FROM injections WHERE project = coalesce(?, project)"
        " GROUP BY session ORDER BY max(rowid) DESC",
        (root,),
    )
    return [session for (session,) in rows]


def erase(store: Store, is_doomed: Callable[[Injection], bool]) -> None:
    rows = store.execute("SELECT rowid, * FROM injections").fetchall()
    doomed = [(id,) for id, *fields in rows if is_doomed(Injection(*fields))]
    store.executemany("DELETE FROM injections WHERE rowid = ?", doomed)


def expire(store: Store) -> None:
    store.execute("DELETE FROM injections WHERE time < ?", (time.time() - KEPT_SECONDS,))
