"""Importing the sessions that a client already has on disk."""

import os
import time
from collections.abc import Callable, Collection, Generator, Iterable
from contextlib import closing, suppress
from functools import partial
from operator import itemgetter
from pathlib import Path

from subcon.clients.base import Client
from subcon.core.capture import coverage
from subcon.core.capture.ingest import (
    LOCK,
    Captured,
    reading_for,
    saved_cursor,
    store_pieces,
    transactions,
)
from subcon.core.capture.live import catch_up
from subcon.core.capture.reading import Job, Piece, Problem, Source
from subcon.core.capture.tombstones import tombstones_of
from subcon.core.capture.transcripts import Transcript, all_transcripts, folders_of, stamp_of
from subcon.core.sessions.state_file import read_state
from subcon.core.whereabouts import find_project, remember
from subcon.core.workspace import Workspace
from subcon.groups import groups_of
from subcon.redaction.kingfisher import compile_rules
from subcon.store import cursors

WORTH_PROCESSES = 16 * 2**20  # bytes, below which starting them takes longer than they save
_BYTES_PER_TASK = 3 * 2**20
_LARGEST_TASK = 64 * 2**20  # a task's result is held whole, so more is read here, bit by bit

OnProgress = Callable[[int, int], None]  # bytes done, bytes in all


def import_all(
    workspace: Workspace,
    on_progress: OnProgress = lambda done, total: None,
    clients: Collection[Client] = (),
) -> Captured:
    """Capture every transcript: as history, unless a hook has bound its session to an agent.

    Without `clients`, it is those that subcon is used with.
    """
    home, clients = workspace.home, clients or coverage.clients_in_use(workspace.home)
    began = time.time()
    # Hooks' sessions come first, or a fork could take for history what its parent has pending.
    captured = catch_up(workspace)
    sizes = unimported(workspace, clients)
    total, done = sum(sizes.values()), 0
    with closing(_read(workspace, sizes)) as read:
        for pieces in transactions(read, captured):
            with workspace.lock(LOCK):  # only for each commit, so that live sessions get their turn
                unseen = [p for p in pieces if not read_state(home, p.source.transcript.session)]
                store_pieces(workspace, unseen, captured)
            on_progress(done := done + sum(piece.size for piece in pieces), total)
    for client in clients if not workspace.is_dry_run else ():
        coverage.record(home, client, "imported", began)
    return captured


def unimported(workspace: Workspace, clients: Collection[Client]) -> dict[Transcript, int]:
    """The transcripts that have changed and that no hook has seen, with their sizes."""
    stamps, sizes = cursors.stamps(workspace.store), {}
    for transcript in all_transcripts(clients):
        _, session, path = transcript
        with suppress(FileNotFoundError):
            if stamps.get(session) != stamp_of(path) and not read_state(workspace.home, session):
                sizes[transcript] = path.stat().st_size
    forgotten = tombstones_of(workspace, (transcript.session for transcript in sizes)).sessions
    return {t: size for t, size in sizes.items() if t.session not in forgotten}


def _read(
    workspace: Workspace, sizes: dict[Transcript, int]
) -> Generator[Piece | Problem, None, None]:
    """In order. Other processes read ahead, if there is enough for them to do."""
    reading = reading_for(workspace)
    jobs = [((Source(t), saved_cursor(workspace, t.session)), size) for t, size in sizes.items()]
    if sum(size - cursor.anchor.offset for (_, cursor), size in jobs) < WORTH_PROCESSES:
        yield from reading.each([job for job, _ in jobs])
        return
    from subcon.parallel import ahead, process_pool

    compile_rules()  # or each process would
    # Whose worktree a vanished folder was must not depend on which process gets where first.
    for folder in filter(os.path.isdir, folders_of(sizes)) if not workspace.is_dry_run else ():
        remember(workspace.home, find_project(workspace.home, Path(folder)))
    with process_pool() as pool:

        def begin(task: list[tuple[Job, int]]) -> Callable[[], Iterable[Piece | Problem]]:
            some, lengths = zip(*task, strict=True)
            if sum(lengths) > _LARGEST_TASK:
                return partial(reading.each, some)
            return pool.submit(reading.all, some).result

        for result in ahead(map(begin, groups_of(jobs, itemgetter(1), _BYTES_PER_TASK))):
            yield from result()
