"""Filling a store that replaces a damaged or lost one."""

import logging
from pathlib import Path

from subcon.core.capture.ingest import Captured, Source, capture
from subcon.core.capture.transcripts import all_transcripts, locate
from subcon.core.sessions.state_file import all_states
from subcon.core.workspace import Workspace
from subcon.store import bindings, inbox, sessions
from subcon.store.database import refill_flag, transaction

log = logging.getLogger(__name__)


def rebuild_if_new(workspace: Workspace) -> None:
    """Import everything, if the store is such a one. The caller holds the capture lock.

    What was sent is no longer known, so all of it becomes history and none is sent again.
    """
    flag = refill_flag(workspace.home.journal)
    if not flag.exists():
        return
    states = all_states(workspace.home)
    sources = {path.stem: Source(path.stem, path) for path in all_transcripts()}
    for state in states:
        if path := locate(Path(state.transcript)):
            sources[state.session] = Source(state.session, path, state.folder)
    captured = Captured()
    capture(workspace, sources.values(), captured)
    news = (
        f"The store was damaged or missing, so it was rebuilt from {len(captured.sessions)}"
        " transcripts. They count as history, so turns that were still owed will not be sent."
    )
    with transaction(workspace.store):
        for state in states:
            if session := sessions.named(workspace.store, state.session):
                bindings.mark_handed_over(workspace.store, session.id)
        inbox.post(workspace.store, "notice", [news])
    log.warning("%s", news)
    flag.unlink()
