"""Choosing what to erase for good."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from subcon.clients.registry import CLIENTS
from subcon.core.capture.history import import_all, unimported
from subcon.core.capture.live import catch_up
from subcon.core.capture.tombstones import Tombstones, load_tombstones
from subcon.core.capture.transcripts import all_transcripts, project_in
from subcon.core.projects import project_name
from subcon.core.recall.references import is_reference, only_match, place_of
from subcon.core.services.erasure import Erasure, memory_to_cut
from subcon.core.services.move import follow_move
from subcon.core.sessions.paused_ranges import paused_sessions
from subcon.core.whereabouts import find_project
from subcon.core.workspace import Workspace, open_workspace
from subcon.errors import SubconError
from subcon.home import Home
from subcon.phrase import Phrase
from subcon.settings import Settings
from subcon.store import journal, passages, sessions
from subcon.store.database import Store
from subcon.store.passages import Address
from subcon.store.salvage import set_aside_files
from subcon.store.sessions import Session
from subcon.transcript.strikes import strike_of
from subcon.values import PROSE


class Request(NamedTuple):
    """A session must meet every condition that is given."""

    prefixes: Sequence[str] = ()
    folder: Path | None = None  # with its links resolved
    before: float | None = None
    text: str | None = None
    with_shared: bool = False  # also erase the sessions that hold a fork's earlier turns

    @property
    def reaches_memory(self) -> bool:
        """Blocks belong to no one session or date, so only a project or a text selects them."""
        return not self.prefixes and self.before is None

    def may_name(self, session: str) -> bool:
        return not self.prefixes or session.startswith(tuple(self.prefixes))


class Plan(NamedTuple):
    erasure: Erasure
    sessions: list[Session]
    touches_memory: bool
    sharing: list[str]  # other sessions that hold some of the same turns, by way of a fork
    passages: Sequence[str] = ()  # that are struck from sessions which stay

    @property
    def is_empty(self) -> bool:
        return not (self.sessions or self.touches_memory or self.passages)


def plan_forgetting(home: Home, settings: Settings, request: Request) -> Plan:
    with open_workspace(home, settings) as workspace:
        catch_up(workspace)
        if request.folder and request.folder.is_dir():
            follow_move(workspace, find_project(home, request.folder))
        if any(map(is_reference, request.prefixes)):
            return _plan_striking(workspace.store, request)
        unread = (t for t in unimported(workspace, CLIENTS.values()) if request.may_name(t.session))
        others = (project_in(home, transcript) for transcript in unread)
        if all(project and project.is_excluded(settings.exclude) for project in others):
            return _plan(workspace, request)
    # A transcript that was never imported has to be matched too, or the next import would bring
    # it in. Doing that on a copy stores nothing that the user has not asked to.
    with open_workspace(home, settings, dry_run=True) as workspace:
        import_all(workspace, clients=CLIENTS.values())
        return _plan(workspace, request)


def damaged_copies(home: Home) -> list[Path]:
    """They are never erased, since they may hold the only copy of what was not named."""
    return set_aside_files(home.journal)


def _plan(workspace: Workspace, request: Request) -> Plan:
    store = workspace.store
    root = str(request.folder) if request.folder else None
    phrase = Phrase(request.text) if request.text else None
    erasure = Erasure(reaches_memory=request.reaches_memory, root=root, text=request.text)
    touches_memory = bool(memory_to_cut(store, erasure))
    chosen = sessions.oldest_first(store, before=request.before)
    if request.folder:
        chosen = [session for session in chosen if _is_in(workspace.home, session, request.folder)]
        if not (chosen or touches_memory):
            _require_known(workspace, request.folder)
    if request.prefixes:
        names = _named(workspace, request.prefixes)
        chosen = [session for session in chosen if session.name in names]
    if phrase:
        holders = journal.sessions_containing(store, phrase.is_in)
        chosen = [session for session in chosen if session.id in holders]
    # Unless it is named, one that has only just opened would be silenced before it said anything.
    doomed = [session for session in chosen if session.messages or request.prefixes]
    empty = [s.name for s in chosen if not s.messages and request.reaches_memory]
    if request.folder and request.reaches_memory:
        empty += _paused_in(workspace.home, request.folder)
    while (sharing := _sharing(store, doomed)) and request.with_shared:
        doomed += sharing
    erasure.empty_sessions = empty
    erasure.tombstones = Tombstones({s.name: time.time() for s in doomed}, _entries(store, doomed))
    return Plan(erasure, doomed, touches_memory, [session.name for session in sharing])


def _plan_striking(store: Store, request: Request) -> Plan:
    has_conditions = request.folder or request.text or request.before is not None
    if has_conditions or not all(map(is_reference, request.prefixes)):
        raise SubconError("A reference names one passage, so it goes with nothing but others.")
    strikes, texts = [], []
    places = {place_of(store, reference): reference for reference in request.prefixes}
    for (session, number, start), reference in sorted(places.items()):
        message = journal.numbered(store, session.id, number)
        address = Address(session.id, number, start)
        found = [p.text for p in passages.around(store, address, 1)[1] if p.address == address]
        if not found and (start or message.kind in PROSE):
            raise SubconError(
                f"No passage starts at {reference}. `subcon recall` shows where they do."
            )
        texts.append(found[0] if found else message.text)
        earlier = (
            m for n, m in journal.of_entry(store, session.id, message.entry).items() if n < number
        )
        strikes.append(strike_of(message, earlier, start, start + len(texts[-1])))
    return Plan(Erasure(Tombstones(strikes=strikes)), [], False, [], texts)


def _is_in(home: Home, session: Session, folder: Path) -> bool:
    """A project's folder names all of it; a subfolder or a worktree, only what ran there."""
    root = Path(session.root)
    if not root.exists() and find_project(home, root, session.branch).root == str(folder):
        return True  # a worktree that has been removed
    is_part = Path(session.folder).resolve().is_relative_to(folder) and not root.is_relative_to(
        folder
    )
    return root == folder or is_part


