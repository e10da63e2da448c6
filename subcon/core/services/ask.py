"""Putting a question to the agent outside any session."""

import uuid
from collections.abc import Iterator
from pathlib import Path

from subcon.backends.agent import Turn
from subcon.core.delivery.channels import LettaChannel, between_turns
from subcon.core.delivery.sender import spoken
from subcon.core.projects import checkout_of, project_name, project_of
from subcon.core.services.agents import active_channel
from subcon.core.tools.toolbox import Toolbox
from subcon.core.workspace import Workspace
from subcon.errors import SubconError
from subcon.redaction.redact import redact
from subcon.store import agents
from subcon.store.database import transaction
from subcon.transcript import documents
from subcon.transcript.documents import PROSE_CHARACTERS

_CHECK = "This is a connection test. Change nothing, and answer with the word ok."


def ask(workspace: Workspace, folder: Path, question: str) -> list[str]:
    if len(question) > PROSE_CHARACTERS:
        raise SubconError(f"A question can have {PROSE_CHARACTERS} characters at most.")
    root = project_of(folder)
    state, channel = active_channel(workspace, root)
    text = documents.question(project_name(root), redact(question))
    tools = Toolbox(workspace.settings.tools, checkout_of(folder))
    with between_turns(workspace, state, root):
        channel.prepare(apply_settings=True)
        with channel.throwaway_conversation() as conversation:
            outcome = channel.agent.send(
                Turn(str(uuid.uuid4()), conversation, root, tools, (text,))
            )
        with transaction(workspace.store):
            agents.record_turn(workspace.store, outcome.tokens)
            agents.record_success(workspace.store, state.id)
            for block in outcome.edits:
                channel.agent.write_block(root, block)
        channel.copy_memory()
    return spoken(outcome)


def check(workspace: Workspace, folder: Path) -> Iterator[tuple[str, str]]:
    """Prove each link in turn, yielding what has passed. The first that fails raises."""
    state, channel = active_channel(workspace, project_of(folder))
    if isinstance(channel, LettaChannel):
        models = {model.handle for model in channel.server.models()}
        yield "key", f"accepted by {state.ref.server}"
        agent = channel.server.agent(state.ref.id)
        yield "agent", f"{agent.name} ({agent.id})"
        model = workspace.settings.model or agent.model
        if model not in models:
            raise SubconError(
                f"{state.ref.server} does not list the model {model}. Set LETTA_MODEL to one from"
                " `subcon agents models`."
            )
        yield "model", model
    ask(workspace, folder, _CHECK)
    yield "round trip", "the agent answered"
