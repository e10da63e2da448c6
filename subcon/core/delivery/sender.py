"""Sending what is pending for one agent: each message once and in order, whatever fails."""

import logging
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from subcon.agent_ref import DEFAULT_AGENT, AgentRef, Destination
from subcon.backends.base import Backend, Outcome, Turn
from subcon.backends.principles import SILENCE
from subcon.backends.registry import open_backend
from subcon.core import notices
from subcon.core.agent_choice import with_default_id
from subcon.core.capture.plugin_cursor import take_over
from subcon.core.delivery import batching
from subcon.core.delivery.schedule import WORTH_WAITING, Schedule
from subcon.core.delivery.upkeep import copy_memory, refresh, sender_lock
from subcon.core.git import checkout_of
from subcon.core.letta.conversations import conversation_for
from subcon.core.letta.setup import real_agent
from subcon.core.whisper.post import flag_waiting, post_reply
from subcon.core.workspace import Workspace
from subcon.errors import AgentError, KeyRefusedError, RefusedError, RejectedError
from subcon.locks import queue_name, sole_waiter
from subcon.redaction.redact import redact_all
from subcon.store import agents, bindings, failures, outbox, sessions
from subcon.store.agents import AgentState
from subcon.store.database import transaction
from subcon.store.failures import WHOLE_AGENT
from subcon.store.maintenance import require_ready
from subcon.store.outbox import Batch
from subcon.store.sessions import Session

_LONGEST_DOUBT = 3600

log = logging.getLogger(__name__)


class DeliveryContext(NamedTuple):
    """On whose behalf a delivery runs."""

    chosen: AgentRef | None  # the agent that the model settings are meant for
    root: str | None = None  # a hook's project; a terminal has none, and ignores any backoff
    on_turn: Callable[[str, list[str]], None] = lambda session, replies: None


def deliver(workspace: Workspace, agent: AgentRef, context: DeliveryContext) -> None:
    """Serve an agent until nothing is due. A failure is recorded, not raised."""
    failed: set[int] = set()
    while (sender := _Sender(workspace, agent, context, failed)).has_work():
        with _our_turn(workspace, sender.state, context.root) as is_ours:
            if not is_ours or not (served := sender.run()):
                return
        agent = served  # look once more, for what others have left to us


@contextmanager
def _our_turn(workspace: Workspace, state: AgentState, root: str | None) -> Iterator[bool]:
    """False if a worker can leave its work to another, which will see it and do it."""
    lock = sender_lock(state)
    if root and (state.ref.can.borrow_login or state.ref.id == DEFAULT_AGENT):
        # The lock's holder will not, but one that waits for it with the same project's hook will.
        with sole_waiter(workspace.home.lock_file(queue_name(lock, root))) as stop_waiting:
            if not stop_waiting:
                yield False
                return
            with workspace.lock(lock):
                stop_waiting()
                yield True
    else:
        with workspace.lock(lock, wait=not root) as is_held:
            yield is_held


