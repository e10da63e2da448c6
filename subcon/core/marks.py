"""The sessions and entries that must never be stored: forgotten, or written in off mode.

Marks are ids in a file of their own, so they hold when the store is lost, and for a fork, which
repeats its parent's entries under another session's name.
"""

import json
import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec

from subcon.core.off_mode import Stretch, all_stretches
from subcon.core.transcripts import locate, stamp_of
from subcon.core.workspace import Workspace
from subcon.files import private_opener
from subcon.home import Home
from subcon.store import sessions
from subcon.transcript.reader import Cursor, Reader

_FINISHED = "finished"


class Marks(NamedTuple):
    sessions: set[str]
    entries: set[str]


def load_marks(home: Home) -> Marks:
    marks = Marks(set(), set())
    if _file(home).exists():
        for line in _file(home).read_bytes().splitlines():
            try:
                names, entries = json.loads(line)
            except ValueError:
                continue  # blank, or torn by a full disk, in which case its writer failed too
            marks.sessions.update(names)
            marks.entries.update(entries)
    return marks


def add_marks(home: Home, names: Collection[str], entries: Collection[str]) -> None:
    if names or entries:
        with open(_file(home), "ab", opener=private_opener) as file:
            file.write(f"\n{json.dumps([list(names), list(entries)])}".encode())
            file.flush()
            os.fsync(file.fileno())


def mark_off_stretches(workspace: Workspace, paths: Mapping[str, Path]) -> None:
    """Mark what has been written in off mode since the last call. `paths` overrides the hooks'."""
    stretches = all_stretches(workspace.home)
    progress = sessions.off_progress(workspace.store) if stretches else {}
    for stretch in stretches:
        key = f"{stretch.session} {stretch.start_time}"
        stamp, saved = progress.get(key, ("", b""))
        path = paths.get(stretch.session) or Path(stretch.transcript)
        if stamp == _FINISHED or not (found := locate(path)):
            continue
        # Taken before reading, so that what is appended meanwhile is noticed next time.
        new_stamp = _FINISHED if stretch.end else stamp_of(found)
        if new_stamp != stamp:
            cursor = msgspec.json.decode(saved, type=Cursor) if saved else Cursor(stretch.start)
            with found.open("rb") as file:
                reader, entries = _read(stretch, file, cursor)
                add_marks(workspace.home, (), set(entries))
                saved = msgspec.json.encode(reader.cursor())
            sessions.save_off_progress(workspace.store, key, new_stamp, saved)


def off_entries(home: Home, session: str, path: Path) -> set[str]:
    """The entries of one transcript that were written in off mode. Changes nothing."""
    own = (stretch for stretch in all_stretches(home) if stretch.session == session)
    with path.open("rb") as file:
        return {
            entry for stretch in own for entry in _read(stretch, file, Cursor(stretch.start))[1]
        }


def _read(stretch: Stretch, file: BinaryIO, cursor: Cursor) -> tuple[Reader, Iterator[str]]:
    anchors = (stretch.start, cursor.anchor, stretch.end or stretch.start)
    if all(anchor.holds_in(file) for anchor in anchors):
        reader = Reader(file, cursor)
        chunks = reader.chunks(until=stretch.end.offset if stretch.end else None)
        return reader, (message.entry for chunk in chunks for message in chunk)
    # The file was rewritten, so offsets mean nothing and the clock has to decide.
    reader, end_time = Reader(file, Cursor()), stretch.end_time or float("inf")
    return reader, (
        message.entry
        for chunk in reader.chunks()
        for message in chunk
        if not message.time or stretch.start_time <= message.time < end_time
    )


def _file(home: Home) -> Path:
    return home.state / "marks.jsonl"
