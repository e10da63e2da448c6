"""Listing, choosing and opening agents at the user's request."""

import time
from typing import NamedTuple

from subcon.agent_ref import CLAUDE, AgentRef
from subcon.backends.base import Backend
from subcon.backends.letta.agent import require_memory
from subcon.backends.registry import open_backend
from subcon.clients.registry import DEFAULT_CLIENT
from subcon.core import legacy_plugin
from subcon.core.agent_choice import choose_agent, claude_agent, letta_agent, web_link
from subcon.core.capture.transcripts import all_transcripts, project_in
from subcon.core.delivery.upkeep import between_turns, refresh
from subcon.core.letta import setup
from subcon.core.letta.conversations import conversation_for
from subcon.core.projects import Project
from subcon.core.recall.references import only_match
from subcon.core.services.config import save_agent
from subcon.core.whereabouts import remember
from subcon.core.workspace import Workspace
from subcon.errors import MissingError, SubconError
from subcon.home import Home
from subcon.settings import AGENT_ID_FORM, Settings, is_agent_id, load_settings
from subcon.store import agents, bindings, sessions
from subcon.store.agents import AgentState
from subcon.store.database import transaction


class Listed(NamedTuple):
    id: str
    name: str
    model: str
    active: bool


class Opened(NamedTuple):
    session_id: str
    agent_id: str | None
    conversation_id: str | None
    url: str | None


def list_agents(workspace: Workspace, project: Project) -> list[Listed]:
    settings = workspace.settings
    active = choose_agent(workspace.home, settings, project).agent
    listed = []
    is_claude = active == claude_agent()
    if is_claude or not settings.server:
        listed.append(Listed(CLAUDE, "your claude command", settings.claude_model, is_claude))
    if settings.server:
        found = setup.connect(settings).agents()
        with transaction(workspace.store):
            for agent in found:
                ref = letta_agent(settings, agent.id)
                # Shell completion offers these names without asking the server.
                agents.set_name(workspace.store, agents.ensure(workspace.store, ref).id, agent.name)
                listed.append(Listed(agent.id, agent.name, agent.model, ref == active))
    return listed


def find_agent(settings: Settings, name: str) -> AgentRef:
    """The agent that an id, a name or `claude` stands for."""
    if name == CLAUDE:
        return claude_agent()
    server = setup.connect(settings)
    if is_agent_id(name):
        try:
            return letta_agent(settings, server.agent(name.lower()).id)
        except MissingError:
            raise SubconError(f"There is no {name}. `subcon agents list` shows the ids.") from None
    every = server.agents()
    found = [agent for agent in every if agent.name == name]
    found = found or [agent for agent in every if agent.name.casefold() == name.casefold()]
    if len(found) > 1:
        candidates = "".join(f"\n  {agent.id}  {agent.model}" for agent in found)
        raise SubconError(f"{len(found)} agents are named {name!r}. Give the id:{candidates}")
    if not found:
        raise SubconError(
            f"No agent is named {name!r}, and an id looks like {AGENT_ID_FORM}."
            " `subcon agents list` shows both."
        )
    return letta_agent(settings, found[0].id)


def use_agent(home: Home, name: str, project: Project | None) -> AgentRef | None:
    """Save a choice for one project or for all. `default` drops it. Returns the agent, if any."""
    root = project.root if project else None
    if project:
        remember(home, project)  # so that the choice follows it
    if name in ("none", "default"):
        save_agent(home, None if name == "default" else name, root)
        return None
    settings = load_settings(home)
    agent = find_agent(settings, name)
    if not agent.can.keep_local_memory:
        require_memory(setup.connect(settings), agent.id)
    save_agent(home, agent.id, root)
    return agent


def active_backend(workspace: Workspace, project: Project) -> tuple[AgentState, Backend]:
    """The project's agent, created first if it is the default one."""
    choice = choose_agent(workspace.home, workspace.settings, project)
    if choice.agent is None:
        raise SubconError(
            choice.problem or "No agent is active here. Choose one with `subcon agents use`."
        )
    state = agents.ensure(workspace.store, setup.real_agent(workspace, choice.agent))
    return state, open_backend(workspace.store, workspace.settings, state)


def open_session(workspace: Workspace, name: str, default: Project) -> Opened:
    """Resolve a session's agent and conversation now, as the worker would.

    `name` may be the start of an id. A session that is known stays in its own project.
    """
    store, settings = workspace.store, workspace.settings
    name, project = _find_session(workspace, name) or (name, default)
    choice = choose_agent(workspace.home, settings, project)
    if project.is_excluded(settings.exclude):
        raise SubconError(f"{project.folder} is excluded; see `subcon config`.")
    if not (choice.agent or choice.problem):
        return Opened(name, None, None, None)
    if legacy_plugin.holds_back(choice.agent, project.folder):
        raise SubconError(legacy_plugin.STILL_ENABLED)
    state, backend = active_backend(workspace, project)
    client = next((t.client for t in all_transcripts() if t.session == name), DEFAULT_CLIENT)
    with transaction(store):
        session = sessions.ensure(store, name, client.name, project.root, project.folder)
        bindings.bind(store, session.id, state.id, settings.letta_home, time.time())
    with between_turns(workspace, state, project.root):
        refresh(workspace, state, backend)
        conversation = conversation_for(workspace, state, backend, session).id or None
    return Opened(name, state.ref.id, conversation, web_link(state.ref, conversation))


def _find_session(workspace: Workspace, prefix: str) -> tuple[str, Project] | None:
    on_disk = (t for t in all_transcripts() if t.session.startswith(prefix))
    known = {t.session: project for t in on_disk if (project := project_in(workspace.home, t))}
    for session in sessions.oldest_first(workspace.store):
        if session.name.startswith(prefix):
            known[session.name] = Project(session.folder, session.root)
    return (name := only_match(prefix, known), known[name]) if known else None
