"""Whose turn it is to be sent to an agent."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from subcon.core import legacy_plugin
from subcon.core.delivery import batching
from subcon.core.workspace import Workspace
from subcon.store import agents, bindings, outbox, sessions
from subcon.store.agents import AgentState
from subcon.store.sessions import Session

_RECENT_SECONDS = 86400
_LONGEST_BACKOFF = 900
_TRIES_BEFORE_REST = 3


class Due(NamedTuple):
    session: Session
    piggybacked: list[Session]  # their small talk may go along


class Schedule(NamedTuple):
    workspace: Workspace
    agent: AgentState
    root: str | None  # the project of the hook that we work for; None in a terminal

    def next_due(self) -> Due | None:
        store = self.workspace.store
        if agents.usage_today(store).turns >= self.workspace.settings.daily_cap:
            return None
        waiting = self._waiting()
        if self.agent.ref.is_letta:
            return next((Due(session, []) for session in waiting), None)
        # The user's own plan pays for each call, so small talk is not worth one by itself.
        trivial = {s: batching.is_trivial(store, self.agent.id, s) for s in waiting}
        for session, is_trivial in trivial.items():
            if self.root is None or not is_trivial:
                alike = (s for s in trivial if s.root == session.root and s != session)
                return Due(session, [other for other in alike if trivial[other]])
        return None

    def unresolved(self) -> list[Session]:
        """Sessions that have opened lately and have no conversation looked up."""
        if not self.agent.ref.is_letta:
            return []
        since = time.time() - _RECENT_SECONDS
        return list(self._allowed(bindings.unresolved(self.workspace.store, self.agent.id, since)))

    def _waiting(self) -> Iterator[Session]:
        """Oldest first, but a session whose batches keep failing must not hold up the others."""
        setbacks = outbox.setbacks(self.workspace.store, self.agent.id)
        ids = outbox.waiting_sessions(self.workspace.store, self.agent.id)
        ids.sort(key=lambda session: setbacks[session].failures if session in setbacks else 0)
        resting = {
            session
            for session, (failures, last, _) in setbacks.items()
            if self.root
            and failures >= _TRIES_BEFORE_REST
            and time.time() < last + backoff(failures)
        }
        # What follows a batch that may not have arrived must not overtake it.
        resting |= {batch.session for batch in outbox.in_doubt(self.workspace.store, self.agent.id)}
        return self._allowed(session for session in ids if session not in resting)

    def _allowed(self, ids: Iterable[int]) -> Iterator[Session]:
        for session in sessions.some(self.workspace.store, ids):
            if self.agent.ref.is_letta:
                is_held = legacy_plugin.is_enabled(session.folder)
            else:  # `claude` takes its gateway and account from the environment, which is ours
                is_held = self.root not in (None, session.root)
            if not is_held and not self.workspace.excludes(session):
                yield session


def backoff(failures: int) -> float:
    return float(min(2 ** min(failures, 20), _LONGEST_BACKOFF))
