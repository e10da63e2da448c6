"""Filling a store that replaces a damaged or lost one."""

import logging
from pathlib import Path

from subcon.core.capture import Captured, Source, capture
from subcon.core.notes import all_notes
from subcon.core.transcripts import all_transcripts, locate
from subcon.core.workspace import Workspace
from subcon.store import attachments, inbox, sessions
from subcon.store.database import refill_flag, transaction

log = logging.getLogger(__name__)


def refill_if_new(workspace: Workspace) -> None:
    """Import everything, if the store is such a one. The caller holds the capture lock.

    What was sent is no longer known, so all of it becomes history and none is sent again.
    """
    flag = refill_flag(workspace.home.journal)
    if not flag.exists():
        return
    notes = all_notes(workspace.home)
    sources = {path.stem: Source(path.stem, path) for path in all_transcripts()}
    for note in notes:
        if path := locate(Path(note.transcript)):
            sources[note.session] = Source(note.session, path, note.folder)
    captured = Captured()
    capture(workspace, sources.values(), captured)
    news = (
        f"The store was damaged or missing, so it was rebuilt from {len(captured.sessions)}"
        " transcripts. They count as history, so turns that were still owed will not be sent."
    )
    with transaction(workspace.store):
        for note in notes:
            if session := sessions.named(workspace.store, note.session):
                attachments.mark_handed_over(workspace.store, session.id)
        inbox.post(workspace.store, "notice", [news])
    log.warning("%s", news)
    flag.unlink()
