"""A hook's first job: leave word of the session for the worker."""

import time
from pathlib import Path
from typing import NamedTuple

from subcon.core.agent_choice import choose_agent
from subcon.core.projects import is_excluded, project_of
from subcon.core.sessions import paused_ranges
from subcon.core.sessions.state_file import Phase, SessionState, read_state, write_state
from subcon.home import Home, claude_config_dir
from subcon.settings import Settings
from subcon.transcript.anchor import fingerprint


class Sighting(NamedTuple):
    """What a hook knows of its session."""

    session: str
    transcript: Path | None
    folder: Path
    phase: Phase
    is_fork: bool
    client: int
    last_reply: str


def is_paused(settings: Settings, folder: Path, root: str) -> bool:
    return settings.mode == "off" or is_excluded(settings.exclude, str(folder), root)


def track(home: Home, settings: Settings, seen: Sighting) -> SessionState | None:
    """SessionState the session, or return None if subcon is to leave it alone."""
    root = project_of(seen.folder)
    previous = read_state(home, seen.session)
    transcript = seen.transcript or _known_transcript(home, seen.session, previous)
    if is_paused(settings, seen.folder, root):
        since = _off_since(seen.phase, previous)
        paused_ranges.begin_range(home, seen.session, transcript, since, is_fork=seen.is_fork)
        return None
    if not settings.unreadable:
        paused_ranges.end_range(home, seen.session, transcript)
        destination = choose_agent(home, settings, root).destination(settings)
        letta_home = settings.letta_home
    elif paused_ranges.open_range(home, seen.session):
        return None
    else:  # the session goes on as it was last noted
        destination = previous.destination if previous else None
        letta_home = previous.letta_home if previous else None

    now = time.time()
    stopped, reply = (now, fingerprint(seen.last_reply)) if seen.phase == "stop" else (0.0, 0)
    if seen.phase == "end" and previous:
        stopped, reply = previous.stopped, previous.reply  # that reply may still be on its way
    state = SessionState(
        session=seen.session,
        transcript=str(transcript),
        folder=str(seen.folder),
        root=root,
        phase=seen.phase,
        time=now,
        opened=previous.opened if previous and seen.phase != "open" else now,
        size=transcript.stat().st_size if transcript.is_file() else 0,
        client=seen.client,
        stopped=stopped,
        reply=reply,
        destination=destination,
        letta_home=letta_home,
    )
    write_state(home, state)
    return state


def _known_transcript(home: Home, session: str, previous: SessionState | None) -> Path:
    """For a payload that names none. The last resort is a path that `locate` searches around."""
    known = paused_ranges.open_range(home, session) or previous
    name = f"{session}.jsonl" if Path(session).name == session else "unknown"
    return Path(known.transcript) if known else claude_config_dir() / "projects" / "-" / name


def _off_since(phase: Phase, previous: SessionState | None) -> tuple[int, float] | None:
    """The offset and time from which a session has been off, if that is earlier than now."""
    is_mid_turn = phase == "prompt" and previous and previous.phase == "prompt"
    if phase in ("open", "prompt") and not is_mid_turn:
        return None
    # The mode was changed at some point in the last turn, so all of that turn counts as off.
    return (previous.size, previous.time) if previous else (0, 0.0)