class _Sender:
    def __init__(
        self, workspace: Workspace, agent: AgentRef, context: DeliveryContext, failed: set[int]
    ) -> None:
        self.state = agents.ensure(workspace.store, agent)
        self._workspace, self._store, self._context = workspace, workspace.store, context
        self._schedule = Schedule(workspace, self.state, context.root, failed)
        chosen = context.chosen and with_default_id(workspace.home, context.chosen)
        self._is_chosen = agent == chosen

    @cached_property
    def _backend(self) -> Backend:
        return open_backend(self._store, self._workspace.settings, self.state)

    def has_work(self) -> bool:
        schedule = self._schedule
        if schedule.in_doubt() or schedule.next_due() or schedule.unresolved():
            return True
        has_copy = self.state.refreshed > 0 and self._is_chosen
        is_failing = WHOLE_AGENT in failures.of_agent(self._store, self.state.id)
        return has_copy and (self.state.is_stale or is_failing)

    def run(self) -> AgentRef | None:
        """Returns the agent to look at next, or None if it has failed."""
        if (wait := self._schedule.backoff(WHOLE_AGENT)) > WORTH_WAITING:
            return None
        time.sleep(wait)
        try:
            if self.state.ref.id == DEFAULT_AGENT:
                return real_agent(self._workspace, self.state.ref)
            self._serve()
        except AgentError as error:
            self._record_failure(WHOLE_AGENT, error)
            return None
        failures.clear(self._store, self.state.id)
        return self.state.ref

    def _serve(self) -> None:
        workspace, schedule = self._workspace, self._schedule
        refresh(workspace, self.state, self._backend, apply_settings=self._is_chosen)
        for batch in schedule.in_doubt():
            with self._trying(batch.session):
                self._clear_up(batch)
        while due := schedule.next_due():
            time.sleep(schedule.backoff(due.session.id))
            with self._trying(due.session.id):
                self._send(*due)
        for session in schedule.unresolved():
            conversation_for(workspace, self.state, self._backend, session)
            self._flag_memory(session)

    @contextmanager
    def _trying(self, session: int) -> Iterator[None]:
        """A failure backs off only this session, unless the server says that it concerns all."""
        try:
            yield
        except AgentError as error:
            if error.concerns_all:
                raise
            self._schedule.failed.add(session)
            self._record_failure(session, error)

    def _clear_up(self, batch: Batch) -> None:
        try:
            self._recover(batch)
        except AgentError as error:
            is_recent = abs(time.time() - batch.attempted) < _LONGEST_DOUBT
            if is_recent or error.concerns_all:
                raise
            outbox.requeue(self._store, batch.otid)  # better twice than never

    def _send(self, session: Session, piggybacked: list[Session]) -> None:
        store, agent = self._store, self.state.id
        for pending in outbox.waiting(store, agent, session.id, limit=1):
            take_over(self._workspace, session, Destination(self.state.ref, pending.tools))
        conversation = conversation_for(self._workspace, self.state, self._backend, session)
        load = batching.next_load(store, agent, session, piggybacked)
        batch = Batch(
            str(uuid.uuid4()), session.id, agent, load.tools, conversation.id, time.time()
        )
        require_ready(self._workspace.home.journal)  # the session may just have been forgotten
        with transaction(store):
            if not load.messages or not outbox.open_batch(store, batch, load.messages):
                return
            bindings.mark_handed_over(store, session.id)
        greeting = () if conversation.greeted else (batching.greeting(session),)
        turn = self._turn(batch, session)._replace(documents=greeting + load.documents)
        try:
            outcome = self._backend.send(turn)
        except RejectedError as error:
            outbox.park(store, batch.otid, str(error))
            notices.post(self._workspace.home, notices.parked(str(error)))
        except RefusedError:
            outbox.requeue(store, batch.otid)
            raise
        except AgentError as error:
            with suppress(AgentError):  # if the server cannot say now, the batch stays in doubt
                if self._recover(batch) and not error.account_wide:
                    return
            raise
        else:
            self._mark_sent(batch, session, outcome)

    def _recover(self, batch: Batch) -> bool:
        """Mark a batch that did arrive as sent, or let its messages wait again."""
        for session in sessions.some(self._store, [batch.session]):
            if outcome := self._backend.recover(self._turn(batch, session), batch.attempted):
                self._mark_sent(batch, session, outcome)
                return True
        outbox.requeue(self._store, batch.otid)
        return False

    def _turn(self, batch: Batch, session: Session) -> Turn:
        from subcon.core.tools.toolbox import Toolbox  # as with the back ends, only for a turn

        tools = Toolbox(batch.tools, checkout_of(Path(session.folder)))
        on_move = partial(self._move, batch, session)
        return Turn(batch.otid, batch.conversation, session.root, tools, on_move=on_move)

    def _move(self, batch: Batch, session: Session, conversation: str) -> None:
        with transaction(self._store):
            bindings.move_conversation(self._store, batch.otid, conversation)
        conversation_for(self._workspace, self.state, self._backend, session)  # writes the map

    def _mark_sent(self, batch: Batch, session: Session, outcome: Outcome) -> None:
        store = self._store
        replies = spoken(outcome)
        with transaction(store):
            agents.record_turn(store, outcome.tokens)
            agents.record_delivery(store, self.state.id)
            failures.clear(store, self.state.id, session.id)
            bindings.mark_greeted(store, batch.otid)
            if not (count := outbox.mark_sent(store, batch.otid)):
                return  # forgotten on the way, so its reply must not be kept either
            for block in outcome.edits:
                self._backend.write_block(session.root, block)
            self.state = agents.ensure(store, self.state.ref)
            for reply in replies:
                post_reply(store, session.name, session.root, self.state.name, reply)
        log.info("Sent %d messages of session %s to %s.", count, session.name, self.state.ref)
        for news in outcome.news:
            notices.post(self._workspace.home, news)
        if replies:
            flag_waiting(self._workspace.home, session.name)
        self._context.on_turn(session.name, replies)
        copy_memory(self._workspace, self.state, self._backend)
        self._flag_memory(session)

    def _flag_memory(self, session: Session) -> None:
        if self._workspace.settings.mode == "full":
            flag_waiting(self._workspace.home, session.name)

    def _record_failure(self, session: int | None, error: AgentError) -> None:
        log.warning("%s It will be tried again.", error)
        with transaction(self._store):
            if error.tokens:
                agents.record_turn(self._store, error.tokens)
            if isinstance(error, KeyRefusedError):
                agents.record_refusal(self._store, self.state.id)
            failures.record(self._store, self.state.id, session, error)


def spoken(outcome: Outcome) -> list[str]:
    """An agent's replies, without its silences, and safe to store and show."""
    replies = (reply.replace(SILENCE, "").strip() for reply in redact_all(outcome.replies))
    return [reply for reply in replies if reply.strip("`*_. ")]
