"""Erasing sessions for good."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from subcon.core.capture.history import import_all
from subcon.core.capture.ingest import LOCK
from subcon.core.capture.live import catch_up
from subcon.core.capture.tombstones import add_tombstones, load_tombstones
from subcon.core.delivery.channels import sender_lock
from subcon.core.services.lookup import only_match
from subcon.core.workspace import Workspace, in_dry_run
from subcon.store import agents, erase, journal, sessions
from subcon.store.database import Store, set_aside_files, transaction
from subcon.store.sessions import Session


class Request(NamedTuple):
    """A session must meet every condition that is given."""

    prefixes: Sequence[str] = ()
    root: str | None = None
    before: float | None = None
    text: str | None = None

    @property
    def reaches_memory(self) -> bool:
        """Blocks belong to no one session or date, so only a project or a text selects them."""
        return not self.prefixes and self.before is None


class Plan(NamedTuple):
    request: Request
    sessions: list[Session]
    entries: set[str]
    touches_memory: bool
    set_aside_files: int
    sharing: list[str]  # other sessions that hold some of the same turns, by way of a fork

    @property
    def is_empty(self) -> bool:
        return not (self.sessions or self.touches_memory or self.set_aside_files)


def plan_forgetting(workspace: Workspace, request: Request) -> Plan:
    catch_up(workspace)
    # A transcript that was never imported has to be matched too, or the next import would bring
    # it in. Doing that on a copy stores nothing that the user has not asked to.
    return in_dry_run(workspace.home, workspace.settings, partial(_plan, request))


def _plan(request: Request, workspace: Workspace) -> Plan:
    import_all(workspace)
    store = workspace.store
    doomed = sessions.matching(store, root=request.root, before=request.before)
    if request.prefixes:
        known = {session.name for session in sessions.matching(store)}
        known.update(load_tombstones(workspace.home).sessions)
        names = {only_match(prefix, known) for prefix in request.prefixes}
        doomed = [session for session in doomed if session.name in names]
    else:  # one that has only just opened would be silenced before it had said anything
        doomed = [session for session in doomed if session.messages]
    if request.text:
        holders = journal.sessions_containing(store, request.text)
        doomed = [session for session in doomed if session.id in holders]
    entries = _entries(store, doomed)
    sharing = journal.sessions_holding(store, entries) | {s.parent for s in doomed if s.parent}
    return Plan(
        request,
        doomed,
        entries,
        touches_memory=request.reaches_memory
        and erase.has_memory(store, request.root, request.text),
        set_aside_files=len(set_aside_files(workspace.home.journal)),
        sharing=[s.name for s in sessions.some(store, sharing - {s.id for s in doomed})],
    )


def forget(workspace: Workspace, plan: Plan) -> None:
    home, store, request = workspace.home, workspace.store, plan.request
    with ExitStack() as locks:
        for state in agents.every(store):
            if request.reaches_memory and not state.ref.is_letta:
                # A call that is under way would write back the blocks as it was given them.
                locks.enter_context(workspace.lock(sender_lock(state)))
        locks.enter_context(workspace.lock(LOCK))
        stored = list(filter(None, (sessions.named(store, s.name) for s in plan.sessions)))
        entries = plan.entries | _entries(store, stored)
        # Marks come first: if we are interrupted, nothing that was erased can be imported again.
        add_tombstones(home, [session.name for session in plan.sessions], entries)
        with transaction(store):
            erase.erase_sessions(store, stored, entries)
            if request.reaches_memory:
                erase.erase_memory(store, request.root, request.text)
        # A damaged store cannot be edited reliably, so it goes whole.
        for file in set_aside_files(home.journal):
            file.unlink()
        erase.scrub(store)


def _entries(store: Store, doomed: Sequence[Session]) -> set[str]:
    return {entry for session in doomed for entry in journal.entries(store, session.id)}
