"""An agent as delivery sees it: the backend, with the upkeep that its kind needs.

A backend is imported when its channel is opened, since most workers have nothing to send.
"""

import logging
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Protocol

from subcon.backends.agent import Agent
from subcon.core.letta import conversations, setup
from subcon.core.sessions.start_worker import start_worker
from subcon.core.workspace import Workspace
from subcon.errors import AgentError, MissingError, RejectedError
from subcon.redaction.redact import redact_all
from subcon.store import agents, bindings, blocks, inbox, outbox
from subcon.store.agents import AgentState
from subcon.store.bindings import Conversation
from subcon.store.database import transaction
from subcon.store.sessions import Session
from subcon.values import Block

log = logging.getLogger(__name__)


class Channel(Protocol):
    @property
    def agent(self) -> Agent: ...

    def prepare(self, *, apply_settings: bool) -> None:
        """Bring what is known of the agent up to date, before anything is sent."""

    def conversation_for(self, session: Session) -> Conversation:
        """Where the session's next batch goes."""

    def throwaway_conversation(self) -> AbstractContextManager[str]:
        """A place for one turn that belongs to no session."""

    def copy_memory(self) -> None:
        """Put the agent's present blocks where hooks can read them."""


def open_channel(workspace: Workspace, state: AgentState) -> Channel:
    return LettaChannel(workspace, state) if state.ref.is_letta else ClaudeChannel(workspace, state)


def sender_lock(state: AgentState) -> str:
    """Two turns at once on one agent would lose each other's memory edits."""
    return f"agent-{zlib.crc32(str(state.ref).encode()):x}"


@contextmanager
def between_turns(workspace: Workspace, state: AgentState, root: str) -> Iterator[None]:
    """Have the agent to oneself, for something other than delivery."""
    try:
        with workspace.lock(sender_lock(state)):
            yield
    finally:
        # A worker that found the lock taken has left its work to the holder, which was us.
        has_turns = outbox.waiting_sessions(workspace.store, state.id)
        if has_turns and state.ref.is_letta and workspace.settings.background:
            start_worker(workspace.home, root)


class LettaChannel:
    def __init__(self, workspace: Workspace, state: AgentState) -> None:
        from subcon.backends.letta.agent import LettaAgent

        self._workspace, self._state = workspace, state
        self.server = setup.connect(workspace.settings)
        self.agent = LettaAgent(self.server.connection, state.ref.id)
        self._memory = ""

    def prepare(self, *, apply_settings: bool) -> None:
        store, settings = self._workspace.store, self._workspace.settings
        info = self.server.agent(self._state.ref.id)
        agents.set_name(store, self._state.id, info.name)
        if apply_settings:
            try:
                setup.apply_model(self.server, info, settings.model, settings.context_window)
            except (MissingError, RejectedError) as error:
                news = f"The agent stays on {info.model}: {error}"
                log.warning("%s", news)
                if bindings.unresolved(store, self._state.id, 0):  # so, once a session
                    inbox.post(store, "notice", [news])
        self.copy_memory()

    def conversation_for(self, session: Session) -> Conversation:
        conversation = conversations.resolve(
            self._workspace, self.server, session, self._state, self._memory
        )
        if conversation.memory != self._memory:
            # A conversation keeps seeing the blocks as they were when it was last compiled.
            self.server.recompile(conversation.id)
            conversation = conversation._replace(memory=self._memory)
            bindings.save_conversation(
                self._workspace.store, session.id, self._state.id, conversation
            )
        return conversation

    @contextmanager
    def throwaway_conversation(self) -> Iterator[str]:
        conversation = self.server.create_conversation(self._state.ref.id, "A question from subcon")
        try:
            yield conversation
        finally:
            with suppress(AgentError):
                self.server.delete_conversation(conversation)

    def copy_memory(self) -> None:
        current = self.agent.blocks("")
        self._memory = f"{zlib.crc32(ascii(current).encode()):x}"
        texts = redact_all([text for block in current for text in block])
        with transaction(self._workspace.store):
            copies = map(Block, texts[::2], texts[1::2])
            blocks.replace_copy(self._workspace.store, self._state.id, copies)


class ClaudeChannel:
    """The claude agent lives in the store and has no conversations, so it needs no upkeep."""

    def __init__(self, workspace: Workspace, state: AgentState) -> None:
        from subcon.backends.claude import ClaudeAgent

        self._store, self._state = workspace.store, state
        self.agent = ClaudeAgent(workspace.store, workspace.settings, state.id)

    def prepare(self, *, apply_settings: bool) -> None:
        agents.set_name(self._store, self._state.id, "subcon")

    def conversation_for(self, session: Session) -> Conversation:
        return Conversation("", greeted=True)

    def throwaway_conversation(self) -> AbstractContextManager[str]:
        return nullcontext("")

    def copy_memory(self) -> None:
        pass
