"""Upgrading the legacy entries of many conversation maps at once."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

from subcon.core import conversation_map, letta_setup
from subcon.core.agent_choice import choose_agent, with_default_id
from subcon.core.conversation_map import ConversationMap, Entry
from subcon.core.conversations import upgrade
from subcon.core.map_search import project_folder
from subcon.core.projects import project_of
from subcon.core.workspace import in_workspace
from subcon.errors import AgentError, SubconError, ThrottledError
from subcon.home import Home
from subcon.settings import Settings
from subcon.values import DEFAULT_AGENT, AgentRef

if TYPE_CHECKING:
    from subcon.backends.letta.server import LettaServer

_AT_A_TIME = 4
_TRIES_WHEN_THROTTLED = 8

T = TypeVar("T")


@dataclass
class Report:
    file: Path
    legacy: int = 0
    kept: int = 0
    recreated: int = 0
    current: int = 0
    failed: int = 0
    error: str | None = None


def survey(path: Path) -> Report:
    """Count a map's entries, which needs no server."""
    try:
        entries = ConversationMap(path).entries().values()
    except (SubconError, OSError) as error:
        return Report(path, error=str(error))
    if not entries and path.name != conversation_map.FILE_NAME:
        return Report(path, error=f"{path} is not a conversation map.")
    legacy = sum(entry.agent is None for entry in entries)
    return Report(path, legacy=legacy, current=len(entries) - legacy)


class Migration:
    def __init__(
        self,
        home: Home,
        settings: Settings,
        agent: AgentRef | None,
        *,
        recreate: bool,
        dry_run: bool,
    ) -> None:
        self._home, self._settings, self._agent = home, settings, agent
        self._recreate, self._dry_run = recreate, dry_run
        self._owners: dict[str, str] = {}
        self._by_summary: dict[tuple[str, str], str] = {}
        self._listed: set[str] = set()
        self._creating_agent = threading.Lock()
        self._stopped = threading.Event()
        self._outage: str | None = None
        self._pause_until = 0.0

    @cached_property
    def _server(self) -> "LettaServer":
        return letta_setup.connect(self._settings)

    def run(self, report: Report, advance: Callable[[], None]) -> None:
        """Upgrade one surveyed map and fill in its report."""
        if not report.legacy:
            return
        try:
            self._upgrade_map(report, advance)
        except (SubconError, OSError) as error:
            report.error = str(error)
        if not self._dry_run:
            report.failed = report.legacy - report.kept - report.recreated

    def _upgrade_map(self, report: Report, advance: Callable[[], None]) -> None:
        legacy = {
            s: e for s, e in ConversationMap(report.file).entries().items() if e.agent is None
        }
        root = project_of(project_folder(report.file))
        agent = self._agent or choose_agent(self._home, self._settings, root).agent
        if self._server and agent and agent.is_letta and agent.id != DEFAULT_AGENT:
            self._list(agent.id)

        upgraded: dict[str, Entry] = {}

        def work(session: str) -> None:
            try:
                upgraded[session] = self._upgrade(session, legacy[session], agent)
            except SubconError as error:
                report.error = report.error or str(error)
            advance()

        # Most entries were in the listing. Only the rest need a request, and so a thread.
        asked = [s for s in legacy if self._recreate or legacy[s].conversation not in self._owners]
        for session in legacy.keys() - asked:
            work(session)
        pool = ThreadPoolExecutor(_AT_A_TIME)
        try:
            list(pool.map(work, asked))
        except KeyboardInterrupt:
            self._stopped.set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
            self._save(report, legacy, upgraded)

    def _upgrade(self, session: str, legacy: Entry, agent: AgentRef | None) -> Entry:
        owner = None
        if not self._recreate:
            owner = self._owners.get(legacy.conversation)
            owner = owner or self._request(lambda: self._server.owner_of(legacy.conversation))
        return upgrade(legacy, owner, lambda: self._create(session, legacy, agent))

    def _create(self, session: str, legacy: Entry, agent: AgentRef | None) -> Entry:
        if agent is None or not agent.is_letta:
            raise SubconError("A lost conversation needs a Letta agent to own it. Give --agent.")
        if self._dry_run:
            return Entry("", agent.id)
        owner = self._real(agent).id
        # A run that was cut short may have made it already; the summary is how we know it again.
        summary = f"Claude Code session {session}, replacing {legacy.conversation}"
        if (owner, summary) not in self._by_summary:
            created = self._request(lambda: self._server.create_conversation(owner, summary))
            self._by_summary[owner, summary] = created
        return Entry(self._by_summary[owner, summary], owner)

    def _real(self, agent: AgentRef) -> AgentRef:
        with self._creating_agent:
            if (known := with_default_id(self._home, agent)).id != DEFAULT_AGENT:
                return known
            return in_workspace(
                self._home, self._settings, lambda w: letta_setup.real_agent(w, agent)
            )

    def _list(self, agent: str) -> None:
        if agent in self._listed:
            return
        after = None
        while page := self._request(partial(self._server.conversations, agent, after)):
            if page[-1][0] in self._owners:
                break  # a server that ignores the cursor would send this page for ever
            for conversation, summary in page:
                self._owners[conversation] = agent
                self._by_summary[agent, summary] = conversation
            after = page[-1][0]
        self._listed.add(agent)

    def _request(self, send: Callable[[], T]) -> T:
        """One request. A rate limit pauses every thread; any other failure stops them all."""
        for tries in range(1, _TRIES_WHEN_THROTTLED + 1):
            if self._stopped.wait(max(0, self._pause_until - monotonic())):
                break
            try:
                return send()
            except AgentError as error:
                self._outage = str(error)
                if not isinstance(error, ThrottledError):
                    break
                self._pause_until = monotonic() + (error.retry_after or 2**tries / 4)
        self._stopped.set()
        raise SubconError(f"{self._outage or 'Interrupted.'} Run migrate again to go on.")

    def _save(self, report: Report, legacy: dict[str, Entry], upgraded: dict[str, Entry]) -> None:
        if upgraded and not self._dry_run:
            with conversation_map.editing(report.file, backup=True) as conversations:
                for session, entry in upgraded.items():
                    if conversations.get(session) == legacy[session]:  # or a hook got there first
                        conversations.put(session, entry)
        report.kept = sum(
            legacy[s].conversation == entry.conversation for s, entry in upgraded.items()
        )
        report.recreated = len(upgraded) - report.kept
        report.current += report.legacy - len(legacy)
        report.legacy = len(legacy)
