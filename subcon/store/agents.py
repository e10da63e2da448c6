"""The agents that subcon has dealt with: their health, and what they have cost."""

import time
from typing import NamedTuple

from subcon.store.database import Store
from subcon.values import AgentRef


class AgentState(NamedTuple):
    id: int
    ref: AgentRef
    name: str
    refreshed: float
    delivered: float
    failures: int
    retry_at: float
    problem: str
    lasting: bool


class Usage(NamedTuple):
    turns: int = 0
    tokens: int = 0


def _select(store: Store, clause: str = "", *values: object) -> list[AgentState]:
    rows = store.execute(
        "SELECT id, server, agent, name, refreshed, delivered, failures, retry_at, problem,"
        f" lasting FROM agents {clause}",
        values,
    )
    return [AgentState(id, AgentRef(server, agent), *rest) for id, server, agent, *rest in rows]


def every(store: Store) -> list[AgentState]:
    return _select(store)


def find(store: Store, ref: AgentRef) -> AgentState | None:
    return next(iter(_select(store, "WHERE server = ? AND agent = ?", *ref)), None)


def ensure(store: Store, ref: AgentRef) -> AgentState:
    if (state := find(store, ref)) is None:
        store.execute("INSERT OR IGNORE INTO agents (server, agent) VALUES (?, ?)", ref)
        return ensure(store, ref)
    return state


def set_name(store: Store, agent: int, name: str) -> None:
    store.execute("UPDATE agents SET name = ? WHERE id = ?", (name, agent))


def record_failure(store: Store, agent: int, problem: str, lasting: bool, retry_at: float) -> None:
    store.execute(
        "UPDATE agents SET failures = failures + 1, problem = ?, lasting = ?, retry_at = ?"
        " WHERE id = ?",
        (problem, lasting, retry_at, agent),
    )


def record_success(store: Store, agent: int) -> None:
    store.execute(
        "UPDATE agents SET failures = 0, problem = '', lasting = 0, retry_at = 0 WHERE id = ?",
        (agent,),
    )


def record_delivery(store: Store, agent: int) -> None:
    record_success(store, agent)
    store.execute("UPDATE agents SET delivered = ? WHERE id = ?", (time.time(), agent))


def record_turn(store: Store, tokens: int) -> None:
    store.execute(
        "INSERT INTO usage VALUES (?, 1, ?)"
        " ON CONFLICT DO UPDATE SET turns = turns + 1, tokens = tokens + excluded.tokens",
        (_today(), tokens),
    )


def usage_today(store: Store) -> Usage:
    row = store.execute("SELECT turns, tokens FROM usage WHERE day = ?", (_today(),)).fetchone()
    return Usage(*row or ())


def _today() -> str:
    return time.strftime("%Y-%m-%d")
