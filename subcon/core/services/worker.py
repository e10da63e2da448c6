"""The background process that a hook starts. It captures, delivers and exits."""

import time
from contextlib import suppress
from pathlib import Path

from subcon.core import notices
from subcon.core.agent_choice import choose_agent
from subcon.core.capture.live import catch_up
from subcon.core.delivery.backlog import claim_keyless, reachable_agents
from subcon.core.delivery.sender import DeliveryContext, deliver
from subcon.core.services.maintenance import maintain
from subcon.core.services.move import follow_move
from subcon.core.sessions.state_file import all_states, remove_state
from subcon.core.whereabouts import find_project
from subcon.core.whisper.post import KEPT_SECONDS, WAITING
from subcon.core.workspace import Workspace, open_workspace
from subcon.errors import StoreBusyError, StoreNotReadyError, SubconError
from subcon.files import touch
from subcon.home import Home
from subcon.log import log_failure, start_log
from subcon.processes import lower_priority
from subcon.settings import Settings, load_settings, read_settings
from subcon.store import inbox, injections
from subcon.store.database import transaction
from subcon.store.maintenance import flag

_TIDY_SECONDS = 86400


def work(state: str, config: str, folder: str) -> None:
    home = Home(Path(state), Path(config))
    start_log(home.log)
    try:
        settings = load_settings(home)
        try:
            _serve(home, settings, Path(folder))
        except StoreNotReadyError:
            maintain(home, settings)
            _serve(home, settings, Path(folder))
        if flag(home.journal, "scrub").exists():
            maintain(home, settings)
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


def _embed(home: Home) -> None:
    """Last, and behind every other process."""
    from subcon.core.services.embedding import embed_unless_busy

    try:
        lower_priority()
        with suppress(StoreBusyError, StoreNotReadyError):
            embed_unless_busy(home)
    except Exception as error:
        log_failure("Embedding", error)


def _serve(home: Home, settings: Settings, folder: Path) -> None:
    with open_workspace(home, settings) as workspace:
        project = follow_move(workspace, find_project(home, folder))
        root = project.root
        catch_up(workspace, root)
        claim_keyless(workspace, root)
        chosen = choose_agent(home, load_settings(home), project).agent
        # The present agent goes first, so that a failing former one cannot hold it up.
        for agent in dict.fromkeys([*filter(None, [chosen]), *reachable_agents(workspace, root)]):
            deliver(workspace, agent, DeliveryContext(chosen, root))
        _tidy(workspace)


def _tidy(workspace: Workspace) -> None:
    """Once a day, drop what is kept for sessions that are long over."""
    home, now = workspace.home, time.time()
    stamp = home.state / "tidied"
    if stamp.exists() and abs(now - stamp.stat().st_mtime) < _TIDY_SECONDS:
        return
    touch(stamp)
    stamp.touch()
    with transaction(workspace.store):
        inbox.expire(workspace.store, now - KEPT_SECONDS)
        injections.expire(workspace.store)
        for state in all_states(home):
            if now - state.time > KEPT_SECONDS and not state.locate():
                inbox.drop_shown(workspace.store, state.session)
                remove_state(home, state.session)
    for file in (*notices.expiring_files(home), *(home.state / WAITING).glob("*")):
        with suppress(FileNotFoundError):
            if now - file.stat().st_mtime > KEPT_SECONDS:
                file.unlink()