def _paused_in(home: Home, folder: Path) -> list[str]:
    """Sessions that are known only by their paused ranges, which name the transcript's path."""
    paused = set(paused_sessions(home))
    projects = {t.session: project_in(home, t) for t in all_transcripts() if t.session in paused}
    return [name for name, project in projects.items() if project and project.root == str(folder)]


def _require_known(workspace: Workspace, folder: Path) -> None:
    every = sessions.oldest_first(workspace.store)
    if not any(_is_in(workspace.home, session, folder) for session in every):
        roots = {session.root for session in every}
        near = sorted(
            r for r in roots if project_name(r) == folder.name or folder.is_relative_to(r)
        )
        near.sort(key=lambda root: project_name(root) != folder.name)
        hint = f" Did you mean {near[0]}?" if near else ""
        raise SubconError(f"No session ran in {folder}, so nothing was erased.{hint}")


def _named(workspace: Workspace, prefixes: Sequence[str]) -> set[str]:
    every = sessions.oldest_first(workspace.store)
    real = {s.name for s in every if s.messages} | set(load_tombstones(workspace.home).sessions)
    # An empty session whose id is the start of a real one's must not be taken for that one.
    return {
        only_match(prefix, [n for n in real if n.startswith(prefix)] or [s.name for s in every])
        for prefix in prefixes
    }


def _sharing(store: Store, doomed: Sequence[Session]) -> list[Session]:
    related = journal.sessions_holding(store, _entries(store, doomed))
    related.update(session.parent for session in doomed if session.parent)
    return list(sessions.some(store, related - {session.id for session in doomed}))


def _entries(store: Store, doomed: Sequence[Session]) -> set[str]:
    return {entry for session in doomed for entry in journal.entries(store, session.id)}
