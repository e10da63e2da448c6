"""Completing stored sessions from their transcripts, after an upgrade or a repair.

A message keeps what it had: if it was sent it stays sent, and if it was pending it stays pending.
One that is new becomes history. Each session is one transaction, so a kill costs nothing.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from subcon.clients.claude_code.format_1 import restate
from subcon.clients.registry import CLIENTS
from subcon.core.capture.history import OnProgress
from subcon.core.capture.ingest import saved_cursor
from subcon.core.capture.pauses import bury_paused
from subcon.core.capture.reading import bookmark_of
from subcon.core.capture.titles import offer_titles, retitle
from subcon.core.capture.tombstones import (
    Tombstones,
    has_private,
    load_tombstones,
    without_retellings,
)
from subcon.core.sessions.paused_ranges import all_ranges
from subcon.core.whereabouts import exclusion_test
from subcon.core.workspace import Workspace
from subcon.redaction.spans import masks_in
from subcon.store import cursors, erase, index, intake, journal, outbox, sessions
from subcon.store.database import transaction
from subcon.store.outbox import Delivery
from subcon.store.sessions import Reread, Session
from subcon.transcript.finish import finish
from subcon.transcript.own_output import LEFT_OUT
from subcon.transcript.reader import Cursor
from subcon.transcript.strikes import struck
from subcon.values import ASIDES, Message


class _Stored(NamedTuple):
    message: Message
    delivery: Delivery = Delivery()


class _Reading(NamedTuple):
    messages: list[Message]
    bookmark: cursors.Bookmark | None = None  # None unless it ended where capture had got to
    is_attended: bool | None = None


def reread(workspace: Workspace, on_progress: OnProgress) -> None:
    store = workspace.store
    bury_paused(workspace, all_ranges(workspace.home), {})
    tombstones, due = load_tombstones(workspace.home), sessions.to_reread(store)
    for done, (id, reason) in enumerate(due.items()):
        on_progress(done, len(due))
        session = sessions.get(store, id)
        if session.name not in tombstones.sessions:
            stored = _stored(workspace, session, reason)
            _replace(workspace, session, stored, _read(workspace, session, tombstones))
    with transaction(store):
        # Format 1 left these behind if `forget` was killed.
        forgotten = filter(None, (sessions.named(store, name) for name in tombstones.sessions))
        erase.erase_sessions(store, list(forgotten), ())
        for session in sessions.with_hidden_turns(store):
            if erase.withhold_summaries(store, journal.entries(store, session.id)):
                retitle(store, session)
        index.rebuild(store)


def _stored(workspace: Workspace, session: Session, reason: Reread) -> list[_Stored]:
    messages = [m for chunk in journal.read(workspace.store, session.id) for m in chunk]
    deliveries = outbox.deliveries(workspace.store, session.id)
    if reason == "format 1":
        restated = list(restate(messages))
        deliveries = [d for parts, d in zip(restated, deliveries, strict=True) for _ in parts]
        # More secrets are found now. What was cut is cut in the same place again.
        messages = finish([message for parts in restated for message in parts])
    return list(map(_Stored, messages, deliveries))


def _read(workspace: Workspace, session: Session, tombstones: Tombstones) -> _Reading:
    client, bookmark = CLIENTS[session.client], cursors.bookmark(workspace.store, session.name)
    path = bookmark and client.locate(session.name, Path(bookmark.path))
    if bookmark and path and not workspace.excludes(session):
        with suppress(OSError), client.open(path) as file:
            end = saved_cursor(workspace, session.name).anchor
            is_intact = end.holds_in(file)
            reader = client.reader(file, Cursor())
            is_excluded = exclusion_test(workspace.home, workspace.settings.exclude)
            chunks = reader.chunks(until=end.offset if is_intact else None, is_excluded=is_excluded)
            whole = [m for chunk in chunks for m in finish(tombstones.spare(chunk))]
            messages = struck(whole, tombstones.strikes)
            reached = bookmark_of(reader, path, bookmark.stamp) if is_intact else None
            return _Reading(messages, reached, reader.facts.is_attended if is_intact else None)
    return _Reading([])


def _replace(
    workspace: Workspace, session: Session, stored: list[_Stored], reading: _Reading
) -> None:
    store = workspace.store
    # Beside hidden turns, a kind of entry that was never stored may have had no tombstone either.
    merged = _merged(
        stored, reading.messages, may_add=bool(reading.bookmark) and not session.has_hidden
    )
    private = next((n for n, item in enumerate(merged) if has_private([item.message])), len(merged))
    merged[private:] = [
        _Stored(message, delivery)
        for original, delivery in merged[private:]
        for message in without_retellings([original])
    ]
    with transaction(store):
        if private < len(merged):
            sessions.mark_hidden(store, session.id)
            sessions.drop_title(store, session.id)
        intake.clear(store, session.id)
        session = sessions.get(store, session.id)
        added = intake.append(store, session, [item.message for item in merged])
        kept = {message.entry for message in added}
        outbox.restore(store, session.id, [d for message, d in merged if message.entry in kept])
        offer_titles(store, session, added)
        if reading.bookmark:
            cursors.save_bookmark(store, session.id, reading.bookmark)
            sessions.set_attended(store, session.id, bool(reading.is_attended))
        sessions.mark_reread(store, session.id)


def _merged(stored: list[_Stored], fresh: list[Message], *, may_add: bool) -> list[_Stored]:
    """The stored entries in their order, each as it reads now, with the new ones in between."""
    entries = {entry: list(items) for entry, items in groupby(stored, lambda s: s.message.entry)}
    # Titles and a fork's copies have other ids now, and are known by their place.
    places = {_place(items[0].message): entry for entry, items in entries.items()}
    fresh_entries = {message.entry for message in fresh}
    following: dict[str | None, list[_Stored]] = {}
    last = None
    for entry, group in groupby(fresh, lambda message: message.entry):
        messages = list(group)
        moved = places.pop(_place(messages[0]), None)
        if old := entry if entry in entries else None if moved in fresh_entries else moved:
            entries[old], last = list(_updated(entries[old], messages)), old
        elif may_add:
            following.setdefault(last, []).extend(map(_Stored, messages))
    return following.get(None, []) + [
        item for entry, items in entries.items() for item in (*items, *following.get(entry, ()))
    ]


def _place(message: Message) -> tuple[int, float]:
    return message.position, message.time


def _updated(old: list[_Stored], new: Iterable[Message]) -> Iterator[_Stored]:
    rest = [item for item in old if item.message.kind not in ASIDES] or old
    for message in new:
        if message.kind in (*ASIDES, "rewind"):
            yield _Stored(message, rest[0].delivery)
            continue
        (before, delivery), rest = rest[0], rest[1:] or rest
        # The process that stored it may have known a key of the user's that this one does not.
        was_safer = masks_in(before.text) > masks_in(message.text) and message.text != LEFT_OUT
        is_kept = was_safer or message.kind in ("summary", "compaction")
        yield _Stored(message._replace(text=before.text) if is_kept else message, delivery)
