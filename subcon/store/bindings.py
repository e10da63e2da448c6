"""Which agent each session is bound to, and through which conversation."""

from typing import NamedTuple

from subcon.store.database import Store


class Binding(NamedTuple):
    agent: int | None = None
    letta_home: str | None = None
    opened: float = 0
    awaited: float = 0
    resolved: bool = False
    handed_over: bool = False


class Conversation(NamedTuple):
    id: str
    greeted: bool = False
    memory: str = ""
    mapped: bool = False


_COLUMNS = "agent, letta_home, opened, awaited, resolved, handed_over"
_OF_BATCH = (
    "(session, agent, conversation) ="
    " (SELECT session, agent, conversation FROM batches WHERE otid = ?)"
)


def get(store: Store, session: int) -> Binding:
    query = f"SELECT {_COLUMNS} FROM bindings WHERE session = ?"
    return Binding(*store.execute(query, (session,)).fetchone() or ())


def bind(
    store: Store, session: int, agent: int | None, letta_home: str | None, opened: float
) -> None:
    store.execute(
        "INSERT INTO bindings (session, agent, letta_home, opened) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (session) DO UPDATE"
        " SET agent = ?2, letta_home = ?3, opened = ?4, resolved = 0",
        (session, agent, letta_home, opened),
    )


def unresolved(store: Store, agent: int, opened_after: float) -> list[int]:
    query = "SELECT session FROM bindings WHERE agent = ? AND NOT resolved AND opened > ?"
    return [session for (session,) in store.execute(query, (agent, opened_after))]


def mark_resolved(store: Store, session: int, agent: int) -> None:
    query = "UPDATE bindings SET resolved = 1 WHERE session = ? AND agent = ?"
    store.execute(query, (session, agent))


def mark_awaited(store: Store, session: int, stopped: float) -> None:
    store.execute("UPDATE bindings SET awaited = ? WHERE session = ?", (stopped, session))


def mark_handed_over(store: Store, session: int) -> None:
    store.execute(
        "INSERT INTO bindings (session, handed_over) SELECT id, 1 FROM sessions WHERE id = ?"
        " ON CONFLICT (session) DO UPDATE SET handed_over = 1",
        (session,),
    )


def reassign(store: Store, old: int, new: int) -> None:
    store.execute("UPDATE bindings SET agent = ?, resolved = 0 WHERE agent = ?", (new, old))


def conversation(store: Store, session: int, agent: int) -> Conversation | None:
    row = store.execute(
        "SELECT conversation, greeted, memory, mapped FROM conversations"
        " WHERE session = ? AND agent = ?",
        (session, agent),
    ).fetchone()
    return Conversation(*row) if row else None


def save_conversation(store: Store, session: int, agent: int, conversation: Conversation) -> None:
    # Selecting the session makes this do nothing if it has been forgotten meanwhile.
    store.execute(
        "REPLACE INTO conversations SELECT id, ?, ?, ?, ?, ? FROM sessions WHERE id = ?",
        (agent, *conversation, session),
    )


def mark_greeted(store: Store, otid: str) -> None:
    store.execute(f"UPDATE conversations SET greeted = 1 WHERE {_OF_BATCH}", (otid,))


def move_conversation(store: Store, otid: str, conversation: str) -> None:
    """Let a batch and its session go on in another conversation, which the map has yet to learn."""
    update = f"UPDATE conversations SET conversation = ?, mapped = 0 WHERE {_OF_BATCH}"
    store.execute(update, (conversation, otid))
    store.execute("UPDATE batches SET conversation = ? WHERE otid = ?", (conversation, otid))
