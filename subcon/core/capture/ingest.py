"""From transcripts into the journal: read what is new, drop what is marked, redact, store."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from subcon.core.capture.tombstones import bury_paused, load_tombstones
from subcon.core.capture.transcripts import stamp_of
from subcon.core.projects import is_excluded, project_of
from subcon.core.sessions.paused_ranges import all_ranges
from subcon.core.workspace import Workspace
from subcon.redaction.kingfisher import read_ahead
from subcon.store import agents, journal, outbox, sessions
from subcon.store.database import transaction
from subcon.transcript.finish import characters_in, finish
from subcon.transcript.reader import BUFFER_BYTES, MAX_LINE_BYTES, Cursor, Reader
from subcon.values import Destination, Message

LOCK = "capture"
_CHARACTERS_PER_COMMIT = 3_000_000  # short enough that a hook can wait for the write lock

log = logging.getLogger(__name__)


class Source(NamedTuple):
    session: str
    path: Path
    folder: str | None = None  # where the session was started, if a hook has said
    destination: Destination | None = None  # None makes it history
    hold_from: int | None = None  # a turn that starts here or later is still running


@dataclass
class Captured:
    sessions: set[str] = field(default_factory=set)
    messages: int = 0
    problems: list[str] = field(default_factory=list)


class _Piece(NamedTuple):
    source: Source
    folder: str
    root: str
    messages: list[Message]
    progress: sessions.Progress
    size: int


def capture(
    workspace: Workspace,
    sources: Iterable[Source],
    captured: Captured,
    on_stored: Callable[[int], None] = lambda size: None,
) -> None:
    """Capture sources in order, adding to `captured`. The caller holds the capture lock."""
    read = (piece for source in sources for piece in _read(workspace, source, captured))
    commit: list[_Piece] = []
    characters = 0
    for piece in read_ahead(read, lambda piece: characters_in(piece.messages)):
        commit.append(piece)
        characters += characters_in(piece.messages)
        if characters >= _CHARACTERS_PER_COMMIT:
            on_stored(_store(workspace, commit, captured))
            commit, characters = [], 0
    if commit:
        on_stored(_store(workspace, commit, captured))


def saved_cursor(workspace: Workspace, session: str) -> Cursor:
    progress = sessions.progress(workspace.store, session)
    return msgspec.json.decode(progress.cursor, type=Cursor) if progress else Cursor()


def _read(workspace: Workspace, source: Source, captured: Captured) -> Iterator[_Piece]:
    try:
        stamp = stamp_of(source.path)  # before reading, so that a later append changes it
        with source.path.open("rb", BUFFER_BYTES) as file:
            reader = Reader(file, saved_cursor(workspace, source.session))
            folder, root, offset = source.folder, None, reader.offset
            for messages in reader.chunks(hold_from=source.hold_from):
                folder = folder or next(iter(reader.folders), None)
                if not (folder or messages or reader.at_end):
                    continue
                folder = folder or str(source.path.parent)
                root = root or project_of(Path(folder))
                if is_excluded(workspace.settings.exclude, folder, root):
                    return
                cursor = msgspec.json.encode(reader.cursor())
                progress = sessions.Progress(
                    str(source.path), stamp if reader.at_end else "", cursor
                )
                yield _Piece(source, folder, root, messages, progress, reader.offset - offset)
                offset = reader.offset
    except OSError as error:
        _report(captured, f"Cannot read {source.path}: {error.strerror}.")
        return
    if reader.oversized:
        limit = MAX_LINE_BYTES // 2**20
        _report(captured, f"Skipped {reader.oversized} line(s) over {limit} MB in {source.path}.")
    if reader.is_foreign:
        _report(captured, f"{source.path} is not a transcript: it holds no JSON lines in UTF-8.")


def _report(captured: Captured, problem: str) -> None:
    log.info("%s", problem)
    captured.problems.append(problem)


def _store(workspace: Workspace, pieces: list[_Piece], captured: Captured) -> int:
    """Returns how many bytes of transcript that has dealt with."""
    size = sum(piece.size for piece in pieces)
    # Read after the transcripts, tombstones cover a session that was turned off meanwhile.
    paths = {piece.source.session: piece.source.path for piece in pieces}
    bury_paused(workspace, all_ranges(workspace.home), paths)
    tombstones, tainted = load_tombstones(workspace.home), sessions.tainted(workspace.store)
    pieces = [piece for piece in pieces if piece.source.session not in tombstones.sessions]
    allowed = []
    for piece in pieces:
        messages, has_hidden = tombstones.screen(piece.messages, piece.source.session in tainted)
        allowed.append(messages)
        if has_hidden:
            tainted.add(piece.source.session)
    finished = iter(finish([message for messages in allowed for message in messages]))

    store = workspace.store
    with transaction(store):
        for piece, messages in zip(pieces, allowed, strict=True):
            session = sessions.ensure(store, piece.source.session, piece.root, piece.folder)
            if session.name in tainted:
                sessions.taint(store, session.id)
            added = journal.append(store, session, list(islice(finished, len(messages))))
            sessions.save_progress(store, session.id, piece.progress)
            if added and (destination := piece.source.destination):
                agent = agents.ensure(store, destination.agent).id
                outbox.enqueue(store, session.id, agent, destination.tools, from_number=added.start)
            if added:
                captured.sessions.add(session.name)
                captured.messages += len(added)
    return size
