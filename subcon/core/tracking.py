"""A hook's first job: leave word of the session for the worker."""

import time
from pathlib import Path
from typing import NamedTuple

from subcon.core import off_mode
from subcon.core.agent_choice import choose_agent
from subcon.core.notes import Note, Phase, read_note, write_note
from subcon.core.projects import is_excluded, project_of
from subcon.home import Home
from subcon.settings import Settings
from subcon.transcript.anchor import fingerprint


class Sighting(NamedTuple):
    """What a hook knows of its session."""

    session: str
    transcript: Path
    folder: Path
    phase: Phase
    is_fork: bool
    client: int
    last_reply: str


def is_paused(settings: Settings, folder: Path, root: str) -> bool:
    return settings.mode == "off" or is_excluded(settings.exclude, str(folder), root)


def track(home: Home, settings: Settings, seen: Sighting) -> Note | None:
    """Note the session, or return None if subcon is to leave it alone."""
    root = project_of(seen.folder)
    previous = read_note(home, seen.session)
    if is_paused(settings, seen.folder, root):
        if previous or settings.mode == "off":
            _mark_off(home, seen, previous)
        return None
    if not settings.unreadable:
        off_mode.end_stretch(home, seen.session, seen.transcript)
        destination = choose_agent(home, settings, root).destination(settings)
        letta_home = settings.letta_home
    elif off_mode.is_off(home, seen.session):
        return None
    else:  # the session goes on as it was last noted
        destination = previous.destination if previous else None
        letta_home = previous.letta_home if previous else None

    now = time.time()
    stopped, reply = (now, fingerprint(seen.last_reply)) if seen.phase == "stop" else (0.0, 0)
    if seen.phase == "end" and previous:
        stopped, reply = previous.stopped, previous.reply  # that reply may still be on its way
    note = Note(
        session=seen.session,
        transcript=str(seen.transcript),
        folder=str(seen.folder),
        root=root,
        phase=seen.phase,
        time=now,
        opened=previous.opened if previous and seen.phase != "open" else now,
        size=seen.transcript.stat().st_size if seen.transcript.is_file() else 0,
        client=seen.client,
        stopped=stopped,
        reply=reply,
        destination=destination,
        letta_home=letta_home,
    )
    write_note(home, note)
    return note


def _mark_off(home: Home, seen: Sighting, previous: Note | None) -> None:
    since = None
    if seen.phase not in ("open", "prompt"):  # the turn that is ending was already off
        since = (previous.size, previous.time) if previous else (0, 0.0)
    off_mode.begin_stretch(home, seen.session, seen.transcript, since, is_fork=seen.is_fork)
