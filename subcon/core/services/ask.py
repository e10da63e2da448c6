"""Putting a question to the agent outside any session."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from subcon.backends.base import Conversations, Turn
from subcon.core import notices
from subcon.core.delivery.sender import spoken
from subcon.core.delivery.upkeep import between_turns, copy_memory, refresh
from subcon.core.git import checkout_of
from subcon.core.projects import Project, project_name
from subcon.core.services.agents import active_backend
from subcon.core.tools.toolbox import Toolbox
from subcon.core.workspace import Workspace
from subcon.errors import AgentError, SubconError
from subcon.redaction.redact import redact
from subcon.store import agents, failures
from subcon.store.database import transaction
from subcon.transcript import documents
from subcon.transcript.documents import PROSE_CHARACTERS

_CHECK = "This is a connection test. Change nothing, and answer with the word ok."


def ask(
    workspace: Workspace, project: Project, question: str, *, is_check: bool = False
) -> list[str]:
    if len(question) > PROSE_CHARACTERS:
        raise SubconError(f"A question can have {PROSE_CHARACTERS} characters at most.")
    store, root = workspace.store, project.root
    state, backend = active_backend(workspace, project)
    text = documents.question(project_name(root), redact(question))
    tools = Toolbox(workspace.settings.tools, checkout_of(Path(project.folder)))
    with between_turns(workspace, state, root):
        refresh(workspace, state, backend)
        with _throwaway_conversation(backend.conversations, state.ref.id) as conversation:
            turn = Turn(str(uuid.uuid4()), conversation, root, tools, (text,), is_check=is_check)
            outcome = backend.send(turn)
        with transaction(store):
            agents.record_turn(store, outcome.tokens)
            failures.clear(store, state.id)
            for block in outcome.edits:
                backend.write_block(root, block)
        copy_memory(workspace, state, backend)
    for news in outcome.news:
        notices.post(workspace.home, news)
    return spoken(outcome)


def check(workspace: Workspace, project: Project) -> Iterator[tuple[str, str]]:
    """Prove each link in turn, yielding what has passed. The first that fails raises."""
    yield from active_backend(workspace, project)[1].check()
    ask(workspace, project, _CHECK, is_check=True)
    yield "round trip", "the agent answered"


@contextmanager
def _throwaway_conversation(server: Conversations | None, agent: str) -> Iterator[str]:
    conversation = server.create_conversation(agent, "A question from subcon") if server else ""
    try:
        yield conversation
    finally:
        with suppress(AgentError):
            if server:
                server.delete_conversation(conversation)
