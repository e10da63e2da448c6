"""Capturing the sessions that hooks have noted, a whole turn at a time."""

import time
from pathlib import Path

from subcon.core.agent_choice import with_default_id
from subcon.core.capture.ingest import LOCK, Captured, Source, capture, saved_cursor
from subcon.core.capture.plugin_cursor import take_over
from subcon.core.capture.rebuild import rebuild_if_new
from subcon.core.capture.tombstones import bury_paused, load_tombstones
from subcon.core.capture.transcripts import locate, stamp_of
from subcon.core.projects import is_excluded
from subcon.core.sessions.paused_ranges import PausedRange, all_ranges
from subcon.core.sessions.state_file import SessionState, all_states
from subcon.core.workspace import Workspace
from subcon.store import agents, bindings, sessions
from subcon.store.bindings import Binding
from subcon.store.database import transaction
from subcon.transcript.anchor import Anchor, anchor_at, fingerprint
from subcon.transcript.reader import Cursor, Reader
from subcon.values import Destination

REPLY_SECONDS = 2.5  # the interactive client writes a turn's last reply after Stop has fired
_SILENT_SECONDS = 600  # a turn that writes nothing for this long is taken to be over
_TAIL_BYTES = 2**20


def catch_up(workspace: Workspace, root: str | None = None) -> Captured:
    """Capture what is new. Given a project, as the worker is, leave running turns for later."""
    captured = Captured()
    while True:
        with workspace.lock(LOCK):
            rebuild_if_new(workspace)
            awaited = _one_pass(workspace, captured, whole_turns=root is not None)
        if not any(root in (None, state.root) for state in awaited):
            return captured
        time.sleep(0.05)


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
            state.session, state.transcript, Anchor(), forgotten[state.session], by_clock=True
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
        path = locate(Path(state.transcript))
        if state.stopped != binding.awaited and _is_reply_awaited(workspace, state, path):
            awaited.append(state)
            continue
        if path and stamps.get(state.session) != stamp_of(path):
            is_running = whole_turns and _is_turn_running(state, path, latest[state.root])
            hold_from = state.size if is_running else None
            source = Source(state.session, path, state.folder, destination, hold_from)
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
    """Tie the session to its latest hook's agent. Returns whether that changed anything."""
    store = workspace.store
    agent = agents.ensure(store, destination.agent).id if destination else None
    if (known.agent, known.letta_home, known.opened) == (agent, state.letta_home, state.opened):
        return False
    with transaction(store):
        session = sessions.ensure(store, state.session, state.root, state.folder)
        sessions.move(store, session, state.root, state.folder)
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
    with path.open("rb") as file:
        captured = saved_cursor(workspace, state.session).anchor
        start = max(captured.offset if captured.holds_in(file) else 0, state.size - _TAIL_BYTES)
        chunks = Reader(file, Cursor(anchor_at(file, start))).chunks()
        said = [m for chunk in chunks for m in chunk if m.kind in ("prompt", "reply", "notice")]
    if not said or said[-1].kind == "prompt":
        return True
    return state.reply not in (0, fingerprint(said[-1].text))


def _is_turn_running(state: SessionState, path: Path, latest_in_project: SessionState) -> bool:
    """No hook fires after Esc or a crash, so a later hook has to tell those from a long turn."""
    if (
        not state.before_turn
        or time.time() - max(state.time, path.stat().st_mtime) > _SILENT_SECONDS
    ):
        return False
    if state is latest_in_project:
        return True
    with path.open("rb") as file:
        file.seek(max(state.size, path.stat().st_size - _TAIL_BYTES))
        return state.client_is_alive() and b'"[Request interrupted by user' not in file.read()
