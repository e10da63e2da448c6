"""Keeping what subcon knows of an agent up to date, and taking turns with it."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from subcon.backends.base import Backend
from subcon.core import notices
from subcon.core.sessions.start_worker import start_worker
from subcon.core.workspace import Workspace
from subcon.redaction.redact import redact_all
from subcon.store import agents, bindings, blocks, outbox
from subcon.store.agents import AgentState
from subcon.store.blocks import Block
from subcon.store.database import transaction


def sender_lock(state: AgentState) -> str:
    """Two turns at once on one agent would lose each other's memory edits."""
    return f"agent-{zlib.crc32(f'{state.ref}{state.ref.account}'.encode()):x}"


@contextmanager
def between_turns(workspace: Workspace, state: AgentState, root: str) -> Iterator[None]:
    """Have the agent to oneself, for something other than delivery."""
    try:
        with workspace.lock(sender_lock(state)):
            yield
    finally:
        # A worker that found the lock taken has left its work to the holder, which was us.
        has_turns = outbox.waiting_sessions(workspace.store, state.id)
        if has_turns and not state.ref.can.borrow_login and workspace.settings.background:
            start_worker(workspace.home, root)


def refresh(
    workspace: Workspace, state: AgentState, backend: Backend, *, apply_settings: bool = True
) -> None:
    name, news = backend.prepare(apply_settings=apply_settings)
    agents.set_name(workspace.store, state.id, name)
    if news and bindings.unresolved(workspace.store, state.id, 0):  # so, once for each session
        notices.post(workspace.home, news)
    copy_memory(workspace, state, backend)


def copy_memory(workspace: Workspace, state: AgentState, backend: Backend) -> None:
    """Put the agent's present blocks where hooks can read them."""
    if not state.ref.can.keep_local_memory:
        texts = redact_all([text for block in backend.blocks("") for text in block])
        with transaction(workspace.store):
            blocks.replace_copy(workspace.store, state.id, map(Block, texts[::2], texts[1::2]))
