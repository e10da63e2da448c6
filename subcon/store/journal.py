"""Reading the messages of every session."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from subcon.store.database import Store
from subcon.store.sessions import Session
from subcon.values import Message

COLUMNS = (
    "m.entry, m.position, m.time, m.kind, m.text, m.tool, m.call, m.files, m.commits, m.branch"
)


def message_from(row: Sequence[Any]) -> Message:
    """From the values of `COLUMNS`."""
    entry, position, at, kind, text, tool, call, files, commits, branch = row
    lists = (tuple(files.splitlines()), tuple(commits.split()))
    return Message(entry, position, at, kind, text, tool, call, *lists, branch)


def read(
    store: Store, session: int, *, unsent: bool = False, start: int = 0
) -> Iterator[list[Message]]:
    rows = store.execute(
        f"SELECT {COLUMNS} FROM messages m WHERE session = ? AND sent <= ? AND number >= ?"
        " ORDER BY number",
        (session, not unsent, start),
    )
    while some := rows.fetchmany(1000):
        yield [message_from(row) for row in some]


def numbered(store: Store, session: int, number: int) -> Message:
    query = f"SELECT {COLUMNS} FROM messages m WHERE session = ? AND number = ?"
    return message_from(store.execute(query, (session, number)).fetchone())


def turn_start(store: Store, session: int, number: int) -> int:
    """The number of the prompt that a message follows."""
    query = (
        "SELECT coalesce(max(number), 0) FROM messages"
        " WHERE session = ? AND number <= ? AND kind IN ('prompt', 'command')"
    )
    return int(store.execute(query, (session, number)).fetchone()[0])


def of_entry(store: Store, session: int, entry: str) -> dict[int, Message]:
    """One entry's messages, by number."""
    query = f"SELECT number, {COLUMNS} FROM messages m WHERE entry = ? AND +session = ? ORDER BY 1"
    return {number: message_from(row) for number, *row in store.execute(query, (entry, session))}


def recent(store: Store, session: Session, limit: int) -> list[Message]:
    """Of a session's last messages, what stands: prompts, to-dos, and the last reply or cutoff."""
    columns = COLUMNS.replace("m.text", "substr(m.text, 1, 2000)")
    rows = store.execute(
        f"SELECT {columns} FROM messages m WHERE session = ?1 AND number >= ?2 AND"
        " (kind IN ('prompt', 'todos', 'task', 'task-closed') OR number = (SELECT number"
        " FROM messages WHERE session = ?1 AND kind IN ('reply', 'cutoff') AND NOT undone"
        " ORDER BY number DESC)) AND NOT undone ORDER BY number",
        (session.id, session.messages - limit),
    )
    return [message_from(row) for row in rows]


def sent_entries(store: Store, root: str, entries: Sequence[str]) -> set[str]:
    rows = store.execute(
        "SELECT m.entry FROM json_each(?) e CROSS JOIN messages m ON m.entry = e.value"
        " CROSS JOIN sessions s ON s.id = m.session"
        " WHERE m.sent AND s.project = (SELECT id FROM projects WHERE root = ?)",
        (json.dumps(entries), root),
    )
    return {entry for (entry,) in rows}


def has_sent(store: Store, session: int) -> bool:
    query = "SELECT 1 FROM messages WHERE session = ? AND sent LIMIT 1"
    return store.execute(query, (session,)).fetchone() is not None


def entries(store: Store, session: int) -> list[str]:
    query = "SELECT DISTINCT entry FROM messages WHERE session = ?"
    return [entry for (entry,) in store.execute(query, (session,))]


def sessions_holding(store: Store, entries: Iterable[str]) -> set[int]:
    query = "SELECT DISTINCT session FROM json_each(?) e CROSS JOIN messages ON entry = e.value"
    return {session for (session,) in store.execute(query, (json.dumps(list(entries)),))}


def sessions_containing(store: Store, holds: Callable[[str], object]) -> set[int]:
    rows = store.execute("SELECT session, text || char(10) || branch FROM messages")
    return {session for session, text in rows if holds(text)}
