"""Sending what is owed to one agent: each message once and in order, whatever fails."""

import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from subcon.backends.agent import Outcome, Turn
from subcon.backends.principles import SILENCE
from subcon.core.agent_choice import with_default_id
from subcon.core.capture.plugin_cursor import take_over
from subcon.core.delivery import batching
from subcon.core.delivery.channels import Channel, open_channel, sender_lock
from subcon.core.delivery.schedule import Schedule, backoff
from subcon.core.letta.setup import real_agent
from subcon.core.projects import checkout_of
from subcon.core.whisper.compose import flag_waiting, post_reply
from subcon.core.workspace import Workspace
from subcon.errors import AgentError, RefusedError, RejectedError, ThrottledError
from subcon.redaction.redact import redact_all
from subcon.store import agents, bindings, inbox, outbox, sessions
from subcon.store.database import transaction
from subcon.store.outbox import Batch
from subcon.store.sessions import Session
from subcon.values import DEFAULT_AGENT, AgentRef, Destination

STALE_SECONDS = 300
_LONGEST_DOUBT = 3600
_WORTH_WAITING = 10  # a worker sits out the rest of a backoff that is no longer than this

log = logging.getLogger(__name__)


class DeliveryContext(NamedTuple):
    """On whose behalf a delivery runs."""

    chosen: AgentRef | None  # the agent that the model settings are meant for
    root: str | None = None  # a hook's project; a terminal has none, and ignores any backoff
    on_turn: Callable[[str, list[str]], None] = lambda session, replies: None


def deliver(workspace: Workspace, agent: AgentRef, context: DeliveryContext) -> None:
    """Serve an agent until nothing is due. A failure is recorded, not raised."""
    while (sender := _Sender(workspace, agent, context)).has_work():
        # A worker can leave its work to the lock's holder only if that one will see it and do it.
        can_leave = context.root and agent.is_letta and agent.id != DEFAULT_AGENT
        with workspace.lock(sender_lock(sender.state), wait=not can_leave) as held:
            if not held or not (served := sender.run()):
                return
        agent = served  # look once more, for what others have left to us


class _Sender:
    def __init__(self, workspace: Workspace, agent: AgentRef, context: DeliveryContext) -> None:
        self.state = agents.ensure(workspace.store, agent)
        self._workspace, self._store, self._context = workspace, workspace.store, context
        self._schedule = Schedule(workspace, self.state, context.root)
        chosen = context.chosen and with_default_id(workspace.home, context.chosen)
        self._is_chosen = agent == chosen

    @cached_property
    def _channel(self) -> Channel:
        return open_channel(self._workspace, self.state)

    def has_work(self) -> bool:
        schedule = self._schedule
        if (
            outbox.in_doubt(self._store, self.state.id)
            or schedule.next_due()
            or schedule.unresolved()
        ):
            return True
        has_copy = self.state.refreshed > 0 and self._is_chosen
        is_stale = abs(time.time() - self.state.refreshed) > STALE_SECONDS
        return has_copy and (is_stale or self.state.failures > 0)

    def run(self) -> AgentRef | None:
        """Returns the agent to look at next, or None after a failure."""
        self.state = agents.ensure(self._store, self.state.ref)  # the last holder may have failed
        wait = self.state.retry_at - time.time() if self._context.root else 0
        if wait > _WORTH_WAITING:
            return None
        time.sleep(max(0, wait))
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
        doubts = [self._clear_up(batch) for batch in outbox.in_doubt(self._store, self.state.id)]
        while due := self._schedule.next_due():
            try:
                self._send(*due)
            except AgentError as error:
                outbox.record_setback(self._store, due.session.id, self.state.id, str(error))
                raise
        for session in self._schedule.unresolved():
            self._channel.conversation_for(session)
            self._flag_memory(session)
        for doubt in filter(None, doubts):
            raise doubt

    def _clear_up(self, batch: Batch) -> AgentError | None:
        """Recover a batch. If the server cannot say, only its own session has to wait."""
        try:
            self._recover(batch)
        except ThrottledError:
            raise
        except AgentError as error:
            if time.time() - batch.attempted < _LONGEST_DOUBT:
                return error
            outbox.requeue(self._store, batch.otid)  # better twice than never
        return None

    def _send(self, session: Session, piggybacked: list[Session]) -> None:
        store, agent = self._store, self.state.id
        for owed in outbox.waiting(store, agent, session.id, limit=1):
            take_over(self._workspace, session, Destination(self.state.ref, owed.tools))
        conversation = self._channel.conversation_for(session)
        load = batching.next_load(store, agent, session, piggybacked)
        batch = Batch(
            str(uuid.uuid4()), session.id, agent, load.tools, conversation.id, time.time()
        )
        with transaction(store):
            if not load.messages or not outbox.open_batch(store, batch, load.messages):
                return
            bindings.mark_handed_over(store, session.id)
        greeting = () if conversation.greeted else (batching.greeting(session),)
        turn = self._turn(batch, session)._replace(documents=greeting + load.documents)
        try:
            outcome = self._channel.agent.send(turn)
        except RejectedError as error:
            self._park(batch, session, error)
        except RefusedError:
            outbox.requeue(store, batch.otid)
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
        outbox.requeue(self._store, batch.otid)
        return False

    def _turn(self, batch: Batch, session: Session) -> Turn:
        from subcon.core.tools.toolbox import Toolbox  # as with the backends, only for a turn

        tools = Toolbox(batch.tools, checkout_of(Path(session.folder)))
        return Turn(batch.otid, batch.conversation, session.root, tools)

    def _settle(self, batch: Batch, session: Session, outcome: Outcome) -> None:
        store = self._store
        replies = spoken(outcome)
        with transaction(store):
            agents.record_turn(store, outcome.tokens)
            agents.record_delivery(store, self.state.id)
            if not (count := outbox.mark_sent(store, batch.otid)):
                return  # forgotten on the way, so its reply must not be kept either
            bindings.mark_greeted(store, session.id, batch.conversation)
            for block in outcome.edits:
                self._channel.agent.write_block(session.root, block)
            self.state = agents.ensure(store, self.state.ref)
            for reply in replies:
                post_reply(store, session.name, session.root, self.state.name, reply)
        log.info("Sent %d messages of session %s to %s.", count, session.name, self.state.ref)
        if replies:
            flag_waiting(self._workspace.home, session.name)
        self._context.on_turn(session.name, replies)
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
        delay = max(error.retry_after, backoff(failures + 1))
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
