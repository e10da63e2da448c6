"""The parts of a transcript that were written while subcon was off, or its project excluded.

Hooks record only where a range starts and ends. The worker turns that into tombstones later.
"""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from subcon.clients.base import Client, HookEvent
from subcon.clients.registry import DEFAULT_CLIENT
from subcon.errors import SubconError
from subcon.files import read_bytes, remove, touch, write_atomic
from subcon.home import Home
from subcon.transcript.anchor import Anchor, anchor_at, anchor_at_end

_FOLDER, _UNREAD, _TAKEN = "off", "unread", "being-read"


class PausedRange(NamedTuple):
    session: str
    transcript: str  # empty if it has to be looked for
    start: Anchor
    start_time: float
    by_clock: bool = False  # only its times count, and not its offsets
    end: Anchor | None = None
    end_time: float | None = None
    client: str = DEFAULT_CLIENT.name
    for_good: bool = False  # the marker began it, and nothing ends it
    is_excluded: bool = False  # then reading its transcript is put off


def begin_range(
    home: Home,
    client: Client,
    event: HookEvent,
    transcript: Path | None,
    since: tuple[int, float] | None,
    *,
    for_good: bool,
    is_excluded: bool,
) -> None:
    """Pause a session: from now, or `since` an earlier offset and time."""
    ranges = ranges_of(home, event.session)
    if ranges and (last := ranges[-1]).end is None:
        if (transcript and last.transcript != str(transcript)) or for_good != last.for_good:
            save_ranges(home, [*ranges[:-1], last._replace(for_good=for_good)], transcript)
        return
    start, start_time = anchor_at_end(transcript), time.time()
    if since and transcript and start.offset:
        with transcript.open("rb") as file:
            start, start_time = anchor_at(file, min(since[0], start.offset)), since[1]
    # A fork's file will begin with a copy of older turns, which were not off.
    by_clock = not client.keeps_offsets or (event.is_fork and not start.offset)
    begun = PausedRange(
        session=event.session,
        transcript="",
        start=Anchor() if by_clock else start,
        start_time=start_time,
        by_clock=by_clock,
        client=client.name,
        for_good=for_good,
        is_excluded=is_excluded,
    )
    save_ranges(home, [*ranges, begun], transcript)


def end_range(home: Home, session: str, transcript: Path | None) -> None:
    ranges = ranges_of(home, session)
    if ranges and (last := ranges[-1]).end is None:
        end = Anchor() if last.by_clock else anchor_at_end(transcript)
        save_ranges(home, [*ranges[:-1], last._replace(end=end, end_time=time.time())], transcript)


def mark_unread(home: Home, session: str) -> None:
    """Ask the next worker to read its ranges, while the transcript is still there."""
    touch(home.session_file(_UNREAD, session))


@contextmanager
def taking_unread(home: Home) -> Iterator[list[PausedRange]]:
    """They count as read if the block succeeds. A hook may mark them again meanwhile."""
    for session, mark in home.session_files(_UNREAD).items():
        touch(home.session_file(_TAKEN, session))
        remove(mark)
    taken = home.session_files(_TAKEN)
    ranges = [paused for session in taken for paused in ranges_of(home, session)]
    # An excluded session asks only if it may be a fork, and then its parent may be any other.
    yield all_ranges(home) if any(paused.is_excluded for paused in ranges) else ranges
    for mark in taken.values():
        remove(mark)


def open_range(home: Home, session: str) -> PausedRange | None:
    return next((paused for paused in ranges_of(home, session) if paused.end is None), None)


def all_ranges(home: Home) -> list[PausedRange]:
    return [paused for session in paused_sessions(home) for paused in ranges_of(home, session)]


def paused_sessions(home: Home) -> list[str]:
    return list(home.session_files(_FOLDER))


def save_ranges(home: Home, ranges: list[PausedRange], transcript: Path | None) -> None:
    moved = [paused._replace(transcript=str(transcript or "")) for paused in ranges]
    write_atomic(home.session_file(_FOLDER, ranges[0].session), json.dumps(moved).encode())


def ranges_of(home: Home, session: str) -> list[PausedRange]:
    file = home.session_file(_FOLDER, session)
    try:
        ranges = [PausedRange(*fields) for fields in json.loads(read_bytes(file))]
        return [r._replace(start=Anchor(*r.start), end=r.end and Anchor(*r.end)) for r in ranges]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (ValueError, TypeError):
        raise SubconError(
            f"{file} is damaged. It names turns that must never be stored, so nothing is captured"
            " until you restore or remove it."
        ) from None
