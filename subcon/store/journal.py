"""The messages of every session."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from subcon.markup import one_line
from subcon.store import index
from subcon.store.database import Store
from subcon.store.sessions import Session
from subcon.store.words import passages
from subcon.values import ABOUT, Kind, Message

COLUMNS = "m.entry, m.position, m.time, m.kind, m.text, m.tool"
_TITLE_CHARACTERS = 300


class Said(NamedTuple):
    """A prompt or reply, with its place in the index."""

    id: int
    passage: int
    kind: Kind
    time: float
    text: str


def append(store: Store, session: Session, messages: Sequence[Message]) -> range:
    """Add the messages whose entries are new to the project. Returns their numbers."""
    fresh = _fresh(store, session, messages)
    passage, characters, compacted, title = session.passages, 0, session.compacted, session.title
    placed: list[tuple[int, int | None, Message]] = []
    for number, message in enumerate(fresh, session.messages):
        if message.kind in index.SAID:
            placed.append((number, passage, message))
            passage += sum(1 for _ in passages(message.text))
            characters += len(message.text)
            title = (
                one_line(message.text) if message.kind == "title" else title or topic_of(message)
            )
        else:
            placed.append((number, None, message))
            if message.kind == "summary" and message.tool == "compaction":
                compacted = passage
    if placed:
        store.executemany(
            "INSERT INTO messages (session, number, passage, entry, position, time, kind, text,"
            " tool) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(session.id, number, first, *message) for number, first, message in placed],
        )
        index.add(
            store,
            index.session_key(session.project, session.id),
            [(number, first, message.kind, message.text) for number, first, message in placed],
        )
        times = [message.time for message in fresh if message.time]
        store.execute(
            "UPDATE sessions SET messages = messages + ?, passages = ?,"
            " characters = characters + ?, compacted = ?, title = ?, started = ?, updated = ?"
            " WHERE id = ?",
            (
                *(len(fresh), passage, characters, compacted, title),
                session.started or min(times, default=time.time()),
                max([*times, session.updated]) or time.time(),
                session.id,
            ),
        )
    _retitle(store, fresh)
    return range(session.messages, session.messages + len(fresh))


def is_bare_command(prompt: str) -> bool:
    """A shell escape, or a slash command with no arguments."""
    return bool(re.match(r"!|/\S+\Z", prompt))


def topic_of(message: Message) -> str:
    """What a prompt asks for, on one line. Empty for a bare command or any other message."""
    if message.kind != "prompt" or is_bare_command(message.text):
        return ""
    text = re.sub(r"\[(?:image|document|Image #\d+)\]|\\(?=\n)", "", message.text[:2000])
    return one_line(text, _TITLE_CHARACTERS)


def _retitle(store: Store, messages: Sequence[Message]) -> None:
    """Older versions write a session's title as a summary, often into another session's file."""
    store.executemany(
        "UPDATE sessions SET title = ? WHERE NOT tainted"
        " AND id IN (SELECT session FROM messages WHERE entry = ?)",
        [(one_line(m.text), m.entry.partition(ABOUT)[0]) for m in messages if ABOUT in m.entry],
    )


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
        store.execute("UPDATE sessions SET parent = ? WHERE id = ?", (parent, session.id))
    return [message for message in messages if message.entry not in holders]


def read(store: Store, session: int, *, unsent: bool = False) -> Iterator[list[Message]]:
    rows = store.execute(
        f"SELECT {COLUMNS} FROM messages m WHERE session = ? AND sent <= ? ORDER BY number",
        (session, not unsent),
    )
    while some := rows.fetchmany(1000):
        yield [Message(*row) for row in some]


def numbered(store: Store, session: int, number: int) -> Message:
    query = f"SELECT {COLUMNS} FROM messages m WHERE session = ? AND number = ?"
    return Message(*store.execute(query, (session, number)).fetchone())


def recent(store: Store, session: Session, tools: Sequence[str], limit: int) -> list[Message]:
    """What was said in a session's last `limit` messages, its to-dos and its use of `tools`."""
    rows = store.execute(
        "SELECT m.entry, m.position, m.time, m.kind, substr(m.text, 1, 2000), m.tool"
        " FROM messages m WHERE session = ? AND number >= ?"
        " AND (kind IN ('prompt', 'reply', 'notice', 'todos', 'task-closed')"
        " OR tool IN (SELECT value FROM json_each(?))) ORDER BY number",
        (session.id, session.messages - limit, json.dumps(tools)),
    )
    return [Message(*row) for row in rows]


def said_around(store: Store, session: int, passage: int, before: int, after: int) -> list[Said]:
    """The message that holds a passage, with its neighbours in the conversation."""
    select = "SELECT id, passage, kind, time, text FROM messages WHERE session = ? AND passage"
    earlier = store.execute(
        f"{select} <= ? ORDER BY passage DESC LIMIT ?", (session, passage, before + 1)
    ).fetchall()
    later = store.execute(f"{select} > ? ORDER BY passage LIMIT ?", (session, passage, after))
    return [Said(*row) for row in (*reversed(earlier), *later)]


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


def sessions_containing(store: Store, text: str) -> set[int]:
    """Sessions that hold a text, in any letter case."""
    wanted = text.casefold()
    rows = store.execute("SELECT session, text FROM messages")
    return {session for session, held in rows if wanted in held.casefold()}
