"""The agents that subcon has dealt with, and what they have cost."""

import time
from typing import NamedTuple

from subcon.agent_ref import AgentRef
from subcon.store.database import Store

_STALE_SECONDS = 300  # for the copy of its blocks


class AgentState(NamedTuple):
    id: int
    ref: AgentRef
    name: str
    refreshed: float
    delivered: float
    key_refused: bool  # and never accepted, so it is no account's key

    @property
    def is_stale(self) -> bool:
        return self.refreshed > 0 and abs(time.time() - self.refreshed) > _STALE_SECONDS


class Usage(NamedTuple):
    turns: int = 0
    tokens: int = 0


def _select(store: Store, clause: str = "", *values: object) -> list[AgentState]:
    rows = store.execute(
        "SELECT id, kind, server, agent, account, name, refreshed, delivered,"
        f" key_refused AND NOT refreshed FROM agents {clause}",
        values,
    )
    return [AgentState(row[0], AgentRef(*row[1:5]), *row[5:]) for row in rows]


def every(store: Store) -> list[AgentState]:
    return _select(store)


def find(store: Store, ref: AgentRef) -> AgentState | None:
    clause = "WHERE (kind, server, agent, account) = (?, ?, ?, ?)"
    return next(iter(_select(store, clause, *ref)), None)


def ensure(store: Store, ref: AgentRef) -> AgentState:
    if (state := find(store, ref)) is None:
        query = "INSERT OR IGNORE INTO agents (kind, server, agent, account) VALUES (?, ?, ?, ?)"
        store.execute(query, ref)
        return ensure(store, ref)
    return state


def needs_attention(store: Store, ref: AgentRef) -> bool:
    """Is it new, has anything failed, or is the copy of its blocks stale?"""
    if not (state := find(store, ref)):
        return True
    has_failed = store.execute("SELECT 1 FROM failures WHERE agent = ?", (state.id,)).fetchone()
    return bool(has_failed) or state.is_stale


def set_name(store: Store, agent: int, name: str) -> None:
    store.execute("UPDATE agents SET name = ? WHERE id = ?", (name, agent))


def record_refusal(store: Store, agent: int) -> None:
    store.execute("UPDATE agents SET key_refused = 1 WHERE id = ?", (agent,))


def record_delivery(store: Store, agent: int) -> None:
    store.execute("UPDATE agents SET delivered = ? WHERE id = ?", (time.time(), agent))


def record_turn(store: Store, tokens: int) -> None:
    store.execute(
        "INSERT INTO usage VALUES (?, 1, ?)"
        " ON CONFLICT (day) DO UPDATE SET turns = turns + 1, tokens = tokens + excluded.tokens",
        (_today(), tokens),
    )


def usage_today(store: Store) -> Usage:
    row = store.execute("SELECT turns, tokens FROM usage WHERE day = ?", (_today(),)).fetchone()
    return Usage(*row or ())


def _today() -> str:
    return time.strftime("%Y-%m-%d")
