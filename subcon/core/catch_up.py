"""Capturing the sessions that hooks have noted, a whole turn at a time."""

import time
from pathlib import Path

from subcon.core.agent_choice import with_default_id
from subcon.core.capture import LOCK, Captured, Source, capture, saved_cursor
from subcon.core.handover import hand_over
from subcon.core.marks import load_marks, mark_stretches
from subcon.core.notes import Note, all_notes
from subcon.core.off_mode import Stretch, all_stretches
from subcon.core.projects import is_excluded
from subcon.core.refill import refill_if_new
from subcon.core.transcripts import locate, stamp_of
from subcon.core.workspace import Workspace
from subcon.store import agents, attachments, sessions
from subcon.store.attachments import Attachment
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
            refill_if_new(workspace)
            awaited = _one_pass(workspace, captured, whole_turns=root is not None)
        if not any(root in (None, note.root) for note in awaited):
            return captured
        time.sleep(0.05)


def _one_pass(workspace: Workspace, captured: Captured, whole_turns: bool) -> list[Note]:
    """Returns the notes that were passed over because their last reply has yet to land."""
    notes = all_notes(workspace.home)
    latest = {note.root: note for note in notes}
    stamps = sessions.stamps(workspace.store)
    attached = attachments.by_session_name(workspace.store)
    forgotten = load_marks(workspace.home).sessions
    # What is said in a forgotten session later must not come in through a fork of it either.
    resumed = [
        Stretch(note.session, note.transcript, Anchor(), forgotten[note.session], by_clock=True)
        for note in notes
        if note.session in forgotten
    ]
    mark_stretches(workspace, [*all_stretches(workspace.home), *resumed], {})
    awaited = []
    for note in notes:
        is_left_alone = is_excluded(workspace.settings.exclude, note.folder, note.root)
        if is_left_alone or note.session in forgotten:
            continue
        destination = _destination(workspace, note)
        attachment = attached.get(note.session, Attachment())
        is_news = _attach(workspace, note, destination, attachment)
        path = locate(Path(note.transcript))
        if note.stopped != attachment.awaited and _is_reply_awaited(workspace, note, path):
            awaited.append(note)
            continue
        if path and stamps.get(note.session) != stamp_of(path):
            is_running = whole_turns and _is_turn_running(note, path, latest[note.root])
            hold_from = note.size if is_running else None
            source = Source(note.session, path, note.folder, destination, hold_from)
            capture(workspace, [source], captured)
            is_news = True
        if is_news or note.stopped != attachment.awaited:
            _conclude(workspace, note, destination)
    return awaited


def _destination(workspace: Workspace, note: Note) -> Destination | None:
    if note.destination is None:
        return None
    return note.destination._replace(agent=with_default_id(workspace.home, note.destination.agent))


def _attach(
    workspace: Workspace, note: Note, destination: Destination | None, known: Attachment
) -> bool:
    """Tie the session to its latest hook's agent. Returns whether that changed anything."""
    store = workspace.store
    agent = agents.ensure(store, destination.agent).id if destination else None
    if (known.agent, known.letta_home, known.opened) == (agent, note.letta_home, note.opened):
        return False
    with transaction(store):
        session = sessions.ensure(store, note.session, note.root, note.folder)
        sessions.move(store, session, note.root, note.folder)
        attachments.attach(store, session.id, agent, note.letta_home, note.opened)
    return True


def _conclude(workspace: Workspace, note: Note, destination: Destination | None) -> None:
    if session := sessions.named(workspace.store, note.session):
        if destination:
            hand_over(workspace, session, destination)
        attachments.mark_awaited(workspace.store, session.id, note.stopped)


def _is_reply_awaited(workspace: Workspace, note: Note, path: Path | None) -> bool:
    if not 0 <= time.time() - note.stopped < REPLY_SECONDS:
        return False
    if path is None:
        return True
    with path.open("rb") as file:
        captured = saved_cursor(workspace, note.session).anchor
        start = max(captured.offset if captured.holds_in(file) else 0, note.size - _TAIL_BYTES)
        chunks = Reader(file, Cursor(anchor_at(file, start))).chunks()
        said = [m for chunk in chunks for m in chunk if m.kind in ("prompt", "reply", "notice")]
    if not said or said[-1].kind == "prompt":
        return True
    return note.reply not in (0, fingerprint(said[-1].text))


def _is_turn_running(note: Note, path: Path, latest_in_project: Note) -> bool:
    """No hook fires after Esc or a crash, so a later hook has to tell those from a long turn."""
    if not note.before_turn or time.time() - max(note.time, path.stat().st_mtime) > _SILENT_SECONDS:
        return False
    if note is latest_in_project:
        return True
    with path.open("rb") as file:
        file.seek(max(note.size, path.stat().st_size - _TAIL_BYTES))
        return note.client_is_alive() and b'"[Request interrupted by user' not in file.read()
