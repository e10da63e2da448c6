"""Whose turn it is to be sent to an agent."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from subcon.core import legacy_plugin
from subcon.core.delivery import batching
from subcon.core.workspace import Workspace
from subcon.store import agents, bindings, failures, outbox, sessions
from subcon.store.agents import AgentState
from subcon.store.outbox import Batch
from subcon.store.sessions import Session

WORTH_WAITING = 10  # a worker sits out the rest of a backoff that is no longer than this
_RECENT_SECONDS = 86400
_MOST_FAILED = 3  # past this, the fault is hardly the sessions'


class Due(NamedTuple):
    session: Session
    piggybacked: list[Session]  # their small talk may go along


class Schedule(NamedTuple):
    workspace: Workspace
    agent: AgentState
    root: str | None  # the project of the hook that we work for; None in a terminal
    failed: set[int]  # the sessions that have had their try in this delivery

    def backoff(self, session: int | None) -> float:
        """Seconds until the agent, or a session, may be tried again. A terminal never waits."""
        failure = failures.of_agent(self.workspace.store, self.agent.id).get(session)
        return failure.seconds_left if failure and self.root else 0

    def in_doubt(self) -> list[Batch]:
        batches = outbox.in_doubt(self.workspace.store, self.agent.id)
        return [batch for batch in batches if self._is_worth_trying(batch.session)]

    def next_due(self) -> Due | None:
        store = self.workspace.store
        is_capped = agents.usage_today(store).turns >= self.workspace.settings.daily_cap
        if is_capped or len(self.failed) >= _MOST_FAILED:
            return None
        waiting = self._waiting()
        if not self.agent.ref.can.borrow_login:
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
        if not self.agent.ref.can.keep_conversations:
            return []
        since = time.time() - _RECENT_SECONDS
        return list(self._allowed(bindings.unresolved(self.workspace.store, self.agent.id, since)))

    def _waiting(self) -> Iterator[Session]:
        """Oldest first, but a session whose batches keep failing must not hold up the others."""
        store = self.workspace.store
        failing = failures.of_agent(store, self.agent.id)
        ids = outbox.waiting_sessions(store, self.agent.id)
        ids.sort(key=lambda session: failing[session].tries if session in failing else 0)
        # What follows a batch that may not have arrived must not overtake it.
        held = {batch.session for batch in outbox.in_doubt(store, self.agent.id)}
        return self._allowed(session for session in ids if session not in held)

    def _is_worth_trying(self, session: int) -> bool:
        return session not in self.failed and self.backoff(session) <= WORTH_WAITING

    def _allowed(self, ids: Iterable[int]) -> Iterator[Session]:
        for session in sessions.some(self.workspace.store, filter(self._is_worth_trying, ids)):
            # A borrowed login takes its gateway and account from the environment, which is ours.
            is_foreign = self.agent.ref.can.borrow_login and self.root not in (None, session.root)
            is_held = legacy_plugin.holds_back(self.agent.ref, session.folder)
            if not (is_foreign or is_held or self.workspace.excludes(session)):
                yield session
