"""The background process that a hook starts. It captures, delivers and exits.

Only what a hook also loads is imported at first. So one that need not wait leaves cheaply, and one
that lacks a library can say so.
"""

from contextlib import suppress
from pathlib import Path

from subcon.core import notices
from subcon.core.agent_choice import choose_agent
from subcon.core.whereabouts import find_project
from subcon.errors import StoreBusyError, StoreNotReadyError, cause_of
from subcon.home import Home
from subcon.locks import queue_name, sole_waiter
from subcon.log import log_failure, start_log
from subcon.settings import load_settings, read_settings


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
            from subcon.core.services.worker_round import do_round

            problems = do_round(home, settings, Path(folder), stop_waiting, has_agent=has_agent)
    except Exception as error:
        log_failure("The worker", error)
        if not isinstance(error, StoreBusyError | StoreNotReadyError):
            notices.set_worker_failure(home, cause_of(error))
    else:
        notices.set_worker_failure(home, next(iter(problems), None))
    if read_settings(home).meaning != "off":
        _embed(home)


def _embed(home: Home) -> None:
    """Last, and behind every other process."""
    try:
        from subcon.core.services.embedding import embed_unless_busy
        from subcon.processes import lower_priority

        lower_priority()
        with suppress(StoreBusyError, StoreNotReadyError):
            embed_unless_busy(home)
    except Exception as error:
        log_failure("Embedding", error)
