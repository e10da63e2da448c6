"""From transcripts into the journal: read what is new, drop what has a tombstone, redact, store."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from subcon.agent_ref import Destination
from subcon.core.capture.pauses import bury_paused
from subcon.core.capture.titles import offer_titles, summarised_by
from subcon.core.capture.tombstones import (
    Tombstones,
    add_tombstones,
    has_private,
    load_tombstones,
    paused_entries,
    without_retellings,
)
from subcon.core.capture.transcripts import Transcript, stamp_of
from subcon.core.projects import Project
from subcon.core.sessions.paused_ranges import all_ranges
from subcon.core.whereabouts import find_project, remember
from subcon.core.workspace import Workspace
from subcon.redaction.kingfisher import read_ahead
from subcon.store import agents, erase, index, intake, outbox, projects, sessions
from subcon.store.database import Store, transaction
from subcon.transcript.finish import characters_in, finish
from subcon.transcript.reader import Cursor, Reader
from subcon.transcript.strikes import struck
from subcon.values import ABOUT, Message

LOCK = "capture"
_CHARACTERS_PER_COMMIT = 3_000_000  # short enough that a hook can wait for the write lock
_UNWATCHED = (
    "Left out a session that ran while the hooks could not start, as it may have been off."
    " To capture it, run `subcon sync {}`."
)

log = logging.getLogger(__name__)


class Source(NamedTuple):
    transcript: Transcript
    folder: str | None = None  # where the session was started, if a hook has said
    destination: Destination | None = None  # None makes it history
    hold_from: int | None = None  # a turn that starts here or later is still running
    vouched: float = 0  # until when a hook, or the user, has said that it may be stored


@dataclass
class Captured:
    sessions: set[str] = field(default_factory=set)
    messages: int = 0
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # worth saying, but no failure


class _Piece(NamedTuple):
    source: Source
    project: Project
    messages: list[Message]
    progress: sessions.Progress
    is_attended: bool
    size: int
    parent: str | None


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


def progress_of(reader: Reader, path: Path, stamp: str) -> sessions.Progress:
    cursor = msgspec.json.encode(reader.cursor())
    return sessions.Progress(str(path), stamp, cursor, reader.facts.unread)


def _read(workspace: Workspace, source: Source, captured: Captured) -> Iterator[_Piece]:
    client, session, path = source.transcript
    try:
        stamp = stamp_of(path)  # before reading, so that a later append changes it
        with client.open(path) as file:
            reader = client.reader(file, saved_cursor(workspace, session))
            facts, project, offset = reader.facts, None, reader.offset
            vouched = max(source.vouched, facts.unwatched)
            for messages in reader.chunks(hold_from=source.hold_from):
                folder = source.folder or next(iter(facts.folders), None)
                if not (folder or messages):
                    continue
                if not project:
                    branch = next((message.branch for message in messages if message.branch), "")
                    project = find_project(workspace.home, Path(folder or path.parent), branch)
                    if not workspace.is_dry_run:
                        remember(workspace.home, project)
                if project.is_excluded(workspace.settings.exclude):
                    return
                if facts.unwatched > vouched:
                    captured.remarks.append(_UNWATCHED.format(path))
                    return
                progress = progress_of(reader, path, stamp if reader.at_end else "")
                size = reader.offset - offset
                yield _Piece(
                    source, project, messages, progress, facts.is_attended, size, facts.parent
                )
                offset = reader.offset
        problems = list(reader.problems(path))
    except OSError as error:
        problems = [f"Cannot read {path}: {error.strerror}."]
    for problem in problems:
        log.info("%s", problem)
        captured.problems.append(problem)


def _store(workspace: Workspace, pieces: list[_Piece], captured: Captured) -> int:
    """Returns how many bytes of transcript that has dealt with."""
    home, store = workspace.home, workspace.store
    # Read after the transcripts, tombstones cover a session that was turned off meanwhile.
    paths = {piece.source.transcript.session: piece.source.transcript.path for piece in pieces}
    ranges = all_ranges(home)
    bury_paused(workspace, ranges, paths)
    paused = {entry for piece in pieces for entry in paused_entries(piece.messages)}
    add_tombstones(home, Tombstones(entries=paused))
    tombstones = load_tombstones(home)
    allowed = [
        (piece, tombstones.spare(piece.messages))
        for piece in pieces
        if piece.source.transcript.session not in tombstones.sessions
    ]
    hiding = {*tombstones.sessions, *(span.session for span in ranges)}
    finished = iter(finish([message for _, messages in allowed for message in messages]))
    with transaction(store):
        for piece, messages in allowed:
            whole = list(islice(finished, len(messages)))
            kept = struck(whole, tombstones.strikes)
            is_cut = len(kept) < len(piece.messages) or kept != whole
            if added := _append(store, piece, kept, hiding, is_cut=is_cut):
                captured.sessions.add(piece.source.transcript.session)
                captured.messages += added
    return sum(piece.size for piece in pieces)


def _append(
    store: Store, piece: _Piece, messages: list[Message], hiding: set[str], *, is_cut: bool
) -> int:
    """`hiding` names the sessions that were forgotten or have been off."""
    client, name, path = piece.source.transcript
    folder, root = piece.project.folder, piece.project.root
    session = sessions.ensure(store, name, client.name, root, folder)
    if session.folder == str(path.parent) != folder:  # first read before it named a folder
        projects.refile(store, session, root, folder)
        session = sessions.get(store, session.id)
    if parent := sessions.named(store, piece.parent) if piece.parent else None:
        sessions.set_parent(store, session.id, parent.id)
    # A fork's model knows its parent's turns, even where its file does not repeat them.
    knows_hidden = session.has_hidden or piece.parent in hiding or (parent and parent.has_hidden)
    if knows_hidden or is_cut or has_private(messages):
        sessions.mark_hidden(store, session.id)
        session, messages = session._replace(has_hidden=True), without_retellings(messages)
    messages = [message for message in messages if not _retells_hidden(store, message)]
    added = intake.append(store, session, messages)
    if session.has_hidden and erase.withhold_summaries(store, {m.entry for m in added}):
        index.rebuild(store)  # another session's file, which was read first, summed this one up
    offer_titles(store, session, added)
    sessions.save_progress(store, session.id, piece.progress)
    if piece.is_attended and not session.attended:
        sessions.set_attended(store, session.id, True)
    if added and (destination := piece.source.destination):
        agent = agents.ensure(store, destination.agent).id
        outbox.enqueue(store, session.id, agent, destination.tools, from_number=session.messages)
    return len(added)


def _retells_hidden(store: Store, message: Message) -> bool:
    """Is it a summary of another session, which has hidden turns?"""
    return ABOUT in message.entry and any(s.has_hidden for s in summarised_by(store, message))
