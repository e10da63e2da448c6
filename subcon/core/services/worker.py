"""The background process that a hook starts. It captures, delivers and exits."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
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
        project = find_project(home, Path(folder))
        has_agent = choose_agent(home, settings, project).agent is not None
        # Any worker captures for all projects, but it delivers only for its own.
        traits = settings._replace(api_key=settings.account), project.root if has_agent else ""
        with sole_waiter(home.lock_file(queue_name(*traits))) as stop_waiting:
            if not stop_waiting:
                return
            serve = partial(_serve, home, settings, Path(folder), stop_waiting, has_agent=has_agent)
            once_ready(home, settings, serve)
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


def _serve(
    home: Home,
    settings: Settings,
    folder: Path,
    stop_waiting: Callable[[], None],
    *,
    has_agent: bool,
) -> None:
    with open_workspace(home, settings) as workspace:
        # While this one waited, another worker may have followed a move.
        project = follow_move(workspace, find_project(home, folder))
        capture_finished_turns(workspace, project.root if has_agent else None, stop_waiting)
        _deliver(workspace, project)
        tidy_if_due(workspace)


def _deliver(workspace: Workspace, project: Project) -> None:
    home, root = workspace.home, project.root
    claim_keyless(workspace, root)
    chosen = choose_agent(home, load_settings(home), project).agent  # it may have changed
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
