"""Capturing the sessions that hooks have seen, a whole turn at a time."""

import time
from pathlib import Path

from subcon.agent_ref import Destination
from subcon.clients.registry import CLIENTS
from subcon.core.agent_choice import with_default_id
from subcon.core.capture.ingest import LOCK, Captured, Source, capture, saved_cursor
from subcon.core.capture.pauses import bury_paused
from subcon.core.capture.plugin_cursor import take_over
from subcon.core.capture.tombstones import load_tombstones
from subcon.core.capture.transcripts import Transcript, all_transcripts, stamp_of
from subcon.core.projects import is_excluded
from subcon.core.sessions.paused_ranges import PausedRange, all_ranges
from subcon.core.sessions.state_file import SessionState, all_states, missed_sessions, read_state
from subcon.core.workspace import Workspace
from subcon.store import agents, bindings, projects, sessions
from subcon.store.bindings import Binding
from subcon.store.database import transaction
from subcon.transcript.anchor import Anchor, anchor_at, fingerprint
from subcon.transcript.reader import Cursor
from subcon.values import OPENS_TURN, Message

REPLY_SECONDS = 2.5  # the interactive client writes a turn's last reply after Stop has fired
_SILENT_SECONDS = 600  # a turn that writes nothing for this long is taken to be over
_TAIL_BYTES = 2**20


def catch_up(workspace: Workspace, root: str | None = None) -> Captured:
    """Capture what is new. Given a project, as the worker is, leave running turns for later."""
    captured = Captured()
    while True:
        with workspace.lock(LOCK):
            _capture_missed(workspace, captured)
            awaited = _one_pass(workspace, captured, whole_turns=root is not None)
        if not any(root in (None, state.root) for state in awaited):
            return captured
        time.sleep(0.05)


def source_of(state: SessionState, path: Path) -> Source:
    transcript = Transcript(CLIENTS[state.client], state.session, path)
    return Source(transcript, state.folder, vouched=state.time)


def _capture_missed(workspace: Workspace, captured: Captured) -> None:
    """Sessions whose hooks could write no state, and so name no agent, become history."""
    if missed := missed_sessions(workspace.home):
        found = (t for t in all_transcripts() if t.session in missed)
        unseen = [Source(t) for t in found if not read_state(workspace.home, t.session)]
        capture(workspace, unseen, captured)
        for file in missed.values() if not workspace.is_dry_run else ():
            file.unlink(missing_ok=True)


def _one_pass(workspace: Workspace, captured: Captured, whole_turns: bool) -> list[SessionState]:
    """Returns the states that were passed over because their last reply has yet to land."""
    states = all_states(workspace.home)
    latest = {state.root: state for state in states}
    stamps = sessions.stamps(workspace.store)
    bound = bindings.by_session_name(workspace.store)
    forgotten = load_tombstones(workspace.home).sessions
    # What is said in a forgotten session later must not come in through a fork of it either.
    resumed = [
        PausedRange(
            state.session,
            state.transcript,
            Anchor(),
            forgotten[state.session],
            by_clock=True,
            client=state.client,
        )
        for state in states
        if state.session in forgotten
    ]
    bury_paused(workspace, [*all_ranges(workspace.home), *resumed], {})
    awaited = []
    for state in states:
        is_left_alone = is_excluded(workspace.settings.exclude, state.folder, state.root)
        if is_left_alone or state.session in forgotten:
            continue
        destination = _destination(workspace, state)
        binding = bound.get(state.session, Binding())
        is_news = _bind(workspace, state, destination, binding)
        path = state.locate()
        if state.stopped != binding.awaited and _is_reply_awaited(workspace, state, path):
            awaited.append(state)
            continue
        if path and stamps.get(state.session) != stamp_of(path):
            is_running = whole_turns and _is_turn_running(state, path, latest[state.root])
            hold_from = state.size if is_running else None
            source = source_of(state, path)._replace(destination=destination, hold_from=hold_from)
            capture(workspace, [source], captured)
            is_news = True
        if is_news or state.stopped != binding.awaited:
            _conclude(workspace, state, destination)
    return awaited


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
        projects.refile(store, session, state.root, state.folder)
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
    status = path.stat()
    if (
        not state.before_turn
        or abs(time.time() - max(state.time, status.st_mtime)) > _SILENT_SECONDS
    ):
        return False
    if state is latest_in_project:
        return True
    return state.client_is_alive() and not any(
        message.kind == "cutoff"
        for message in _tail(state, path, max(state.size, status.st_size - _TAIL_BYTES), Anchor())
    )


def _tail(state: SessionState, path: Path, offset: int, captured: Anchor) -> list[Message]:
    """The messages after an offset, and after what has been captured."""
    client = CLIENTS[state.client]
    with client.open(path) as file:
        start = max(captured.offset if captured.holds_in(file) else 0, offset)
        chunks = client.reader(file, Cursor(anchor_at(file, start))).chunks()
        return [message for chunk in chunks for message in chunk]
