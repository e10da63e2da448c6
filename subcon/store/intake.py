"""Adding messages to the journal. `index.update` then makes them searchable."""

import json
import time
from collections.abc import Sequence

from subcon.store import vectors
from subcon.store.database import Store
from subcon.store.sessions import Session, set_parent
from subcon.values import Message


def append(store: Store, session: Session, messages: Sequence[Message]) -> list[Message]:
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
    vectors.drop(store, session)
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
