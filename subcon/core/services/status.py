"""The state of things, for `status`. Looks only; repairs nothing and asks no server."""

from dataclasses import dataclass, field
from pathlib import Path

from subcon.core import legacy_plugin
from subcon.core.agent_choice import choose_agent
from subcon.core.delivery.backlog import what_is_left
from subcon.core.projects import is_excluded, project_of
from subcon.core.whisper import notices
from subcon.core.workspace import Workspace
from subcon.errors import SubconError
from subcon.home import Home
from subcon.settings import Settings, load_settings
from subcon.store import agents, sessions
from subcon.store.database import existing_store, size_on_disk
from subcon.values import AgentRef


@dataclass
class Health:
    project: str
    store: str
    store_bytes: int
    mode: str = "unknown"
    excluded: bool = False
    agent: AgentRef | None = None
    agent_name: str = ""
    reason: str = "the settings cannot be read"
    tools: str = "off"
    sessions: int = 0
    messages: int = 0
    last_capture: float = 0
    last_delivery: float = 0
    pending: int = 0
    parked: int = 0
    turns_today: int = 0
    tokens_today: int = 0
    daily_cap: int = 0
    problems: list[str] = field(default_factory=list)


def examine(home: Home, folder: Path) -> Health:
    health = Health(project_of(folder), str(home.journal), size_on_disk(home.journal))
    try:
        settings = load_settings(home)
    except SubconError as error:
        settings = Settings({}, {})
        health.problems.append(str(error))
    else:
        _examine_settings(health, home, settings, folder)
    try:
        with existing_store(home.journal) as store:
            if store:
                _examine_store(health, Workspace(home, settings, store))
    except SubconError as error:
        health.problems.append(str(error))
    if failure := notices.worker_failure(home):
        health.problems.append(failure)
    health.problems = list(dict.fromkeys(health.problems))
    return health


def claude_problem(settings: Settings) -> str | None:
    """Why the claude agent could not run, as far as can be told without running it."""
    from subcon.backends.claude import find_program  # most users never load that backend

    try:
        find_program(settings)
    except SubconError as error:
        return str(error)
    return None


def recent_log(home: Home, lines: int) -> list[str]:
    files = (home.log.with_name(f"{home.log.name}.1"), home.log)
    text = "".join(file.read_text("utf-8", "replace") for file in files if file.exists())
    return text.splitlines()[-lines:]


def _examine_settings(health: Health, home: Home, settings: Settings, folder: Path) -> None:
    choice = choose_agent(home, settings, health.project)
    health.mode, health.daily_cap = settings.mode, settings.daily_cap
    health.excluded = is_excluded(settings.exclude, str(folder), health.project)
    health.agent, health.reason = choice.agent, choice.reason
    if destination := choice.destination(settings):
        health.tools = destination.tools
    health.problems += filter(None, [*settings.problems.values(), choice.problem])
    if choice.agent and not choice.agent.is_letta and (problem := claude_problem(settings)):
        health.problems.append(problem)
    if legacy_plugin.is_enabled(str(folder)):
        health.problems.append(legacy_plugin.STILL_ENABLED)


def _examine_store(health: Health, workspace: Workspace) -> None:
    store = workspace.store
    health.sessions, health.messages, health.last_capture = sessions.totals(store)
    health.turns_today, health.tokens_today = agents.usage_today(store)
    health.last_delivery = max((state.delivered for state in agents.every(store)), default=0)
    if state := health.agent and agents.find(store, health.agent):
        health.agent_name = state.name
        if state.failures:
            health.problems.append(state.problem)
    for left in what_is_left(workspace):
        health.pending += left.pending
        health.parked += left.parked
        if left.problem:
            health.problems.append(left.problem)
