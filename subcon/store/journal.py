"""The messages of every session."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from subcon.store.database import Store
from subcon.store.sessions import Session, set_parent
from subcon.values import Message

COLUMNS = (
    "m.entry, m.position, m.time, m.kind, m.text, m.tool, m.call, m.files, m.commits, m.branch"
)


def message_from(row: Sequence[Any]) -> Message:
    """From the values of `COLUMNS`."""
    entry, position, at, kind, text, tool, call, files, commits, branch = row
    lists = (tuple(files.splitlines()), tuple(commits.split()))
    return Message(entry, position, at, kind, text, tool, call, *lists, branch)


def append(
    store: Store, session: Session, messages: Sequence[Message], *, indexed: bool = True
) -> list[Message]:
    """Add the messages whose entries are new to the project, and return those."""
    if not (fresh := _fresh(store, session, messages)):
        return []
    numbered = list(enumerate(fresh, session.messages))
    store.executemany(
        "INSERT INTO messages (session, number, entry, position, time, kind, text, tool,"
        " call, files, commits, branch) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (session.id, number, *m[:7], "\n".join(m.files), "\n".join(m.commits), m.branch)
            for number, m in numbered
        ],
    )
    store.executemany(
        "UPDATE messages SET undone = 1 WHERE session = ?1 AND number < ?2"
        " AND number >= (SELECT min(number) FROM messages WHERE entry = ?3 AND +session = ?1)",
        [(session.id, number, m.call) for number, m in numbered if m.kind == "rewind"],
    )
    store.executemany(
        "INSERT OR IGNORE INTO branches VALUES (?, ?)",
        [(session.id, branch) for branch in {message.branch for message in fresh} if branch],
    )
    if indexed:
        from subcon.store import index  # only the worker writes it, so no hook loads this

        rows = [index.Indexed(n, m.kind, m.text, "\n".join(m.commits)) for n, m in numbered]
        index.add(store, session.project, session.id, rows)
    times = [message.time for message in fresh if message.time]
    store.execute(
        "UPDATE sessions SET messages = messages + ?, branch = ?, started = ?, updated = ?"
        " WHERE id = ?",
        (
            len(fresh),
            next((m.branch for m in reversed(fresh) if m.branch), session.branch),
            session.started or min(times, default=time.time()),
            max([*times, session.updated]) or time.time(),
            session.id,
        ),
    )
    return fresh


def clear(store: Store, session: int) -> None:
    """Take out a session's messages, to append them anew. The index has to be rebuilt after."""
    store.execute("DELETE FROM messages WHERE session = ?", (session,))
    store.execute("UPDATE sessions SET messages = 0 WHERE id = ?", (session,))


def _fresh(store: Store, session: Session, messages: Sequence[Message]) -> list[Message]:
    # CROSS JOIN fixes the order, so that the cost follows the entries given and not the project.
    holders = dict(
        store.execute(
            "SELECT m.entry, m.session FROM json_each(?) e"
            " CROSS JOIN messages m ON m.entry = e.value"
            " CROSS JOIN sessions s ON s.id = m.session WHERE s.project = ?",
            (json.dumps([message.entry for message in messages]), session.project),
        )
    )
    turns = (m for m in reversed(messages) if m.entry in holders and m.kind != "summary")
    parent = next((holders[m.entry] for m in turns if holders[m.entry] != session.id), None)
    if parent:
        set_parent(store, session.id, parent)
    return [message for message in messages if message.entry not in holders]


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
    """Of a session's last messages, those that stand: the talk, to-dos and successful edits."""
    columns = COLUMNS.replace("m.text", "substr(m.text, 1, 2000)")
    rows = store.execute(
        f"SELECT {columns} FROM messages m WHERE session = ?1 AND number >= ?2 AND NOT undone AND"
        " (kind IN ('prompt', 'reply', 'cutoff', 'todos', 'task', 'task-closed') OR kind = 'edit'"
        " AND call IN (SELECT call FROM messages WHERE session = ?1 AND number >= ?2"
        " AND kind = 'result')) ORDER BY number",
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
