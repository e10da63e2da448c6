"""Projects, sessions, and how far each transcript has been read."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from subcon.store import index
from subcon.store.database import Store


class Session(NamedTuple):
    id: int
    name: str
    project: int
    root: str
    folder: str
    title: str
    started: float
    updated: float
    parent: int | None
    messages: int
    passages: int
    compacted: int


class Progress(NamedTuple):
    path: str
    stamp: str
    cursor: bytes


_SELECT = """
    SELECT s.id, name, project, root, folder, title, started, updated, parent,
           messages, passages, compacted
    FROM sessions s JOIN projects p ON p.id = s.project
"""


def _select(store: Store, clause: str, *values: object) -> list[Session]:
    return [Session(*row) for row in store.execute(f"{_SELECT} {clause}", values)]


def get(store: Store, session: int) -> Session:
    return _select(store, "WHERE s.id = ?", session)[0]


def some(store: Store, ids: Iterable[int]) -> Iterator[Session]:
    """Sessions by id, without any that have been forgotten since the ids were read."""
    for session in ids:
        yield from _select(store, "WHERE s.id = ?", session)


def named(store: Store, name: str) -> Session | None:
    return next(iter(_select(store, "WHERE name = ?", name)), None)


def starting_with(store: Store, prefix: str, limit: int) -> list[Session]:
    clause = "WHERE name >= ?1 AND name < ?1 || x'ff' AND messages ORDER BY updated DESC LIMIT ?2"
    return _select(store, clause, prefix, limit)


def latest(store: Store, root: str, limit: int) -> list[Session]:
    """A project's most recent sessions that were about something."""
    return _select(
        store, "WHERE root = ? AND title != '' ORDER BY updated DESC LIMIT ?", root, limit
    )


def matching(
    store: Store, *, root: str | None = None, before: float | None = None
) -> list[Session]:
    clause = "WHERE root = coalesce(?, root) AND updated < coalesce(?, 1e99) ORDER BY updated"
    return _select(store, clause, root, before)


def ids_since(store: Store, moment: float) -> set[int]:
    return {
        row[0] for row in store.execute("SELECT id FROM sessions WHERE updated >= ?", (moment,))
    }


def project_id(store: Store, root: str) -> int | None:
    row = store.execute("SELECT id FROM projects WHERE root = ?", (root,)).fetchone()
    return row[0] if row else None


def projects(store: Store) -> dict[int, str]:
    return dict(store.execute("SELECT id, root FROM projects"))


def ensure(store: Store, name: str, root: str, folder: str) -> Session:
    """The session of that name. It keeps the project that it was first seen in."""
    if session := named(store, name):
        return session
    added = store.execute(
        "INSERT INTO sessions (name, project, folder) VALUES (?, ?, ?) RETURNING id",
        (name, _ensure_project(store, root), folder),
    )
    return get(store, added.fetchall()[0][0])


def move(store: Store, session: Session, root: str, folder: str) -> None:
    """Record that a session now runs elsewhere, as when its project has been renamed."""
    project = _ensure_project(store, root)
    if project != session.project:
        index.move(store, session.id, session.project, project)
    store.execute(
        "UPDATE sessions SET project = ?, folder = ? WHERE id = ?", (project, folder, session.id)
    )


def _ensure_project(store: Store, root: str) -> int:
    query = "INSERT INTO projects (root) VALUES (?) RETURNING id"
    return project_id(store, root) or int(store.execute(query, (root,)).fetchall()[0][0])


def progress(store: Store, name: str) -> Progress | None:
    row = store.execute(
        "SELECT path, stamp, cursor FROM transcripts JOIN sessions ON id = session WHERE name = ?",
        (name,),
    ).fetchone()
    return Progress(*row) if row else None


def stamps(store: Store) -> dict[str, str]:
    return dict(store.execute("SELECT name, stamp FROM transcripts JOIN sessions ON id = session"))


def save_progress(store: Store, session: int, progress: Progress) -> None:
    store.execute(
        "REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?)", (session, *progress, time.time())
    )


def tainted(store: Store) -> set[str]:
    return {name for (name,) in store.execute("SELECT name FROM sessions WHERE tainted")}


def taint(store: Store, session: int) -> None:
    store.execute("UPDATE sessions SET tainted = 1 WHERE id = ?", (session,))


def off_progress(store: Store) -> dict[str, tuple[str, bytes]]:
    rows = store.execute("SELECT stretch, stamp, cursor FROM off_progress")
    return {stretch: (stamp, cursor) for stretch, stamp, cursor in rows}


def save_off_progress(store: Store, stretch: str, stamp: str, cursor: bytes) -> None:
    store.execute("REPLACE INTO off_progress VALUES (?, ?, ?)", (stretch, stamp, cursor))


class Totals(NamedTuple):
    sessions: int
    messages: int
    captured: float


def totals(store: Store) -> Totals:
    return Totals(
        *store.execute(
            "SELECT count(*), coalesce(sum(messages), 0),"
            " (SELECT coalesce(max(captured), 0) FROM transcripts)"
            " FROM sessions WHERE messages"
        ).fetchone()
    )
