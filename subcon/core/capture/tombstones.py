"""The sessions and entries that must never be stored: forgotten, or written in off mode.

A tombstone is an id in a file of its own, so it holds when the store is lost, and for a fork,
which repeats its parent's entries under another session's name.
"""

import json
import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from subcon.core.capture.transcripts import locate, stamp_of
from subcon.core.sessions.paused_ranges import PausedRange, all_ranges
from subcon.core.workspace import Workspace
from subcon.files import private_opener
from subcon.home import Home
from subcon.store import sessions
from subcon.transcript.reader import Cursor, Reader
from subcon.values import ABOUT, Message

_FINISHED, _MISSING = "finished", "missing"
_WITHHELD = "[withheld, as it covers turns that were off or forgotten]"


class Tombstones(NamedTuple):
    sessions: dict[str, float]  # when each was forgotten
    entries: set[str]

    def screen(self, messages: list[Message], has_hidden: bool) -> tuple[list[Message], bool]:
        """The messages that may be kept, and whether the session has had any that may not.

        From then on, the session's summaries and titles may retell those.
        """
        if not (self.entries or has_hidden):
            return messages, False
        kept = [m for m in messages if m.entry.partition(ABOUT)[0] not in self.entries]
        if not (has_hidden := has_hidden or len(kept) < len(messages)):
            return messages, False
        return [
            message._replace(text=_WITHHELD) if message.kind == "summary" else message
            for message in kept
            if message.kind != "title"
        ], True


def load_tombstones(home: Home) -> Tombstones:
    tombstones = Tombstones({}, set())
    if _file(home).exists():
        for line in _file(home).read_bytes().splitlines():
            try:
                names, entries = json.loads(line)
            except ValueError:
                continue  # blank, or torn by a full disk, in which case its writer failed too
            tombstones.sessions.update(names)
            tombstones.entries.update(entries)
    return tombstones


def add_tombstones(home: Home, names: Collection[str], entries: Collection[str]) -> None:
    if names or entries:
        with open(_file(home), "ab", opener=private_opener) as file:
            file.write(
                f"\n{json.dumps([dict.fromkeys(names, time.time()), list(entries)])}".encode()
            )
            file.flush()
            os.fsync(file.fileno())


def bury_paused(
    workspace: Workspace, ranges: Iterable[PausedRange], paths: Mapping[str, Path]
) -> None:
    """Mark what has been written in them since the last call. `paths` overrides the hooks'."""
    progress = sessions.off_progress(workspace.store)
    for paused in ranges:
        key = f"{paused.session} {paused.start_time}"
        stamp, saved = progress.get(key, ("", b""))
        path = paths.get(paused.session) or Path(paused.transcript)
        if stamp == _FINISHED or (stamp == _MISSING and not path.exists()):
            continue
        found = locate(path)
        # Taken before reading, so that what is appended meanwhile is noticed next time.
        new_stamp = _MISSING if not found else _FINISHED if paused.end else stamp_of(found)
        if new_stamp == stamp:
            continue
        if found:
            cursor = msgspec.json.decode(saved, type=Cursor) if saved else Cursor(paused.start)
            with found.open("rb") as file:
                reader, entries = _read(paused, file, cursor)
                add_tombstones(workspace.home, (), set(entries))
                saved = msgspec.json.encode(reader.cursor())
        sessions.save_off_progress(workspace.store, key, new_stamp, saved)


def off_entries(home: Home, session: str, path: Path) -> set[str]:
    """The entries of one transcript that were written in off mode. Changes nothing."""
    entries: set[str] = set()
    for paused in all_ranges(home):
        if paused.session == session:
            with path.open("rb") as file:
                entries.update(_read(paused, file, Cursor(paused.start))[1])
    return entries


def _read(paused: PausedRange, file: BinaryIO, cursor: Cursor) -> tuple[Reader, Iterator[str]]:
    anchors = (paused.start, cursor.anchor, paused.end or paused.start)
    is_intact = all(anchor.holds_in(file) for anchor in anchors)
    reader = Reader(file, cursor if is_intact else Cursor())
    chunks = reader.chunks(until=paused.end.offset if paused.end and is_intact else None)
    messages = (message for chunk in chunks for message in chunk)
    if is_intact and not paused.by_clock:
        return reader, (message.entry for message in messages)
    times = {message.entry: message.time for message in messages}
    # In a rewritten file, offsets mean nothing. If its times stop short, nor do they.
    if not is_intact and max(times.values(), default=0) < paused.start_time:
        return reader, iter(times)
    end = paused.end_time or float("inf")
    return reader, (entry for entry, at in times.items() if not at or paused.start_time <= at < end)


def _file(home: Home) -> Path:
    return home.state / "marks.jsonl"
