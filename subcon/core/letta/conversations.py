"""Finding the Letta conversation for a session: upgrading legacy entries, then resolving."""

import logging
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from subcon.agent_ref import AgentRef
from subcon.backends.base import Backend, Conversations
from subcon.clients.glance import TITLES
from subcon.core import notices
from subcon.core.capture.plugin_cursor import state_folders
from subcon.core.letta import conversation_map
from subcon.core.letta.conversation_map import FILE_NAME, ConversationMap, Entry
from subcon.core.projects import project_name
from subcon.core.workspace import Workspace
from subcon.errors import SubconError
from subcon.store import agents, bindings, blocks, journal
from subcon.store.agents import AgentState
from subcon.store.bindings import Conversation
from subcon.store.sessions import Session

log = logging.getLogger(__name__)


def upgrade(legacy: Entry, owner: str | None, create: Callable[[], Entry]) -> Entry:
    """The object form of a legacy entry, given who the server says owns its conversation."""
    return Entry(legacy.conversation, owner) if owner else create()


def conversation_for(
    workspace: Workspace, agent: AgentState, backend: Backend, session: Session
) -> Conversation:
    """Where a session's next batch goes."""
    if not (server := backend.conversations):
        return Conversation("", greeted=True)
    memory = f"{zlib.crc32(ascii(blocks.read(workspace.store, agent.id, '')).encode()):x}"
    conversation = _resolve(workspace, server, session, agent, memory)
    if conversation.memory != memory:
        # A conversation keeps seeing the blocks as they were when it was last compiled.
        server.recompile(conversation.id)
        conversation = conversation._replace(memory=memory)
        bindings.save_conversation(workspace.store, session.id, agent.id, conversation)
    return conversation


def _resolve(
    workspace: Workspace, server: Conversations, session: Session, agent: AgentState, memory: str
) -> Conversation:
    """Find or create it. `memory` is the digest of the blocks, which a new one starts with."""
    store = workspace.store
    folder, *strays = state_folders(workspace, session)
    known = bindings.conversation(store, session.id, agent.id)
    binding = bindings.get(store, session.id)
    # What is still pending for a session's former agent must leave the map to its present one.
    is_current = binding.agent in (None, agent.id)
    created: list[str] = []

    def create() -> Entry:
        summary = f"{TITLES[session.client]} session {session.name} in {project_name(session.root)}"
        created.append(server.create_conversation(agent.ref.id, summary))
        return Entry(created[-1], agent.ref.id)

    entry = mapped = _mapped(workspace, session, folder / FILE_NAME)
    if known and not (known.mapped and is_current):  # the map has no say about this one
        entry = Entry(known.id, agent.ref.id)
    elif not (entry or known):
        entry = _strayed(session, strays)
    if entry and entry.agent is None:
        entry = upgrade(entry, server.owner_of(entry.conversation), create)
    if entry and entry.agent != agent.ref.id:
        log.info("Session %s changes from %s to %s.", session.name, entry.agent, agent.ref.id)
        _remember_former(workspace, session, agent.ref, entry)
        entry = None
    # An App Server numbers its conversations, so an id from another server may be in use here.
    if entry is None or not (created or server.owner_of(entry.conversation) == agent.ref.id):
        entry = create()

    if not known or known.id != entry.conversation:
        greeted = not created and journal.has_sent(store, session.id)
        known = Conversation(entry.conversation, greeted, memory if created else "")
        bindings.save_conversation(store, session.id, agent.id, known)
    if is_current and not (known.mapped and entry == mapped):
        is_written = _write(workspace, session, folder / FILE_NAME, entry, not binding.resolved)
        known = known._replace(mapped=is_written)
        bindings.save_conversation(store, session.id, agent.id, known)
    bindings.mark_resolved(store, session.id, agent.id)
    return known


def _mapped(workspace: Workspace, session: Session, path: Path) -> Entry | None:
    with suppress(OSError):
        try:
            return ConversationMap(path).get(session.name)
        except SubconError:
            if aside := conversation_map.set_aside_if_damaged(path):
                notices.post(
                    workspace.home, f"{path} could not be parsed, so it was moved to {aside.name}."
                )
    return None


def _write(workspace: Workspace, session: Session, path: Path, entry: Entry, tell: bool) -> bool:
    """The store knows the conversation too, so a project that cannot take the map stops nothing."""
    if path.is_relative_to(session.folder) and not os.path.isdir(session.folder):
        return False  # a deleted project is not made again
    try:
        with conversation_map.editing(path) as conversations:
            if conversations.get(session.name) != entry:
                conversations.put(session.name, entry)
    except (OSError, SubconError) as error:
        if tell:
            notices.post(
                workspace.home, f"Turns are delivered, but {path} cannot be written: {error}"
            )
        return False
    return True


def _strayed(session: Session, folders: list[Path]) -> Entry | None:
    """An entry that the plugin wrote where the model had changed directory to."""
    for folder in folders:
        with suppress(SubconError, OSError):
            if entry := ConversationMap(folder / FILE_NAME).get(session.name):
                return entry
    return None


def _remember_former(
    workspace: Workspace, session: Session, present: AgentRef, entry: Entry
) -> None:
    store = workspace.store
    former = agents.ensure(store, present._replace(id=entry.agent or "")).id
    if not bindings.conversation(store, session.id, former):
        conversation = Conversation(entry.conversation, greeted=True, mapped=True)
        bindings.save_conversation(store, session.id, former, conversation)
