"""Capturing the sessions that hooks have seen, a whole turn at a time."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from subcon.agent_ref import Destination
from subcon.clients.registry import CLIENTS
from subcon.core.agent_choice import with_default_id
from subcon.core.capture.ingest import LOCK, Captured, capture, saved_cursor
from subcon.core.capture.pauses import bury_readable
from subcon.core.capture.plugin_cursor import take_over
from subcon.core.capture.reading import Source
from subcon.core.capture.tombstones import tombstones_of
from subcon.core.capture.transcripts import Transcript, all_transcripts, stamp_of
from subcon.core.projects import is_excluded
from subcon.core.sessions.active import activate, active_states, retire
from subcon.core.sessions.paused_ranges import PausedRange, taking_unread
from subcon.core.sessions.state_file import SessionState, all_states, missed_sessions, read_state
from subcon.core.workspace import Workspace
from subcon.files import remove
from subcon.store import agents, bindings, cursors, refiling, sessions
from subcon.store.bindings import Binding
from subcon.store.database import transaction
from subcon.transcript.anchor import Anchor, anchor_at, fingerprint
from subcon.transcript.reader import Cursor
from subcon.values import OPENS_TURN, Message

REPLY_SECONDS = 2.5  # the interactive client writes a turn's last reply after Stop has fired
_SILENT_SECONDS = 600  # a turn that writes nothing for this long is taken to be over
_LONGEST_IDLE = 86400  # after which a living process may be another with the same id
_POLL_SECONDS = 0.05
_TAIL_BYTES = 2**20


def catch_up(workspace: Workspace) -> Captured:
    """Capture all that is new in any session that a hook has seen, running turns too."""
    captured = Captured()
    reactivate_changed(workspace)
    while _capture_active(workspace, captured, whole_turns=False):
        time.sleep(_POLL_SECONDS)
    return captured


def capture_finished_turns(
    workspace: Workspace, root: str | None, on_start: Callable[[], None], captured: Captured
) -> None:
    """What the worker captures. It waits for last replies in one project, or in all.

    `on_start` is called once nothing is in its way, and before it looks for active sessions.
    """
    while True:
        awaited = _capture_active(workspace, captured, whole_turns=True, on_start=on_start)
        if not any(root in (None, state.root) for state in awaited):
            return
        time.sleep(_POLL_SECONDS)


def reactivate_changed(workspace: Workspace) -> None:
    """Look at every session, for one that was written to after its last hook."""
    stamps = cursors.stamps(workspace.store)
    for state in all_states(workspace.home):
        with suppress(OSError):
            if (path := state.locate()) and stamp_of(path) != stamps.get(state.session):
                activate(workspace.home, state.session)


def source_of(state: SessionState, path: Path) -> Source:
    transcript = Transcript(CLIENTS[state.client], state.session, path)
    return Source(transcript, state.folder, vouched=state.time, opened=state.opened)


def _capture_missed(workspace: Workspace, captured: Captured) -> None:
    """Of sessions whose hooks could write no state. One that never had any becomes history."""
    if missed := missed_sessions(workspace.home):
        found = (t for t in all_transcripts() if t.session in missed)
        unseen = [Source(t) for t in found if not read_state(workspace.home, t.session)]
        capture(workspace, unseen, captured)
        for session, file in missed.items() if not workspace.is_dry_run else ():
            activate(workspace.home, session)
            remove(file)


def _capture_active(
    workspace: Workspace,
    captured: Captured,
    *,
    whole_turns: bool,
    on_start: Callable[[], None] = lambda: None,
) -> list[SessionState]:
    """Returns the states that were passed over because their last reply has yet to land."""
    with workspace.lock(LOCK):
        with transaction(workspace.store):  # which waits for a scrub
            on_start()
        _capture_missed(workspace, captured)
        states, awaited = active_states(workspace.home), []
        latest = {state.root: state for state in states}
        forgotten = tombstones_of(workspace, (state.session for state in states)).sessions
        bury_readable(workspace, _since_forgotten(states, forgotten))
        if not workspace.is_dry_run:
            with taking_unread(workspace.home) as unread:
                bury_readable(workspace, unread)
        for state in states:
            is_left_alone = is_excluded(workspace.settings.exclude, state.folder, state.root)
            if not (is_left_alone or state.session in forgotten):
                last = latest[state.root] if whole_turns else None
                if not _capture_one(workspace, state, captured, last):
                    awaited.append(state)
                    continue
            if not workspace.is_dry_run and _is_over(workspace, state):
                retire(workspace.home, state.session, state)
    return awaited


def _since_forgotten(states: list[SessionState], forgotten: dict[str, float]) -> list[PausedRange]:
    """What is said in a forgotten session later must not come in through a fork of it either."""
    return [
        PausedRange(
            s.session, s.transcript, Anchor(), forgotten[s.session], by_clock=True, client=s.client
        )
        for s in states
        if s.session in forgotten
    ]


def _capture_one(
    workspace: Workspace, state: SessionState, captured: Captured, latest: SessionState | None
) -> bool:
    """False if its last reply is awaited.

    Given the `latest` state in its project, a turn that is running is left for later.
    """
    store, destination = workspace.store, _destination(workspace, state)
    session = sessions.named(store, state.session)
    binding = bindings.get(store, session.id) if session else Binding()
    is_news = _bind(workspace, state, destination, binding)
    path = state.locate()
    if state.stopped != binding.awaited and _is_reply_awaited(workspace, state, path):
        return False
    if path and not _is_stored(workspace, state, path):
        is_running = latest and _is_turn_running(state, path, latest)
        source = source_of(state, path)._replace(
            destination=destination,
            hold_from=state.size if is_running else None,
            has_stopped=bool(binding.awaited),
        )
        capture(workspace, [source], captured)
        is_news = True
    if is_news or state.stopped != binding.awaited:
        _conclude(workspace, state, destination)
    return True


def _is_over(workspace: Workspace, state: SessionState) -> bool:
    """Is all of it stored, with nothing to come before its next hook, as far as can be told?"""
    if state.client_is_alive() and abs(time.time() - state.time) < _LONGEST_IDLE:
        return False
    path = state.locate()  # again, since it may have moved while it was read
    # If its reply has had all its time, that may only be late.
    has_just_stopped = abs(time.time() - state.stopped) < REPLY_SECONDS
    has_ended = state.point == "end" or has_just_stopped
    is_complete = has_ended and (not path or _is_stored(workspace, state, path))
    return is_complete or _is_silent(state, path)


def _is_stored(workspace: Workspace, state: SessionState, path: Path) -> bool:
    bookmark = cursors.bookmark(workspace.store, state.session)
    return bookmark is not None and bookmark.stamp == stamp_of(path)


def _is_silent(state: SessionState, path: Path | None) -> bool:
    return abs(time.time() - max(state.time, path.stat().st_mtime if path else 0)) > _SILENT_SECONDS


def _destination(workspace: Workspace, state: SessionState) -> Destination | None:
    if state.destination is None:
        return None
    return state.destination._replace(
        agent=with_default_id(workspace.home, state.destination.agent)
    )


def _bind(
    workspace: Workspace, state: SessionState, destination: Destination | None, known: Binding
) -> bool:
    """Bind the session to its latest hook's agent. Returns whether that changed anything."""
    store = workspace.store
    agent = agents.ensure(store, destination.agent).id if destination else None
    if (known.agent, known.letta_home, known.opened) == (agent, state.letta_home, state.opened):
        return False
    with transaction(store):
        session = sessions.ensure(store, state.session, state.client, state.root, state.folder)
        refiling.refile(store, session, state.root, state.folder)
        bindings.bind(store, session.id, agent, state.letta_home, state.opened)
    return True


