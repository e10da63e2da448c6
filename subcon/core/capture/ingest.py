"""The second half of capture: dropping what has a tombstone, and storing the rest."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import msgspec

from subcon.core.capture.pauses import bury_paused
from subcon.core.capture.reading import Piece, Problem, Reading, Source
from subcon.core.capture.titles import offer_titles, summarised_by
from subcon.core.capture.tombstones import (
    Tombstones,
    add_tombstones,
    has_private,
    paused_entries,
    tombstones_of,
    without_retellings,
)
from subcon.core.sessions.paused_ranges import all_ranges, ranges_of
from subcon.core.workspace import Workspace
from subcon.groups import groups_of
from subcon.store import agents, cursors, erase, index, intake, outbox, refiling, sessions
from subcon.store.database import Store, transaction
from subcon.transcript.reader import Cursor
from subcon.transcript.strikes import struck
from subcon.values import ABOUT, Message

LOCK = "capture"
CHARACTERS_AT_ONCE = 2_500_000  # short enough that a hook can wait for the write lock
log = logging.getLogger(__name__)


@dataclass
class Captured:
    sessions: set[str] = field(default_factory=set)
    messages: int = 0
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # worth saying, but no failure


def capture(workspace: Workspace, sources: Iterable[Source], captured: Captured) -> None:
    """Capture sources in order, adding to `captured`. The caller holds the capture lock."""
    jobs = [(source, saved_cursor(workspace, source.transcript.session)) for source in sources]
    for pieces in transactions(reading_for(workspace).each(jobs), captured):
        store_pieces(workspace, pieces, captured)


def reading_for(workspace: Workspace) -> Reading:
    return Reading(workspace.home, workspace.settings.exclude, workspace.is_dry_run)


def saved_cursor(workspace: Workspace, session: str) -> Cursor:
    bookmark = cursors.bookmark(workspace.store, session)
    return msgspec.json.decode(bookmark.cursor, type=Cursor) if bookmark else Cursor()


def transactions(read: Iterable[Piece | Problem], captured: Captured) -> Iterator[list[Piece]]:
    """The pieces, a transaction's worth at a time. The problems go to `captured`."""

    def pieces() -> Iterator[Piece]:
        for item in read:
            if isinstance(item, Piece):
                yield item
            else:
                log.info("%s", item.text)
                (captured.problems if item.is_failure else captured.remarks).append(item.text)

    return groups_of(pieces(), lambda piece: characters_in(piece.messages), CHARACTERS_AT_ONCE)


def characters_in(messages: list[Message]) -> int:
    return sum([len(message.text) for message in messages])


def store_pieces(workspace: Workspace, pieces: list[Piece], captured: Captured) -> None:
    """The caller holds the capture lock."""
    store, tombstones = workspace.store, _tombstones_for(workspace, pieces)
    parents = {piece.parent for piece in pieces if piece.parent}
    hiding = {p for p in parents if p in tombstones.sessions or ranges_of(workspace.home, p)}
    stored = []
    with transaction(store):
        for piece in pieces:
            if (name := piece.source.transcript.session) in tombstones.sessions:
                continue
            kept = struck(tombstones.spare(piece.messages), tombstones.strikes)
            session, added = _append(store, piece, kept, hiding)
            if added:
                stored.append(session)
                captured.sessions.add(name)
                captured.messages += added
        index.update(store, stored, {k: v for p in pieces for k, v in p.analyses.items()})


def _tombstones_for(workspace: Workspace, pieces: list[Piece]) -> Tombstones:
    """Read after the transcripts, they cover a session that was turned off meanwhile."""
    home = workspace.home
    paths = {piece.source.transcript.session: piece.source.transcript.path for piece in pieces}
    own = (paused for session in paths for paused in ranges_of(home, session))
    bury_paused(workspace, all_ranges(home) if any(p.may_repeat for p in pieces) else own, paths)
    messages = [message for piece in pieces for message in piece.messages]
    add_tombstones(home, Tombstones(entries=paused_entries(messages)))
    return tombstones_of(workspace, [*paths, *(p.parent for p in pieces if p.parent)], messages)


def _append(
    store: Store, piece: Piece, messages: list[Message], hiding: set[str]
) -> tuple[int, int]:
    """Returns the session's id, and how many were new. `hiding` are parents with hidden turns."""
    client, name, path = piece.source.transcript
    folder, root = piece.project.folder, piece.project.root
    session = sessions.ensure(store, name, client.name, root, folder)
    if session.folder == str(path.parent) != folder:  # first read before it named a folder
        refiling.refile(store, session, root, folder)
        session = sessions.get(store, session.id)
    if parent := sessions.named(store, piece.parent) if piece.parent else None:
        sessions.set_parent(store, session.id, parent.id)
    # A fork's model knows its parent's turns, even where its file does not repeat them.
    knows_hidden = session.has_hidden or piece.parent in hiding or (parent and parent.has_hidden)
    if knows_hidden or messages != piece.messages or has_private(messages):
        sessions.mark_hidden(store, session.id)
        session, messages = session._replace(has_hidden=True), without_retellings(messages)
    messages = [message for message in messages if not _retells_hidden(store, message)]
    added = intake.append(store, session, messages)
    if session.has_hidden:  # another session's file, which was read first, may have summed it up
        erase.withhold_summaries(store, {message.entry for message in added})
    offer_titles(store, session, added)
    cursors.save_bookmark(store, session.id, piece.bookmark)
    if piece.is_attended and not session.attended:
        sessions.set_attended(store, session.id, True)
    if added and (destination := piece.source.destination):
        agent = agents.ensure(store, destination.agent).id
        outbox.enqueue(store, session.id, agent, destination.tools, from_number=session.messages)
    return session.id, len(added)


def _retells_hidden(store: Store, message: Message) -> bool:
    """Is it a summary of another session, which has hidden turns?"""
    return ABOUT in message.entry and any(s.has_hidden for s in summarised_by(store, message))
