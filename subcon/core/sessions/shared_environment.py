"""Hooks that run under a process which several terminals share, as Codex's daemon is.

Their variables are those of whichever terminal started it. So the variables may keep turns in, and
may unlock an agent that the user has saved, but they choose no agent and widen nothing.
"""

from subcon.core.agent_choice import Choice
from subcon.core.projects import Project
from subcon.settings import Settings

_WHY = "Codex's terminals share one daemon, which has the variables of the first"
_KEPT_HERE = (
    f"{_WHY}, so a variable cannot choose the agent and this session stays on this machine."
    " Save the choice with `subcon agents use`, or run `codex --no-daemon`."
)
_KEPT_OUT = (
    f"{_WHY}. That one had LETTA_MODE=off, so no session is captured until you run"
    " `codex app-server daemon restart` without it."
)


def narrowed(settings: Settings) -> Settings:
    is_widened = settings.tools == "full" and _is_variable(settings, "tools")
    return settings._replace(tools="read-only") if is_widened else settings


def saved_only(
    choice: Choice, settings: Settings, project: Project, *, is_own_home: bool
) -> Choice:
    """`is_own_home` is false if a variable has put other settings in place of the user's."""
    if not (agent := choice.agent):
        return choice
    saved = [settings.agent, *map(settings.project_agents.get, (project.root, *project.aliases))]
    is_other_login = agent.can.borrow_login and agent.server
    if agent.id in saved and is_own_home and not (settings.agent_id or is_other_login):
        return choice
    return Choice(None, "the environment is shared", _KEPT_HERE)


def why_off(settings: Settings) -> list[str]:
    """For a user who may never have asked for it."""
    return [_KEPT_OUT] if settings.mode == "off" and _is_variable(settings, "mode") else []


def _is_variable(settings: Settings, name: str) -> bool:
    return settings.origins.get(name, "config.json") != "config.json"
