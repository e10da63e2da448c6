"""Turning the paused ranges that hooks record into tombstones."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

import msgspec

from subcon.clients.registry import CLIENTS
from subcon.core.capture.tombstones import Tombstones, add_tombstones
from subcon.core.capture.transcripts import stamp_of
from subcon.core.sessions.paused_ranges import PausedRange, ranges_of
from subcon.core.workspace import Workspace
from subcon.home import Home
from subcon.store import cursors
from subcon.transcript.reader import Cursor, Reader

_FINISHED, _MISSING = "finished", "missing"
log = logging.getLogger(__name__)


def bury_paused(
    workspace: Workspace, ranges: Iterable[PausedRange], paths: Mapping[str, Path]
) -> None:
    """Cover what has been written in them since the last call. `paths` overrides the hooks'."""
    for paused in ranges:
        key = f"{paused.session} {paused.start_time}"
        stamp, saved = cursors.pause_bookmark(workspace.store, key)
        path = paths.get(paused.session) or (Path(paused.transcript) if paused.transcript else None)
        if stamp == _FINISHED or (stamp == _MISSING and path and not path.exists()):
            continue
        found = CLIENTS[paused.client].locate(paused.session, path)
        # Taken before reading, so that what is appended meanwhile is noticed next time.
        new_stamp = _MISSING if not found else _FINISHED if paused.end else stamp_of(found)
        if new_stamp == stamp:
            continue
        if found:
            cursor = msgspec.json.decode(saved, type=Cursor) if saved else Cursor(paused.start)
            with CLIENTS[paused.client].open(found) as file:
                reader, entries = _read(paused, file, cursor)
                add_tombstones(workspace.home, Tombstones(entries=set(entries)))
                cursor = reader.cursor()
            cursor.facts.folders.clear()  # where a paused session ran is not ours to keep
            cursor.facts.folder = ""
            saved = msgspec.json.encode(cursor)
        cursors.save_pause_bookmark(workspace.store, key, new_stamp, saved)


def bury_readable(workspace: Workspace, ranges: Iterable[PausedRange]) -> None:
    """Ahead of need. A failure holds nothing up, as capture asks again for what it depends on."""
    for paused in ranges:
        try:
            bury_paused(workspace, [paused], {})
        except OSError as error:
            log.info("A paused range cannot be read yet: %s", error.strerror)


def entries_while_paused(home: Home, session: str, path: Path) -> set[str]:
    """Those of one transcript. Changes nothing."""
    entries: set[str] = set()
    for paused in ranges_of(home, session):
        with CLIENTS[paused.client].open(path) as file:
            entries.update(_read(paused, file, Cursor(paused.start))[1])
    return entries


def _read(paused: PausedRange, file: BinaryIO, cursor: Cursor) -> tuple[Reader, Iterator[str]]:
    anchors = (paused.start, cursor.anchor, paused.end or paused.start)
    is_intact = all(anchor.holds_in(file) for anchor in anchors)
    reader = CLIENTS[paused.client].reader(file, cursor if is_intact else Cursor())
    by_offset = is_intact and not paused.by_clock
    chunks = reader.chunks(until=paused.end.offset if paused.end and by_offset else None)
    messages = (message for chunk in chunks for message in chunk)
    if by_offset:
        return reader, (message.entry for message in messages)
    times = {message.entry: message.time for message in messages}
    # In a rewritten file, offsets mean nothing. If its times stop short, nor do they.
    if not is_intact and max(times.values(), default=0) < paused.start_time:
        return reader, iter(times)
    end = paused.end_time or float("inf")
    return reader, (entry for entry, at in times.items() if not at or paused.start_time <= at < end)
