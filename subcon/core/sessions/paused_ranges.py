"""The ranges of a transcript that were written while subcon was off, or its project excluded.

Hooks record only where a range starts and ends. The worker turns that into tombstones.
"""

import json
import time
from pathlib import Path
from typing import NamedTuple

from subcon.errors import SubconError
from subcon.files import write_atomic
from subcon.home import Home
from subcon.transcript.anchor import Anchor, anchor_at, anchor_at_end

_FOLDER = "off"


class PausedRange(NamedTuple):
    session: str
    transcript: str
    start: Anchor
    start_time: float
    by_clock: bool = False  # the start of the file is a copy of older turns, which were not off
    end: Anchor | None = None
    end_time: float | None = None


def begin_range(
    home: Home, session: str, transcript: Path, since: tuple[int, float] | None, *, is_fork: bool
) -> None:
    """Mark a session as off: from now, or `since` an earlier offset and time."""
    ranges = _load(home.session_file(_FOLDER, session))
    if ranges and ranges[-1].end is None:
        if ranges[-1].transcript != str(transcript):
            _save(home, ranges, transcript)
        return
    start, start_time = anchor_at_end(transcript), time.time()
    if since and start.offset:
        with transcript.open("rb") as file:
            start, start_time = anchor_at(file, min(since[0], start.offset)), since[1]
    begun = PausedRange(session, str(transcript), start, start_time, is_fork and not start.offset)
    _save(home, [*ranges, begun], transcript)


def end_range(home: Home, session: str, transcript: Path) -> None:
    ranges = _load(home.session_file(_FOLDER, session))
    if ranges and ranges[-1].end is None:
        ranges[-1] = ranges[-1]._replace(end=anchor_at_end(transcript), end_time=time.time())
        _save(home, ranges, transcript)


def open_range(home: Home, session: str) -> PausedRange | None:
    return next((s for s in _load(home.session_file(_FOLDER, session)) if s.end is None), None)


def all_ranges(home: Home) -> list[PausedRange]:
    return [paused for file in (home.state / _FOLDER).glob("[!.]*") for paused in _load(file)]


def _save(home: Home, ranges: list[PausedRange], transcript: Path) -> None:
    moved = [paused._replace(transcript=str(transcript)) for paused in ranges]
    write_atomic(home.session_file(_FOLDER, ranges[0].session), json.dumps(moved).encode())


def _load(file: Path) -> list[PausedRange]:
    try:
        return [
            PausedRange(session, path, Anchor(*start), began, by_clock, end and Anchor(*end), ended)
            for session, path, start, began, by_clock, end, ended in json.loads(file.read_bytes())
        ]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError):
        raise SubconError(
            f"{file} is damaged. It names turns that must never be stored, so nothing is captured"
            " until you restore or remove it."
        ) from None