def _conclude(workspace: Workspace, state: SessionState, destination: Destination | None) -> None:
    if session := sessions.named(workspace.store, state.session):
        if destination:
            take_over(workspace, session, destination)
        bindings.mark_awaited(workspace.store, session.id, state.stopped)


def _is_reply_awaited(workspace: Workspace, state: SessionState, path: Path | None) -> bool:
    if not 0 <= time.time() - state.stopped < REPLY_SECONDS:
        return False
    if path is None:
        return True
    captured = saved_cursor(workspace, state.session).anchor
    tail = _tail(state, path, state.size - _TAIL_BYTES, captured)
    said = [m for m in tail if m.kind in (*OPENS_TURN, "reply", "cutoff")]
    if not said or said[-1].kind in OPENS_TURN:
        return True
    return state.reply not in (0, fingerprint(said[-1].text))


def _is_turn_running(state: SessionState, path: Path, latest_in_project: SessionState) -> bool:
    """No hook fires after Esc or a crash, so a later hook has to tell those from a long turn."""
    if not state.before_turn or _is_silent(state, path):
        return False
    if state is latest_in_project:
        return True
    if not state.client_is_alive():
        return False
    start = max(state.size, path.stat().st_size - _TAIL_BYTES)
    return not any(message.kind == "cutoff" for message in _tail(state, path, start, Anchor()))


def _tail(state: SessionState, path: Path, offset: int, captured: Anchor) -> list[Message]:
    """The messages after an offset, and after what has been captured."""
    client = CLIENTS[state.client]
    with suppress(OSError), client.open(path) as file:
        start = max(captured.offset if captured.holds_in(file) else 0, offset)
        chunks = client.reader(file, Cursor(anchor_at(file, start))).chunks()
        return [message for chunk in chunks for message in chunk]
    return []  # capture will say that it cannot be read
