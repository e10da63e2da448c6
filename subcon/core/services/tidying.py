"""The worker's daily round: all that takes a look at every session, and so cannot be done often."""

import time
from contextlib import suppress

from subcon.core import notices, trust
from subcon.core.capture.ingest import LOCK
from subcon.core.capture.live import reactivate_changed
from subcon.core.capture.pauses import bury_readable
from subcon.core.sessions.paused_ranges import all_ranges
from subcon.core.sessions.state_file import all_states, remove_state
from subcon.core.whisper.post import KEPT_SECONDS, WAITING
from subcon.core.workspace import Workspace
from subcon.files import files_in, remove, touch
from subcon.redaction.kingfisher import compile_rules
from subcon.store import inbox, injections
from subcon.store.database import transaction

_SECONDS_BETWEEN = 86400


def tidy_if_due(workspace: Workspace) -> None:
    home, now = workspace.home, time.time()
    stamp = home.state / "tidied"
    if stamp.exists() and abs(now - stamp.stat().st_mtime) < _SECONDS_BETWEEN:
        return
    touch(stamp)
    stamp.touch()
    reactivate_changed(workspace)  # for the next worker to capture
    # A fork that no hook has seen may be imported after the client has deleted its parent.
    due = (r for r in all_ranges(home) if not r.is_excluded or now - r.start_time > KEPT_SECONDS)
    with workspace.lock(LOCK):
        bury_readable(workspace, due)
    _expire(workspace, now - KEPT_SECONDS)
    compile_rules()


def _expire(workspace: Workspace, cutoff: float) -> None:
    """Drop what is kept for sessions that are long over."""
    home, store = workspace.home, workspace.store
    gone = [s.session for s in all_states(home) if s.time < cutoff and not s.locate()]
    with transaction(store):
        inbox.expire(store, cutoff)
        injections.expire(store)
        for session in gone:
            inbox.drop_shown(store, session)
            remove_state(home, session)
    waiting = files_in(home.state / WAITING)
    for file in (*notices.expiring_files(home), *trust.expiring_files(home), *waiting):
        with suppress(FileNotFoundError):
            if file.stat().st_mtime < cutoff:
                remove(file)
