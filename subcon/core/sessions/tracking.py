"""A hook's first job: leave word of the session for the worker."""

import time
from pathlib import Path

from subcon.clients.base import Client, HookEvent, HookPoint
from subcon.core.projects import Project
from subcon.core.sessions import paused_ranges
from subcon.core.sessions.active import activate
from subcon.core.sessions.hook_call import HookCall
from subcon.core.sessions.state_file import SessionState, write_state
from subcon.home import Home
from subcon.settings import Settings
from subcon.transcript.anchor import fingerprint
from subcon.transcript.off_marker import has_marker


def is_paused(settings: Settings, project: Project) -> bool:
    return settings.mode == "off" or project.is_excluded(settings.exclude)


def is_marked_off(home: Home, event: HookEvent) -> bool:
    """Has the marker been typed: now, earlier in this session, or in the one it is a fork of?"""
    sessions = filter(None, (event.session, event.parent))
    ranges = (paused_ranges.open_range(home, session) for session in sessions)
    return has_marker(event.prompt) or any(paused and paused.for_good for paused in ranges)


def track(call: HookCall, previous: SessionState | None, *, is_marked: bool) -> bool:
    """Record the session's state. Returns False if subcon is to leave it alone."""
    home, settings, client, event, project, choice = call
    transcript = event.transcript or _known_transcript(home, client, event.session, previous)
    if is_marked or is_paused(settings, project):
        _pause(call, previous, transcript, for_good=is_marked)
        return False
    if not settings.unreadable:
        paused_ranges.end_range(home, event.session, transcript)
        destination, letta_home = choice.destination(settings), settings.letta_home
    elif paused_ranges.open_range(home, event.session):
        return False
    else:  # the session goes on as it was last seen
        destination = previous.destination if previous else None
        letta_home = previous.letta_home if previous else None

    now = time.time()
    stopped, reply = (now, fingerprint(event.last_reply)) if event.point == "stop" else (0.0, 0)
    if event.point == "end" and previous:
        stopped, reply = previous.stopped, previous.reply  # that reply may still be on its way
    state = SessionState(
        session=event.session,
        client=client.name,
        transcript=str(transcript or ""),
        folder=project.folder,
        root=project.root,
        point=event.point,
        time=now,
        opened=previous.opened if previous and event.point != "start" else now,
        size=transcript.stat().st_size if transcript and transcript.is_file() else 0,
        pid=event.pid,
        stopped=stopped,
        reply=reply,
        destination=destination,
        letta_home=letta_home,
    )
    write_state(home, state)
    activate(home, event.session)
    return True


def _pause(
    call: HookCall, previous: SessionState | None, transcript: Path | None, *, for_good: bool
) -> None:
    home, settings, client, event, project, _ = call
    since = _off_since(event.point, previous) if is_paused(settings, project) else None
    is_excluded = project.is_excluded(settings.exclude)
    is_new = not (previous or paused_ranges.ranges_of(home, event.session))
    starts_with_turns = event.point == "start" and transcript and transcript.is_file()
    paused_ranges.begin_range(
        home, client, event, transcript, since, for_good=for_good, is_excluded=is_excluded
    )
    if not is_excluded or event.is_fork or (is_new and starts_with_turns):
        paused_ranges.mark_unread(home, event.session)


def _known_transcript(
    home: Home, client: Client, session: str, previous: SessionState | None
) -> Path | None:
    """For a payload that names none."""
    known = paused_ranges.open_range(home, session) or previous
    return Path(known.transcript) if known and known.transcript else client.locate(session, None)


def _off_since(point: HookPoint, previous: SessionState | None) -> tuple[int, float] | None:
    """The offset and time from which a session has been off, if that is earlier than now."""
    is_mid_turn = point == "prompt" and previous and previous.point == "prompt"
    if point in ("start", "prompt") and not is_mid_turn:
        return None
    # The mode was changed at some point in the last turn, so all of that turn counts as off.
    return (previous.size, previous.time) if previous else (0, 0.0)
