"""`sync` from a terminal: capture, choose what else to send, and deliver."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from subcon.agent_ref import AgentRef, Destination
from subcon.core.agent_choice import choose_agent
from subcon.core.capture.history import OnProgress, import_all
from subcon.core.capture.ingest import LOCK, Captured, capture
from subcon.core.capture.live import catch_up
from subcon.core.capture.plugin_cursor import plugin_cursor, take_over
from subcon.core.capture.reading import Source
from subcon.core.capture.tombstones import load_tombstones
from subcon.core.capture.transcripts import identify, started_in
from subcon.core.delivery import batching
from subcon.core.delivery.backlog import Left, claim_keyless, reachable_agents, what_is_left
from subcon.core.delivery.sender import DeliveryContext, deliver
from subcon.core.notices import set_worker_failure
from subcon.core.projects import Project, project_name
from subcon.core.services.agents import find_agent
from subcon.core.workspace import Workspace
from subcon.errors import SubconError
from subcon.store import agents, outbox, sessions
from subcon.store.database import transaction
from subcon.store.sessions import Session


class Offer(NamedTuple):
    """A session's unsent part, and what sending it would cost."""

    session: Session
    destination: Destination
    turns: int


class Moved(NamedTuple):
    project: str
    former_agent: str
    messages: int


class Request(NamedTuple):
    project: Project
    files: Sequence[Path] = ()
    everything: bool = False
    send: bool = False
    retry: bool = False
    agent: str | None = None
    dry_run: bool = False

    @property
    def delivers(self) -> bool:
        return self.send or not self.everything


class Dialog(Protocol):
    """What a sync needs from the person who runs it."""

    def importing(self) -> AbstractContextManager[OnProgress]: ...

    def approve(self, offers: Sequence[Offer]) -> None:
        """Raises if the offers are not to be sent."""

    def reply(self, text: str) -> None: ...


@dataclass
class Report:
    captured: Captured
    moved: list[Moved] = field(default_factory=list)
    has_no_agent: bool = False  # though sessions were chosen for sending
    turns: int = 0
    replies: list[tuple[str, str]] = field(default_factory=list)  # session and text
    left: list[Left] = field(default_factory=list)


def sync(workspace: Workspace, request: Request, dialog: Dialog) -> Report:
    if request.everything:
        with dialog.importing() as on_progress:
            report = Report(import_all(workspace, on_progress))
    else:
        report = Report(catch_up(workspace))
    if not request.dry_run:
        set_worker_failure(workspace.home, None)  # capture works, whatever the last worker met
    if not request.delivers:
        return report

    chosen = _capture_files(workspace, request, report.captured)
    if request.everything:
        chosen += [s for s in sessions.oldest_first(workspace.store) if not workspace.excludes(s)]
    if offers := _offers(workspace, chosen):
        dialog.approve(offers)
        _accept(workspace, offers)
    elif chosen and not any(_destination(workspace, session) for session in chosen):
        report.has_no_agent = True
    root = _project_meant(workspace, request.project.root)
    claim_keyless(workspace, root)
    if request.retry:
        target = find_agent(workspace.settings, request.agent) if request.agent else None
        report.moved = _retry(workspace, root, target)
    if not request.dry_run:
        _deliver_all(workspace, request.project, report, dialog)
    report.left = what_is_left(workspace)
    return report


def _capture_files(workspace: Workspace, request: Request, captured: Captured) -> list[Session]:
    found = []
    forgotten = load_tombstones(workspace.home).sessions
    for path in request.files:
        transcript = identify(path.absolute())
        name, folder = transcript.session, started_in(transcript) or request.project.folder
        with workspace.lock(LOCK):
            capture(workspace, [Source(transcript, folder, vouched=float("inf"))], captured)
        session = sessions.named(workspace.store, name)
        if session and not workspace.excludes(session):
            found.append(session)
        elif not captured.problems:
            reason = "its session was forgotten" if name in forgotten else "its project is excluded"
            captured.problems.append(f"Skipped {path}: {reason}.")
    return found


def _destination(workspace: Workspace, session: Session) -> Destination | None:
    choice = choose_agent(workspace.home, workspace.settings, Project(session.folder, session.root))
    if choice.problem:
        raise SubconError(choice.problem)
    return choice.destination(workspace.settings)


def _offers(workspace: Workspace, chosen: Iterable[Session]) -> list[Offer]:
    """What each session's own project's agent has not been sent."""
    found = []
    for session in dict.fromkeys(chosen):
        if destination := _destination(workspace, session):
            cursor = plugin_cursor(workspace, session)
            unsent = outbox.unsent(workspace.store, session.id, -1 if cursor is None else cursor)
            if turns := batching.count_batches(session, unsent):
                found.append(Offer(session, destination, turns))
    return found


def _accept(workspace: Workspace, accepted: Iterable[Offer]) -> None:
    for session, destination, _ in accepted:
        take_over(workspace, session, destination)
        agent = agents.ensure(workspace.store, destination.agent).id
        outbox.enqueue(workspace.store, session.id, agent, destination.tools)


def _project_meant(workspace: Workspace, root: str) -> str:
    """Outside any project, the only one that has anything pending is the one that is meant."""
    if sessions.project_id(workspace.store, root) or Path(root, ".git").exists():
        return root
    pending = outbox.projects_with_pending(workspace.store)
    return pending[0] if len(pending) == 1 else root


def _retry(workspace: Workspace, root: str, target: AgentRef | None) -> list[Moved]:
    """Release parked batches, and give `target` what is pending from this project alone."""
    store, moved = workspace.store, []
    with transaction(store):
        outbox.unpark(store)
        if not target:
            return []
        new, tools = (
            agents.ensure(store, target).id,
            target.with_tools(workspace.settings.tools).tools,
        )
        for old in agents.every(store):
            if old.id != new and (count := outbox.reassign(store, old.id, new, root, tools)):
                moved.append(Moved(project_name(root), str(old.ref), count))
    return moved


def _deliver_all(workspace: Workspace, project: Project, report: Report, dialog: Dialog) -> None:
    def on_turn(session: str, replies: list[str]) -> None:
        report.turns += 1
        for text in replies:
            report.replies.append((session, text))
            dialog.reply(text)

    chosen = choose_agent(workspace.home, workspace.settings, project).agent
    for agent in reachable_agents(workspace):
        deliver(workspace, agent, DeliveryContext(chosen, on_turn=on_turn))
