"""Projects and their sessions."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from subcon.store.database import Store

Reread = Literal["format 1", "damaged"]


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
    client: str
    branch: str
    attended: bool
    has_hidden: bool  # turns that were off, forgotten or private
    title_rank: int


_SELECT = """
    SELECT s.id, name, project, root, folder, title, started, updated, parent,
           messages, client, branch, attended, has_hidden, title_rank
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


def forks_of(store: Store, session: int) -> list[Session]:
    return _select(store, "WHERE parent = ?", session)


def with_hidden_turns(store: Store) -> list[Session]:
    return _select(store, "WHERE has_hidden")


def latest(store: Store, root: str, limit: int, branch: str | None = None) -> list[Session]:
    """A project's most recent sessions that were about something: people's before any others."""
    clause = (
        "WHERE root = ? AND title != '' AND attended = ? AND branch = coalesce(?, branch)"
        " ORDER BY updated DESC LIMIT ?"
    )
    found = _select(store, clause, root, True, branch, limit)
    return found + _select(store, clause, root, False, branch, limit - len(found))


def oldest_first(
    store: Store, *, root: str | None = None, before: float | None = None
) -> list[Session]:
    clause = "WHERE root = coalesce(?, root) AND updated < coalesce(?, 1e99) ORDER BY updated"
    return _select(store, clause, root, before)


def project_id(store: Store, root: str) -> int | None:
    row = store.execute("SELECT id FROM projects WHERE root = ?", (root,)).fetchone()
    return row[0] if row else None


def projects(store: Store) -> dict[int, str]:
    return dict(store.execute("SELECT id, root FROM projects"))


def ensure(store: Store, name: str, client: str, root: str, folder: str) -> Session:
    """The session of that name. It keeps the project that it was first seen in."""
    if session := named(store, name):
        return session
    added = store.execute(
        "INSERT INTO sessions (name, client, project, folder) VALUES (?, ?, ?, ?)",
        (name, client, ensure_project(store, root), folder),
    )
    return get(store, added.lastrowid or 0)


def ensure_project(store: Store, root: str) -> int:
    query = "INSERT INTO projects (root) VALUES (?)"
    return project_id(store, root) or store.execute(query, (root,)).lastrowid or 0


def mark_hidden(store: Store, session: int) -> None:
    store.execute("UPDATE sessions SET has_hidden = 1 WHERE id = ?", (session,))


def set_parent(store: Store, session: int, parent: int) -> None:
    store.execute("UPDATE sessions SET parent = ? WHERE id = ?", (parent, session))


def set_attended(store: Store, session: int, is_attended: bool) -> None:
    store.execute("UPDATE sessions SET attended = ? WHERE id = ?", (is_attended, session))


def drop_title(store: Store, session: int) -> None:
    store.execute("UPDATE sessions SET title = '', title_rank = 0 WHERE id = ?", (session,))


def offer_title(store: Store, session: int, title: str, rank: int, *, replaces: bool) -> None:
    """Keep it if it outranks the present title or, with `replaces`, equals that one's rank."""
    store.execute(
        "UPDATE sessions SET title = ?1, title_rank = ?2 WHERE id = ?3 AND title_rank < ?2 + ?4",
        (title, rank, session, replaces),
    )


def to_reread(store: Store) -> dict[int, Reread]:
    return dict(store.execute("SELECT id, reread FROM sessions WHERE reread NOT NULL ORDER BY id"))


def mark_reread(store: Store, session: int) -> None:
    store.execute("UPDATE sessions SET reread = NULL WHERE id = ?", (session,))
