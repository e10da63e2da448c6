"""Sending what is owed to one agent: each message once and in order, whatever fails."""

import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from subcon.backends.agent import Outcome, Turn
from subcon.backends.principles import SILENCE
from subcon.core import batching, plugin
from subcon.core.channels import Channel, open_channel, sender_lock
from subcon.core.handover import hand_over
from subcon.core.letta_setup import real_agent
from subcon.core.projects import checkout_of
from subcon.core.tools.toolbox import Toolbox
from subcon.core.whispers import flag_waiting, post_reply
from subcon.core.workspace import Workspace
from subcon.errors import AgentError, RefusedError, RejectedError
from subcon.redaction.redact import redact_all
from subcon.store import agents, attachments, inbox, outbox, sessions
from subcon.store.agents import AgentState
from subcon.store.database import transaction
from subcon.store.outbox import Batch
from subcon.store.sessions import Session
from subcon.values import DEFAULT_AGENT, AgentRef, Destination

STALE_SECONDS = 300
_LONGEST_BACKOFF = 900
_WORTH_WAITING = 10  # a worker sits out the rest of a backoff that is no longer than this
_RECENT_SECONDS = 86400

log = logging.getLogger(__name__)

OnTurn = Callable[[str, list[str]], None]  # the session, and what the agent said


def deliver(
    workspace: Workspace,
    agent: AgentRef,
    *,
    is_chosen: bool,
    now: bool = False,
    on_turn: OnTurn = lambda session, replies: None,
) -> None:
    """Serve an agent until nothing is due. A failure is recorded, not raised.

    `is_chosen` says that the settings are meant for this agent and not for its successor.
    `now` ignores backoff and batching, and waits for another sender to finish.
    """
    while True:
        sender = _Sender(workspace, agents.ensure(workspace.store, agent), is_chosen, now, on_turn)
        if not sender.has_work():
            return
        with workspace.lock(
            sender_lock(sender.state), wait=now or agent.id == DEFAULT_AGENT
        ) as held:
            if not held or not (served := sender.run()):
                return
        # A worker that found the lock taken has left its work to us, so look once more.
        agent = served


