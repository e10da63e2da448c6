"""What is pending for agents.

A pending message waits, then joins a batch, which is recorded before it is sent. A batch is then
marked sent, requeued (its messages wait again) or parked.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from subcon.store.database import Store
from subcon.store.journal import COLUMNS, message_from
from subcon.values import ASIDES, Message, ToolMode

_SENDABLE = f"NOT sent AND kind NOT IN {tuple(ASIDES)}"
_SAME_AGENT = "SELECT count(DISTINCT server || agent) = 1 FROM agents WHERE id IN (?, ?)"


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


class Delivery(NamedTuple):
    """How far a message has got."""

    sent: bool = False
    agent: int | None = None  # if it is pending
    tools: ToolMode | None = None
    batch: str | None = None


class Backlog(NamedTuple):
    agent: int
    pending: int  # parked messages included
    parked: int
    reason: str  # why one of those was parked


def enqueue(
    store: Store,
    session: int,
    agent: int,
    tools: ToolMode,
    *,
    from_number: int = 0,
    after_position: int = -1,
) -> None:
    """Queue a session's unsent messages. One that is already pending keeps its destination."""
    store.execute(
        "INSERT OR IGNORE INTO outbox (message, session, agent, tools)"
        " SELECT id, session, ?, ? FROM messages"
        f" WHERE session = ? AND number >= ? AND position > ? AND {_SENDABLE}",
        (agent, tools, session, from_number, after_position),
    )


def deliveries(store: Store, session: int) -> list[Delivery]:
    """For each of a session's messages, in order."""
    rows = store.execute(
        "SELECT sent, agent, tools, batch FROM messages m LEFT JOIN outbox ON message = m.id"
        " WHERE m.session = ? ORDER BY number",
        (session,),
    )
    return [Delivery(*row) for row in rows]


def restore(store: Store, session: int, states: Sequence[Delivery]) -> None:
    """The reverse of `deliveries`, for a session whose messages have been appended anew."""
    where = f"WHERE session = ? AND number = ? AND {_SENDABLE}"
    store.executemany(
        f"UPDATE messages SET sent = 1 {where}",
        [(session, number) for number, state in enumerate(states) if state.sent],
    )
    store.executemany(
        f"INSERT INTO outbox SELECT id, session, ?, ?, ? FROM messages {where}",
        [(*state[1:], session, number) for number, state in enumerate(states) if state.agent],
    )


def mark_entries_sent(store: Store, session: int, entries: Iterable[str]) -> None:
    """Record that another machine has sent them. What is pending here stays so."""
    store.executemany(
        "UPDATE messages SET sent = 1 WHERE entry = ? AND +session = ?"
        " AND id NOT IN (SELECT message FROM outbox)",
        [(entry, session) for entry in entries],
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
    return [Pending(id, tools, message_from(message)) for id, tools, *message in rows]


def unsent(store: Store, session: int, after_position: int) -> Iterator[Message]:
    rows = store.execute(
        f"SELECT {COLUMNS} FROM messages m WHERE session = ? AND position > ? AND {_SENDABLE}"
        " ORDER BY number",
        (session, after_position),
    )
    return (message_from(row) for row in rows)


def agents_with_pending(store: Store, root: str | None = None) -> list[int]:
    """The agents that something is pending for, from one project or from any."""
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
    """Batches that were recorded, and whose fate is unknown."""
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
    requeue(store, otid)
    return sent.rowcount


def requeue(store: Store, otid: str) -> None:
    store.execute("DELETE FROM batches WHERE otid = ?", (otid,))


def park(store: Store, otid: str, reason: str) -> None:
    store.execute("UPDATE batches SET parked = ? WHERE otid = ?", (reason, otid))


def unpark(store: Store) -> None:
    store.execute("DELETE FROM batches WHERE parked NOT NULL")


def projects_with_pending(store: Store) -> list[str]:
    rows = store.execute(
        "SELECT DISTINCT p.root FROM outbox o JOIN sessions s ON s.id = o.session"
        " JOIN projects p ON p.id = s.project"
    )
    return [root for (root,) in rows]


def reassign(
    store: Store, old: int, new: int, root: str | None = None, tools: ToolMode | None = None
) -> int:
    """Give another agent what is pending from one project, or from all. Returns the count."""
    chosen = (
        "agent = ?1 AND session IN (SELECT s.id FROM sessions s"
        " JOIN projects p ON p.id = s.project WHERE root = coalesce(?2, root))"
    )
    if store.execute(_SAME_AGENT, (old, new)).fetchone()[0]:
        # Only the key differs, so a batch in doubt may have arrived, and conversations go on.
        store.execute(f"UPDATE batches SET agent = ?3 WHERE {chosen}", (old, root, new))
        store.execute(
            "INSERT OR IGNORE INTO conversations SELECT session, ?3, conversation, greeted, memory,"
            f" mapped FROM conversations WHERE {chosen}",
            (old, root, new),
        )
    store.execute(f"DELETE FROM batches WHERE {chosen}", (old, root))
    update = f"UPDATE outbox SET agent = ?3, tools = coalesce(?4, tools) WHERE {chosen}"
    return store.execute(update, (old, root, new, tools)).rowcount


def backlogs(store: Store) -> list[Backlog]:
    rows = store.execute(
        "SELECT o.agent, count(*), count(b.parked), coalesce(max(b.parked), '')"
        " FROM outbox o LEFT JOIN batches b ON b.otid = o.batch GROUP BY o.agent"
    )
    return [Backlog(*row) for row in rows]
