"""Which transcripts the store is meant to hold. The record is outside it, to outlive its loss."""

import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Literal

from subcon.core.capture.tombstones import load_tombstones
from subcon.core.capture.transcripts import Transcript, all_transcripts, started_in
from subcon.core.sessions.paused_ranges import paused_sessions
from subcon.core.sessions.state_file import read_state
from subcon.core.whereabouts import find_project
from subcon.files import write_atomic
from subcon.home import Home
from subcon.settings import Settings

# The user asked for all that was written before the one, and for all since the other.
Milestone = Literal["imported", "installed"]


def record(home: Home, milestone: Milestone, moment: float) -> None:
    write_atomic(home.state / milestone, str(moment).encode())


def moment_of(home: Home, milestone: Milestone) -> float:
    with suppress(OSError, ValueError):
        return float((home.state / milestone).read_bytes())
    return 0


def uncaptured(home: Home, settings: Settings, stored: Collection[str]) -> list[Transcript]:
    """Sessions that have run since the hooks were installed, and that no hook recorded."""
    if not (installed := moment_of(home, "installed")):
        return []
    return _unknown(home, settings, stored, since=max(installed, moment_of(home, "imported")))


def infer(home: Home, settings: Settings, stored: Collection[str]) -> None:
    """For a store of format 1, which kept no record: all up to the first that it lacks."""
    if not moment_of(home, "installed"):
        lacking = [t.path.stat().st_mtime - 1 for t in _unknown(home, settings, stored, since=0)]
        record(home, "imported", min(lacking, default=time.time()))
        record(home, "installed", time.time())


def _unknown(
    home: Home, settings: Settings, stored: Collection[str], since: float
) -> list[Transcript]:
    recent = (t for t in all_transcripts(since=since) if t.session not in stored)
    if not (unseen := [t for t in recent if not read_state(home, t.session)]):
        return []
    left_out = {*paused_sessions(home), *load_tombstones(home).sessions}
    return [t for t in unseen if t.session not in left_out and _is_wanted(home, settings, t)]


def _is_wanted(home: Home, settings: Settings, transcript: Transcript) -> bool:
    with suppress(OSError):
        if folder := started_in(transcript):
            return not find_project(home, Path(folder)).is_excluded(settings.exclude)
    return False
