"""Adding subcon to a client."""

import time
from pathlib import Path
from typing import NamedTuple

from subcon.agent_ref import AgentRef
from subcon.clients.base import Client
from subcon.clients.installer import Change
from subcon.clients.registry import CLIENTS, DEFAULT_CLIENT
from subcon.core.agent_choice import choose_agent
from subcon.core.capture import coverage
from subcon.core.notices import set_worker_failure
from subcon.core.projects import Project
from subcon.core.services.hook_health import hook_problem
from subcon.core.services.machine import machine_problems
from subcon.core.whisper.problems import setup_problems
from subcon.core.workspace import Workspace
from subcon.redaction.kingfisher import compile_rules


class Installed(NamedTuple):
    change: Change
    agent: AgentRef | None
    problems: list[str]
    others: list[Client]  # that are on this machine, and have never had subcon installed


def install(
    workspace: Workspace, client: Client, project: Project, *, allow_recall: bool
) -> Installed:
    home, settings = workspace.home, workspace.settings
    compile_rules()
    change = client.installer().install(home, allow_recall=allow_recall)
    coverage.record(home, client, "installed", time.time())
    set_worker_failure(home, None)  # this may have been its remedy; the next worker will tell
    choice = choose_agent(home, settings, project)
    others = [
        other
        for other in CLIENTS.values()
        if other.folder().is_dir() and not coverage.moment_of(home, other, "installed")
    ]
    problems = [*setup_problems(home, settings, choice, project), *machine_problems(home)]
    if client is DEFAULT_CLIENT:  # Codex's hooks wait for approval, which its first step asks for
        problems += filter(None, [hook_problem(client, Path(project.folder))])
    return Installed(change, choice.agent, problems, others)
