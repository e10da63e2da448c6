"""The state of things, for `status`. It only looks, and asks no server."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from subcon.agent_ref import AgentRef
from subcon.clients.registry import CLIENTS, DEFAULT_CLIENT
from subcon.core.agent_choice import choose_agent
from subcon.core.capture.coverage import uncaptured
from subcon.core.delivery.backlog import what_is_left
from subcon.core.git import starting_points
from subcon.core.notices import is_worker_overdue
from subcon.core.projects import Project
from subcon.core.services.hook_health import HookHealth, examine_hooks
from subcon.core.services.machine import machine_problems
from subcon.core.trust import trust_problem
from subcon.core.whisper.problems import setup_problems
from subcon.core.workspace import Workspace
from subcon.errors import StoreNotReadyError, SubconError
from subcon.home import Home
from subcon.log import log_files
from subcon.settings import Settings, load_settings
from subcon.store import agents, cursors, failures, listing, sessions
from subcon.store.database import existing_store, size_on_disk


@dataclass
class Health:
    project: str
    store: str
    store_bytes: int
    hooks: bool = False  # does any client have them in working order?
    clients: list[HookHealth] = field(default_factory=list)
    mode: str = "unknown"
    excluded: bool = False
    agent: AgentRef | None = None
    agent_name: str = ""
    reason: str = "the settings cannot be read"
    tools: str = "off"
    sessions: int = 0
    messages: int = 0
    unread_records: int = 0
    meaning: str = "off"
    embedded: float | None = None  # the share of the passages
    last_capture: float = 0
    last_delivery: float = 0
    pending: int = 0
    parked: int = 0
    turns_today: int = 0
    tokens_today: int = 0
    daily_cap: int = 0
    gone: list[str] = field(default_factory=list)  # folders that have a history and are no more
    problems: list[str] = field(default_factory=list)


def examine(home: Home, project: Project) -> Health:
    health = Health(project.root, str(home.journal), size_on_disk(home.journal))
    settings, stored = Settings({}, {}), dict[str, str]()
    health.clients = examine_hooks(home, Path(project.folder))
    health.problems += [hooks.problem for hooks in health.clients if hooks.problem]
    health.problems += machine_problems(home)
    if is_worker_overdue(home):
        health.problems.append(
            "No worker has captured the last turns. `subcon sync` does, and `subcon status --log`"
            " may say why."
        )
    working = [CLIENTS[h.client] for h in health.clients if h.installed and not h.problem]
    health.hooks = bool(working)
    with _reporting(health):
        settings = load_settings(home)
        _examine_settings(health, home, settings, project)
    with _reporting(health), existing_store(home.journal) as store:
        if store:
            stored = cursors.stamps(store)
            _examine_store(health, Workspace(home, settings, store))
        for client in working:
            if missed := uncaptured(home, settings, client, stored):
                health.problems.append(
                    f"{len(missed)} session(s) ran while the hooks could not record them, the last"
                    f" being {missed[-1].session}. `subcon sync --all` imports them."
                )
    if settings.meaning != "off":
        from subcon.core.services.embedding import share_embedded  # and with it, all of capture

        with _reporting(health):
            health.embedded = share_embedded(home, settings)
    health.problems = list(dict.fromkeys(health.problems))
    return health


def claude_problem(settings: Settings) -> str | None:
    """Why the claude agent could not run, as far as can be told without a call."""
    from subcon.backends.claude.program import Program  # most users never load that back end

    try:
        Program(settings).require_supported()
    except SubconError as error:
        return str(error)
    return None


def recent_log(home: Home, lines: int) -> list[str]:
    text = "".join(file.read_text("utf-8", "replace") for file in log_files(home.log))
    return text.splitlines()[-lines:]


@contextmanager
def _reporting(health: Health) -> Iterator[None]:
    try:
        yield
    except StoreNotReadyError:
        raise  # the command mends that, and asks again
    except SubconError as error:
        health.problems.append(str(error))


def _examine_settings(health: Health, home: Home, settings: Settings, project: Project) -> None:
    choice = choose_agent(home, settings, project)
    health.meaning = settings.meaning
    health.mode, health.daily_cap = _mode_in_hooks(settings, project), settings.daily_cap
    health.excluded = project.is_excluded(settings.exclude)
    health.agent, health.reason = choice.agent, choice.reason
    if destination := choice.destination(settings):
        health.tools = destination.tools
    health.problems += setup_problems(home, settings, choice, project)
    if problem := trust_problem(home, settings, DEFAULT_CLIENT, Path(project.folder)):
        health.problems.append(problem)
    if choice.agent and choice.agent.can.borrow_login and (problem := claude_problem(settings)):
        health.problems.append(problem)


def _mode_in_hooks(settings: Settings, project: Project) -> str:
    """The client's own settings may turn subcon off, which this shell would not show."""
    variables = DEFAULT_CLIENT.users_variables()
    for folder in starting_points(Path(project.folder)):
        for _, _, given in DEFAULT_CLIENT.project_variables(folder):
            variables |= given
    return "off" if variables.get("LETTA_MODE", "").strip().lower() == "off" else settings.mode


def _examine_store(health: Health, workspace: Workspace) -> None:
    store = workspace.store
    totals = listing.totals(store)
    health.sessions, health.messages, health.last_capture, health.unread_records = totals
    health.gone = [root for root in sessions.projects(store).values() if not os.path.isdir(root)]
    health.turns_today, health.tokens_today = agents.usage_today(store)
    health.last_delivery = max((state.delivered for state in agents.every(store)), default=0)
    if state := health.agent and agents.find(store, health.agent):
        health.agent_name = state.name
        health.problems += [
            failure.problem for failure in failures.of_agent(store, state.id).values()
        ]
    for left in what_is_left(workspace):
        health.pending += left.pending
        health.parked += left.parked
        if left.problem:
            health.problems.append(left.problem)
