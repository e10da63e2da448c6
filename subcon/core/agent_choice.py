"""Which agent serves a project, decided from local state alone."""

from pathlib import Path
from typing import NamedTuple

from subcon.agent_ref import CLAUDE, DEFAULT_AGENT, AgentRef, Destination
from subcon.core import legacy_plugin
from subcon.core.projects import Project
from subcon.errors import SubconError
from subcon.files import read_json_object
from subcon.home import Home, claude_config_dir
from subcon.settings import LETTA_CLOUD, UNTRUSTED, Settings, is_agent_id, is_websocket

# With one of these mistyped, any guess might send a transcript to the wrong place.
_DECIDING = (UNTRUSTED, "agent_id", "agent", "project_agents", "base_url", "api_key", "mode")


class Choice(NamedTuple):
    agent: AgentRef | None
    reason: str
    problem: str | None = None  # why there is no agent, though the user asked for one

    def destination(self, settings: Settings) -> Destination | None:
        return self.agent and self.agent.with_tools(settings.tools)


def choose_agent(home: Home, settings: Settings, project: Project) -> Choice:
    # A project keeps the choice that it had under another name.
    own = next(
        filter(None, map(settings.project_agents.get, (project.root, *project.aliases))), None
    )
    for name in _DECIDING:
        if name in settings.problems:
            return Choice(None, "a setting is wrong", settings.problems[name])
    for choice, reason in (
        (settings.agent_id, "LETTA_AGENT_ID"),
        (own, "chosen for this project with `agents use --project`"),
        (settings.agent, "chosen with `agents use`"),
    ):
        if choice:
            return _named(choice, reason, settings)
    if settings.server is None:
        return Choice(
            None, "no agent is chosen, and neither LETTA_API_KEY nor LETTA_BASE_URL is set"
        )
    try:
        # The plugin cannot speak to an App Server, so its agent lives elsewhere.
        if agent := not is_websocket(settings.server) and legacy_plugin.saved_agent():
            return Choice(letta_agent(settings, agent), "saved by the claude-subconscious plugin")
        default = with_default_id(home, letta_agent(settings, DEFAULT_AGENT))
    except SubconError as error:
        return Choice(None, "a file is damaged", str(error))
    return Choice(default, "subcon's default agent for this server")


def claude_agent() -> AgentRef:
    """Each Claude Code config folder is an account of its own, with its own turns and notes."""
    folder = claude_config_dir()
    return AgentRef("claude", "" if folder == Path.home() / ".claude" else str(folder), CLAUDE)


def letta_agent(settings: Settings, agent: str) -> AgentRef:
    return AgentRef("letta", settings.server or "", agent, settings.account)


def is_reachable(settings: Settings, agent: AgentRef) -> bool:
    """Does this environment have the agent's server and account?"""
    return UNTRUSTED not in settings.problems and agent in (
        claude_agent(),
        letta_agent(settings, agent.id),
    )


def default_agents_file(home: Home) -> Path:
    return home.state / "default-agents.json"


def with_default_id(home: Home, agent: AgentRef) -> AgentRef:
    """Put in the default agent's id, once it has one."""
    if agent.id == DEFAULT_AGENT:
        saved = read_json_object(default_agents_file(home)).get(agent.server)
        if isinstance(saved, dict) and agent.account in saved.get("accounts", ()):
            return agent._replace(id=saved["accounts"][agent.account])
    return agent


def describe(agent: AgentRef | None) -> str:
    """Where transcripts go, as the user is told."""
    if agent is None:
        return "Transcripts stay on this machine."
    if agent.can.borrow_login:
        return "Redacted transcripts go to Anthropic through your `claude` command, on your plan."
    return f"Redacted transcripts go to {agent}."


def web_link(agent: AgentRef | None, conversation: str | None = None) -> str | None:
    if not agent or agent.server != LETTA_CLOUD or not is_agent_id(agent.id):
        return None
    return f"https://chat.letta.com/chat/{agent.id}" + (
        f"?conversation={conversation}" if conversation else ""
    )


def _named(choice: str, reason: str, settings: Settings) -> Choice:
    if choice in ("none", "claude"):
        return Choice(claude_agent() if choice == CLAUDE else None, reason)
    if settings.server is None:
        return Choice(None, reason, f"To reach {choice}, set LETTA_API_KEY or LETTA_BASE_URL.")
    return Choice(letta_agent(settings, choice), reason)
