"""Filling a store that has lost sessions, from the transcripts that still exist."""

from subcon.core.capture import coverage
from subcon.core.capture.ingest import Captured, capture
from subcon.core.capture.live import source_of
from subcon.core.capture.reading import Source
from subcon.core.sessions.state_file import all_states
from subcon.core.workspace import Workspace
from subcon.store import bindings, cursors, sessions
from subcon.store.database import transaction


def refill(workspace: Workspace) -> int:
    """Import what the store is meant to hold and has no record of. Returns how many sessions.

    What was sent of those is no longer known, so they become history and none is sent again.
    """
    store = workspace.store
    sources = {t.session: Source(t) for t in coverage.imported_transcripts(workspace.home)}
    for state in all_states(workspace.home):
        if path := state.locate():
            sources[state.session] = source_of(state, path)
    known = cursors.stamps(store)
    lost = {name: source for name, source in sources.items() if name not in known}
    captured = Captured()
    capture(workspace, lost.values(), captured)
    with transaction(store):
        for name, source in lost.items():
            if source.folder and (session := sessions.named(store, name)):
                bindings.mark_handed_over(store, session.id)
    return len(captured.sessions)
