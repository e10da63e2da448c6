"""What is owed to agents.

An owed message waits, then joins a batch, which is recorded before it is sent. A batch is then
settled (its messages are sent), dissolved (they wait again) or parked.
"""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from subcon.store.database import Store
from subcon.store.journal import COLUMNS
from subcon.values import ASIDES, Message, ToolMode

_SENDABLE = f"NOT sent AND kind NOT IN {tuple(ASIDES)}"


class Batch(NamedTuple):
    otid: str
    session: int
    agent: int
    tools: ToolMode
    conversation: str
    attempted: float


class Pending(NamedTuple):
    id: int
    tools: ToolMode
    message: Message


class Backlog(NamedTuple):
    agent: int
    pending: int  # parked messages included
    parked: int
    reason: str  # why one of those was parked


class Setback(NamedTuple):
    failures: int
    last: float
    problem: str


def enqueue(
    store: Store,
    session: int,
    agent: int,
    tools: ToolMode,
    *,
    from_number: int = 0,
    after_position: int = -1,
) -> None:
    """Owe a session's unsent messages. One that is already owed keeps its destination."""
    store.execute(
        "INSERT OR IGNORE INTO outbox (message, session, agent, tools)"
        " SELECT id, session, ?, ? FROM messages"
        f" WHERE session = ? AND number >= ? AND position > ? AND {_SENDABLE}",
        (agent, tools, session, from_number, after_position),
    )


def mark_sent_up_to(store: Store, session: int, position: int) -> None:
    """Record that someone else has sent the start of a session."""
    chosen = "FROM messages WHERE session = ? AND position <= ? AND NOT sent"
    store.execute(f"DELETE FROM outbox WHERE message IN (SELECT id {chosen})", (session, position))
    store.execute(
        f"UPDATE messages SET sent = 1 WHERE id IN (SELECT id {chosen})", (session, position)
    )


def waiting_sessions(store: Store, agent: int) -> list[int]:
    """Sessions with messages that wait, the longest waiting first."""
    rows = store.execute(
        "SELECT session FROM outbox WHERE agent = ? AND batch IS NULL"
        " GROUP BY session ORDER BY min(message)",
        (agent,),
    )
    return [session for (session,) in rows]


def waiting(store: Store, agent: int, session: int, limit: int = 1000) -> list[Pending]:
    rows = store.execute(
        f"SELECT m.id, o.tools, {COLUMNS} FROM outbox o JOIN messages m ON m.id = o.message"
        " WHERE o.agent = ? AND o.session = ? AND o.batch IS NULL ORDER BY o.message LIMIT ?",
        (agent, session, limit),
    )
    return [Pending(id, tools, Message(*message)) for id, tools, *message in rows]


def unsent(store: Store, session: int, after_position: int) -> Iterator[Message]:
    rows = store.execute(
        f"SELECT {COLUMNS} FROM messages m WHERE session = ? AND position > ? AND {_SENDABLE}"
        " ORDER BY number",
        (session, after_position),
    )
    return (Message(*row) for row in rows)


def agents_with_pending(store: Store, root: str | None = None) -> list[int]:
    """The agents that something is owed to, by one project or by any."""
    rows = store.execute(
        "SELECT DISTINCT o.agent FROM outbox o JOIN sessions s ON s.id = o.session"
        " JOIN projects p ON p.id = s.project WHERE p.root = coalesce(?, p.root)",
        (root,),
    )
    return [agent for (agent,) in rows]


def open_batch(store: Store, batch: Batch, messages: Sequence[int]) -> bool:
    """Record a batch. False if some of its messages have been forgotten or moved meanwhile."""
    store.execute(
        "INSERT INTO batches SELECT ?, id, ?, ?, ?, ?, NULL FROM sessions WHERE id = ?",
        (batch.otid, *batch[2:], batch.session),
    )
    taken = store.executemany(
        "UPDATE outbox SET batch = ? WHERE message = ? AND agent = ? AND batch IS NULL",
        [(batch.otid, message, batch.agent) for message in messages],
    )
    if taken.rowcount != len(messages):
        requeue(store, batch.otid)
    return taken.rowcount == len(messages)


def in_doubt(store: Store, agent: int) -> list[Batch]:
    """Batches that were recorded and never settled."""
    rows = store.execute(
        "SELECT otid, session, agent, tools, conversation, attempted FROM batches"
        " WHERE agent = ? AND parked IS NULL ORDER BY attempted",
        (agent,),
    )
    return [Batch(*row) for row in rows]


def mark_sent(store: Store, otid: str) -> int:
    """Returns how many messages were sent: none, if the session was forgotten on the way."""
    sent = store.execute(
        "UPDATE messages SET sent = 1 WHERE id IN (SELECT message FROM outbox WHERE batch = ?)",
        (otid,),
    )
    store.execute("DELETE FROM outbox WHERE batch = ?", (otid,))
    store.execute(
        "DELETE FROM setbacks WHERE (session, agent) IN"
        " (SELECT session, agent FROM batches WHERE otid = ?)",
        (otid,),
    )
    requeue(store, otid)
    return sent.rowcount


def requeue(store: Store, otid: str) -> None:
    store.execute("DELETE FROM batches WHERE otid = ?", (otid,))


def park(store: Store, otid: str, reason: str) -> None:
    store.execute("UPDATE batches SET parked = ? WHERE otid = ?", (reason, otid))


def unpark(store: Store) -> None:
    store.execute("DELETE FROM batches WHERE parked NOT NULL")


def projects_with_pending(store: Store) -> list[str]:
    """The projects that owe something."""
    rows = store.execute(
        "SELECT DISTINCT p.root FROM outbox o JOIN sessions s ON s.id = o.session"
        " JOIN projects p ON p.id = s.project"
    )
    return [root for (root,) in rows]


def reassign(
    store: Store, old: int, new: int, root: str | None = None, tools: ToolMode | None = None
) -> int:
    """Owe to another agent what one project, or every project, owes. Returns the count."""
    chosen = (
        "agent = ?1 AND session IN (SELECT s.id FROM sessions s"
        " JOIN projects p ON p.id = s.project WHERE root = coalesce(?2, root))"
    )
    store.execute(f"DELETE FROM batches WHERE {chosen}", (old, root))
    update = f"UPDATE outbox SET agent = ?3, tools = coalesce(?4, tools) WHERE {chosen}"
    return store.execute(update, (old, root, new, tools)).rowcount


def setbacks(store: Store, agent: int) -> dict[int, Setback]:
    query = "SELECT session, failures, last, problem FROM setbacks WHERE agent = ?"
    return {session: Setback(*rest) for session, *rest in store.execute(query, (agent,))}


def record_setback(store: Store, session: int, agent: int, problem: str) -> None:
    store.execute(
        "INSERT INTO setbacks SELECT id, ?, 1, ?, ? FROM sessions WHERE id = ?"
        " ON CONFLICT DO UPDATE SET failures = failures + 1, last = ?2, problem = ?3",
        (agent, time.time(), problem, session),
    )


def backlogs(store: Store) -> list[Backlog]:
    rows = store.execute(
        "SELECT o.agent, count(*), count(b.parked), coalesce(max(b.parked), '')"
        " FROM outbox o LEFT JOIN batches b ON b.otid = o.batch GROUP BY o.agent"
    )
    return [Backlog(*row) for row in rows]