class _Sender:
    def __init__(
        self, workspace: Workspace, state: AgentState, is_chosen: bool, now: bool, on_turn: OnTurn
    ) -> None:
        self.state = state
        self._workspace, self._store = workspace, workspace.store
        self._is_chosen, self._now, self._on_turn = is_chosen, now, on_turn

    @cached_property
    def _channel(self) -> Channel:
        return open_channel(self._workspace, self.state)

    def has_work(self) -> bool:
        if outbox.in_doubt(self._store, self.state.id) or self._next_due() or self._unresolved():
            return True
        has_copy = self.state.refreshed > 0 and self._is_chosen
        is_stale = abs(time.time() - self.state.refreshed) > STALE_SECONDS
        return has_copy and (is_stale or self.state.failures > 0)

    def run(self) -> AgentRef | None:
        """Returns the agent to look at next, or None after a failure."""
        self.state = agents.ensure(self._store, self.state.ref)  # the last holder may have failed
        backoff = 0 if self._now else self.state.retry_at - time.time()
        if backoff > _WORTH_WAITING:
            return None
        time.sleep(max(0, backoff))
        try:
            if self.state.ref.id == DEFAULT_AGENT:
                return real_agent(self._workspace, self.state.ref)
            self._serve()
        except AgentError as error:
            self._back_off(error)
            return None
        agents.record_success(self._store, self.state.id)
        return self.state.ref

    def _serve(self) -> None:
        self._channel.prepare(apply_settings=self._is_chosen)
        for batch in outbox.in_doubt(self._store, self.state.id):
            self._recover(batch)
        while due := self._next_due():
            self._send(*due)
        for session in self._unresolved():
            self._channel.conversation_for(session)
            self._flag_memory(session)

    def _may_send(self, session: Session) -> bool:
        if self._workspace.excludes(session):
            return False
        return not (self.state.ref.is_letta and plugin.is_enabled(session.folder))

    def _unresolved(self) -> list[Session]:
        if not self.state.ref.is_letta:
            return []
        ids = attachments.unresolved(self._store, self.state.id, time.time() - _RECENT_SECONDS)
        return list(filter(self._may_send, sessions.some(self._store, ids)))

    def _next_due(self) -> tuple[Session, list[Session]] | None:
        """The session that has waited longest, and those whose small talk may ride along."""
        store, agent = self._store, self.state.id
        if agents.usage_today(store).turns >= self._workspace.settings.daily_cap:
            return None
        waiting = filter(
            self._may_send, sessions.some(store, outbox.waiting_sessions(store, agent))
        )
        if self.state.ref.is_letta:
            return next(((session, []) for session in waiting), None)
        # The user's own plan pays for each call, so small talk is not worth one by itself.
        trivial = {session: batching.is_trivial(store, agent, session) for session in waiting}
        for session in trivial:
            if self._now or not trivial[session]:
                return session, [
                    s for s in trivial if trivial[s] and s != session and s.root == session.root
                ]
        return None

    def _send(self, session: Session, riders: list[Session]) -> None:
        store, agent = self._store, self.state.id
        for owed in outbox.waiting(store, agent, session.id, limit=1):
            hand_over(self._workspace, session, Destination(self.state.ref, owed.tools))
        conversation = self._channel.conversation_for(session)
        load = batching.next_load(store, agent, session, riders)
        batch = Batch(
            str(uuid.uuid4()), session.id, agent, load.tools, conversation.id, time.time()
        )
        with transaction(store):
            if not load.messages or not outbox.open_batch(store, batch, load.messages):
                return
            attachments.mark_handed_over(store, session.id)
        greeting = () if conversation.greeted else (batching.greeting(session),)
        turn = self._turn(batch, session)._replace(documents=greeting + load.documents)
        try:
            outcome = self._channel.agent.send(turn)
        except RejectedError as error:
            self._park(batch, session, error)
        except RefusedError:
            outbox.dissolve(store, batch.otid)
            raise
        except AgentError:
            with suppress(AgentError):  # if the server cannot say now, the batch stays in doubt
                if self._recover(batch):
                    return
            raise
        else:
            self._settle(batch, session, outcome)

    def _recover(self, batch: Batch) -> bool:
        """Settle a batch that did arrive, or let its messages wait again."""
        for session in sessions.some(self._store, [batch.session]):
            if outcome := self._channel.agent.recover(self._turn(batch, session), batch.attempted):
                self._settle(batch, session, outcome)
                return True
        outbox.dissolve(self._store, batch.otid)
        return False

    def _turn(self, batch: Batch, session: Session) -> Turn:
        tools = Toolbox(batch.tools, checkout_of(Path(session.folder)))
        return Turn(batch.otid, batch.conversation, session.root, tools)

    def _settle(self, batch: Batch, session: Session, outcome: Outcome) -> None:
        store = self._store
        replies = spoken(outcome)
        with transaction(store):
            agents.record_turn(store, outcome.tokens)
            agents.record_delivery(store, self.state.id)
            if not (count := outbox.settle(store, batch.otid)):
                return  # forgotten on the way, so its reply must not be kept either
            attachments.mark_greeted(store, session.id, batch.conversation)
            for block in outcome.edits:
                self._channel.agent.write_block(session.root, block)
            self.state = agents.ensure(store, self.state.ref)
            for reply in replies:
                post_reply(store, session.name, session.root, self.state.name, reply)
        log.info("Sent %d messages of session %s to %s.", count, session.name, self.state.ref)
        if replies:
            flag_waiting(self._workspace.home, session.name)
        self._on_turn(session.name, replies)
        self._channel.copy_memory()
        self._flag_memory(session)

    def _flag_memory(self, session: Session) -> None:
        if self._workspace.settings.mode == "full":
            flag_waiting(self._workspace.home, session.name)

    def _park(self, batch: Batch, session: Session, error: RejectedError) -> None:
        news = f"A batch was parked, and `subcon sync --retry` tries it again. {error}"
        log.warning("Session %s: %s", session.name, news)
        with transaction(self._store):
            outbox.park(self._store, batch.otid, str(error))
            inbox.post(self._store, "notice", [news], session.name)

    def _back_off(self, error: AgentError) -> None:
        failures = agents.ensure(self._store, self.state.ref).failures
        delay = max(error.retry_after, min(2 ** min(failures + 1, 20), _LONGEST_BACKOFF))
        log.warning("%s The next try is in %d s or later.", error, delay)
        with transaction(self._store):
            if error.tokens:
                agents.record_turn(self._store, error.tokens)
            agents.record_failure(
                self._store, self.state.id, str(error), error.lasting, time.time() + delay
            )


def spoken(outcome: Outcome) -> list[str]:
    """An agent's replies, without its silences, and safe to store and show."""
    replies = (reply.replace(SILENCE, "").strip() for reply in redact_all(outcome.replies))
    return [reply for reply in replies if reply.strip("`*_. ")]
