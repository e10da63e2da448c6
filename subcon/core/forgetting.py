"""Erasing sessions for good."""

from collections.abc import Sequence
from typing import NamedTuple

from subcon.core.capture import LOCK
from subcon.core.history import import_all
from subcon.core.marks import add_marks, load_marks
from subcon.core.names import only_match
from subcon.core.notes import remove_note
from subcon.core.workspace import Workspace
from subcon.store import erase, journal, sessions
from subcon.store.database import set_aside_files, transaction
from subcon.store.sessions import Session


class Request(NamedTuple):
    """A session must meet every condition that is given."""

    prefixes: Sequence[str] = ()
    root: str | None = None
    before: float | None = None
    text: str | None = None

    @property
    def whole_project(self) -> str | None:
        return None if self.prefixes or self.before or self.text else self.root


class Plan(NamedTuple):
    request: Request
    sessions: list[Session]
    touches_notes: bool  # blocks and waiting whispers
    set_aside_files: int
    sharing: list[str]  # other sessions that hold turns which a doomed fork repeats

    @property
    def is_empty(self) -> bool:
        return not (self.sessions or self.touches_notes or self.set_aside_files)


def plan_forgetting(workspace: Workspace, request: Request) -> Plan:
    # What is not captured yet cannot be matched, and would arrive with the next import.
    import_all(workspace)
    store = workspace.store
    doomed = sessions.matching(store, root=request.root, before=request.before)
    if request.prefixes:
        known = {session.name for session in sessions.matching(store)}
        known |= load_marks(workspace.home).sessions
        names = {only_match(prefix, known) for prefix in request.prefixes}
        doomed = [session for session in doomed if session.name in names]
    if request.text:
        holders = journal.sessions_containing(store, request.text)
        doomed = [session for session in doomed if session.id in holders]
    parents = {s.parent for s in doomed if s.parent} - {session.id for session in doomed}
    return Plan(
        request,
        doomed,
        touches_notes=bool(
            (request.text and erase.notes_mention(store, request.text))
            or (request.whole_project and erase.has_project_notes(store, request.whole_project))
        ),
        set_aside_files=len(set_aside_files(workspace.home.journal)),
        sharing=[session.name for session in sessions.some(store, parents)],
    )


def forget(workspace: Workspace, plan: Plan) -> None:
    home, store, request = workspace.home, workspace.store, plan.request
    with workspace.lock(LOCK):
        # Marks come first: if we are interrupted, nothing that was erased can be imported again.
        entries = [
            entry for session in plan.sessions for entry in journal.entries(store, session.id)
        ]
        add_marks(home, [session.name for session in plan.sessions], entries)
        with transaction(store):
            erase.erase_sessions(store, plan.sessions)
            if request.text:
                erase.erase_mentions(store, request.text)
            if request.whole_project:
                erase.erase_project_notes(store, request.whole_project)
        for session in plan.sessions:
            remove_note(home, session.name)
        # A damaged store cannot be edited reliably, so it goes whole.
        for file in set_aside_files(home.journal):
            file.unlink()
        erase.scrub(store)
