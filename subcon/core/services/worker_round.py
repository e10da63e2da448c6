"""What a worker does once it is next: capture for all projects, and deliver for its own."""

from collections.abc import Callable
from pathlib import Path

from subcon.core.agent_choice import choose_agent
from subcon.core.capture.ingest import Captured
from subcon.core.capture.live import capture_finished_turns
from subcon.core.delivery.backlog import claim_keyless, reachable_agents
from subcon.core.notices import worker_reported
from subcon.core.projects import Project
from subcon.core.services.maintenance import once_ready, scrub_if_due
from subcon.core.services.move import follow_move
from subcon.core.services.tidying import tidy_if_due
from subcon.core.whereabouts import find_project
from subcon.core.workspace import Workspace, open_workspace
from subcon.home import Home
from subcon.settings import Settings, load_settings


def do_round(
    home: Home,
    settings: Settings,
    folder: Path,
    stop_waiting: Callable[[], None],
    *,
    has_agent: bool,
) -> list[str]:
    """Returns what could not be captured."""
    captured = Captured()

    def attempt() -> None:
        with open_workspace(home, settings) as workspace:
            # While this one waited, another worker may have followed a move.
            project = follow_move(workspace, find_project(home, folder))
            root = project.root if has_agent else None
            capture_finished_turns(workspace, root, stop_waiting, captured)
            worker_reported(home)  # now, since delivery may take minutes
            _deliver(workspace, project)
            tidy_if_due(workspace)

    once_ready(home, settings, attempt)
    scrub_if_due(home, wait=False)
    return captured.problems


def _deliver(workspace: Workspace, project: Project) -> None:
    home, root = workspace.home, project.root
    claim_keyless(workspace, root)
    chosen = choose_agent(home, load_settings(home), project).agent  # it may have changed
    # The present agent goes first, so that a failing former one cannot hold it up.
    for agent in dict.fromkeys([*filter(None, [chosen]), *reachable_agents(workspace, root)]):
        from subcon.core.delivery.sender import DeliveryContext, deliver

        deliver(workspace, agent, DeliveryContext(chosen, root))
