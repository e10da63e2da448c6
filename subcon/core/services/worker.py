"""The background process that a hook starts. It captures, delivers and exits."""

import time
from contextlib import suppress
from pathlib import Path

from subcon.core.agent_choice import choose_agent
from subcon.core.capture.live import catch_up
from subcon.core.capture.transcripts import locate
from subcon.core.delivery.sender import DeliveryContext, deliver
from subcon.core.sessions.state_file import all_states, remove_state
from subcon.core.whisper.compose import KEPT_SECONDS
from subcon.core.whisper.notices import TOLD, report_failure
from subcon.core.workspace import Workspace, in_workspace
from subcon.errors import StoreBusyError, SubconError
from subcon.files import touch
from subcon.home import Home
from subcon.log import log_failure, start_log
from subcon.settings import load_settings
from subcon.store import agents, inbox, outbox
from subcon.store.database import transaction

_TIDY_SECONDS = 86400


def work(state: str, config: str, root: str) -> None:
    home = Home(Path(state), Path(config))
    start_log(home.log)
    try:
        in_workspace(home, load_settings(home), lambda workspace: _serve(workspace, root))
    except Exception as error:
        log_failure("The worker", error)
        if not isinstance(error, StoreBusyError):
            known = isinstance(error, SubconError | OSError)
            report_failure(
                home, str(error) if known else "The worker failed; see `subcon status --log`."
            )
    else:
        report_failure(home, None)


def _serve(workspace: Workspace, root: str) -> None:
    catch_up(workspace, root)
    chosen = choose_agent(workspace.home, workspace.settings, root).agent
    owed = outbox.agents_with_pending(workspace.store, root)
    # The present agent goes first, so that a failing former one cannot hold it up.
    former = (s.ref for s in agents.every(workspace.store) if s.id in owed and s.ref != chosen)
    for agent in (*filter(None, [chosen]), *former):
        if workspace.can_reach(agent):
            deliver(workspace, agent, DeliveryContext(chosen, root))
    _tidy(workspace)


def _tidy(workspace: Workspace) -> None:
    """Once a day, drop what is kept for sessions that are long over."""
    home, now = workspace.home, time.time()
    stamp = home.state / "tidied"
    if stamp.exists() and now - stamp.stat().st_mtime < _TIDY_SECONDS:
        return
    touch(stamp)
    stamp.touch()
    with transaction(workspace.store):
        inbox.expire(workspace.store, now - KEPT_SECONDS)
        for state in all_states(home):
            if now - state.time > KEPT_SECONDS and not locate(Path(state.transcript)):
                inbox.drop_shown(workspace.store, state.session)
                remove_state(home, state.session)
    for file in (*(home.state / TOLD).glob("*"), *(home.state / "waiting").glob("*")):
        with suppress(FileNotFoundError):
            if now - file.stat().st_mtime > KEPT_SECONDS:
                file.unlink()
