"""Importing the sessions that a client already has on disk."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from subcon.clients.base import Client
from subcon.core.capture import coverage
from subcon.core.capture.ingest import LOCK, Captured, Source, capture
from subcon.core.capture.live import catch_up
from subcon.core.capture.tombstones import load_tombstones
from subcon.core.capture.transcripts import Transcript, all_transcripts, stamp_of
from subcon.core.sessions.state_file import read_state
from subcon.core.workspace import Workspace
from subcon.store import sessions

_BYTES_PER_LOCK = 128 * 2**20


OnProgress = Callable[[int, int], None]  # bytes done, bytes in all


def import_all(
    workspace: Workspace,
    on_progress: OnProgress = lambda done, total: None,
    clients: Collection[Client] = (),
) -> Captured:
    """Capture every transcript: as history, unless a hook has bound its session to an agent.

    Without `clients`, it is those that subcon is used with.
    """
    clients = clients or coverage.clients_in_use(workspace.home)
    began = time.time()
    # Hooks' sessions come first, or a fork could take for history what its parent has pending.
    captured = catch_up(workspace)
    sizes = dict(_changed(workspace, clients))
    total, done = sum(sizes.values()), 0

    def on_stored(size: int) -> None:
        nonlocal done
        done += size
        on_progress(done, total)

    for group in _groups(sizes):
        with workspace.lock(LOCK):  # released between groups, so that live sessions get their turn
            unseen = (Source(t) for t in group if not read_state(workspace.home, t.session))
            capture(workspace, unseen, captured, on_stored)
    for client in clients if not workspace.is_dry_run else ():
        coverage.record(workspace.home, client, "imported", began)
    return captured


def _changed(workspace: Workspace, clients: Collection[Client]) -> Iterator[tuple[Transcript, int]]:
    stamps, forgotten = sessions.stamps(workspace.store), load_tombstones(workspace.home).sessions
    for transcript in all_transcripts(clients):
        _, session, path = transcript
        with suppress(FileNotFoundError):
            if session not in forgotten and stamps.get(session) != stamp_of(path):
                yield transcript, path.stat().st_size


def _groups(sizes: dict[Transcript, int]) -> Iterator[list[Transcript]]:
    group: list[Transcript] = []
    total = 0
    for transcript, size in sizes.items():
        group.append(transcript)
        total += size
        if total >= _BYTES_PER_LOCK:
            yield group
            group, total = [], 0
    if group:
        yield group
