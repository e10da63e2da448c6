"""The background process that a hook starts. It captures, delivers and exits."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from subcon.core import notices
from subcon.core.agent_choice import choose_agent
from subcon.core.capture.live import capture_finished_turns
from subcon.core.delivery.backlog import claim_keyless, reachable_agents
from subcon.core.projects import Project
from subcon.core.services.maintenance import once_ready, scrub_if_due
from subcon.core.services.move import follow_move
from subcon.core.services.tidying import tidy_if_due
from subcon.core.whereabouts import find_project
from subcon.core.workspace import Workspace, open_workspace
from subcon.errors import StoreBusyError, StoreNotReadyError, SubconError
from subcon.home import Home
from subcon.locks import queue_name, sole_waiter
from subcon.log import log_failure, start_log
from subcon.processes import lower_priority
from subcon.settings import Settings, load_settings, read_settings


def work(state: str, config: str, folder: str) -> None:
    home = Home(Path(state), Path(config))
    start_log(home.log)
    try:
        settings = load_settings(home)
        with sole_waiter(_queue(home, settings, Path(folder))) as stop_waiting:
            if not stop_waiting:
                return
            once_ready(home, settings, lambda: _serve(home, settings, Path(folder), stop_waiting))
        scrub_if_due(home, wait=False)
    except Exception as error:
        log_failure("The worker", error)
        if not isinstance(error, StoreBusyError | StoreNotReadyError):
            is_known = isinstance(error, SubconError | OSError)
            problem = str(error) if is_known else "The worker failed; see `subcon status --log`."
            notices.set_worker_failure(home, problem)
    else:
        notices.set_worker_failure(home, None)
    if read_settings(home).meaning != "off":
        _embed(home)


def _queue(home: Home, settings: Settings, folder: Path) -> Path:
    """Any worker captures for all projects, but it delivers only for its own."""
    project = find_project(home, folder)
    root = project.root if choose_agent(home, settings, project).agent else ""
    return home.lock_file(queue_name(settings._replace(api_key=settings.account), root))


def _serve(home: Home, settings: Settings, folder: Path, stop_waiting: Callable[[], None]) -> None:
    with open_workspace(home, settings) as workspace:
        project = follow_move(workspace, find_project(home, folder))
        has_agent = choose_agent(home, settings, project).agent
        capture_finished_turns(workspace, project.root if has_agent else None, stop_waiting)
        _deliver(workspace, project)
        tidy_if_due(workspace)


def _deliver(workspace: Workspace, project: Project) -> None:
    home, root = workspace.home, project.root
    claim_keyless(workspace, root)
    chosen = choose_agent(home, load_settings(home), project).agent
    # The present agent goes first, so that a failing former one cannot hold it up.
    for agent in dict.fromkeys([*filter(None, [chosen]), *reachable_agents(workspace, root)]):
        from subcon.core.delivery.sender import DeliveryContext, deliver

        deliver(workspace, agent, DeliveryContext(chosen, root))


def _embed(home: Home) -> None:
    """Last, and behind every other process."""
    from subcon.core.services.embedding import embed_unless_busy

    try:
        lower_priority()
        with suppress(StoreBusyError, StoreNotReadyError):
            embed_unless_busy(home)
    except Exception as error:
        log_failure("Embedding", error)
