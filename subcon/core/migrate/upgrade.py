"""Upgrading the legacy entries of many conversation maps at once."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from subcon.agent_ref import DEFAULT_AGENT, AgentRef
from subcon.core.agent_choice import choose_agent, with_default_id
from subcon.core.letta import conversation_map
from subcon.core.letta.conversation_map import ConversationMap, Entry
from subcon.core.letta.conversations import upgrade
from subcon.core.letta.setup import real_agent
from subcon.core.migrate.find_maps import project_folder
from subcon.core.migrate.rate_limited import RateLimitedServer
from subcon.core.whereabouts import find_project
from subcon.core.workspace import open_workspace
from subcon.errors import SubconError
from subcon.home import Home
from subcon.settings import Settings

_AT_A_TIME = 4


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


@dataclass
class Migration:
    home: Home
    settings: Settings
    agent: AgentRef | None  # the owner of new conversations, if not each project's own agent
    recreate: bool
    dry_run: bool

    def __post_init__(self) -> None:
        self._server = RateLimitedServer(self.settings)

    def run(self, report: Report, advance: Callable[[], None]) -> None:
        """Upgrade one surveyed map and fill in its report."""
        if not report.legacy:
            return
        try:
            self._upgrade_map(report, advance)
        except (SubconError, OSError) as error:
            report.error = str(error)
        if not self.dry_run:
            report.failed = report.legacy - report.kept - report.recreated

    def _upgrade_map(self, report: Report, advance: Callable[[], None]) -> None:
        entries = ConversationMap(report.file).entries()
        legacy = {session: entry for session, entry in entries.items() if entry.agent is None}
        project = find_project(self.home, project_folder(report.file))
        agent = self.agent or choose_agent(self.home, self.settings, project).agent
        if agent and agent.can.keep_conversations and agent.id != DEFAULT_AGENT:
            self._server.list_conversations(agent.id)
        upgraded: dict[str, Entry] = {}

        def upgrade_one(session: str) -> None:
            old = legacy[session]
            try:
                owner = None if self.recreate else self._server.owner_of(old.conversation)
                upgraded[session] = upgrade(old, owner, partial(self._create, session, old, agent))
            except SubconError as error:
                report.error = report.error or str(error)
            advance()

        pool = ThreadPoolExecutor(_AT_A_TIME)
        try:
            list(pool.map(upgrade_one, legacy))
        except KeyboardInterrupt:
            self._server.stop()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
            self._save(report, legacy, upgraded)

    def _create(self, session: str, old: Entry, agent: AgentRef | None) -> Entry:
        if agent is None or not agent.can.keep_conversations:
            raise SubconError("A lost conversation needs a Letta agent to own it. Give --agent.")
        if self.dry_run:
            return Entry("", agent.id)
        owner = with_default_id(self.home, agent)
        if owner.id == DEFAULT_AGENT:
            with open_workspace(self.home, self.settings) as workspace:
                owner = real_agent(workspace, agent)
        summary = f"Claude Code session {session}, replacing {old.conversation}"
        return Entry(self._server.create_once(owner.id, summary), owner.id)

    def _save(self, report: Report, legacy: dict[str, Entry], upgraded: dict[str, Entry]) -> None:
        if upgraded and not self.dry_run:
            with conversation_map.editing(report.file, backup=True) as conversations:
                for session, entry in upgraded.items():
                    if conversations.get(session) == legacy[session]:  # or a hook got there first
                        conversations.put(session, entry)
        old = {entry.conversation for entry in legacy.values()}
        report.kept = sum(entry.conversation in old for entry in upgraded.values())
        report.recreated = len(upgraded) - report.kept
        # A hook may have upgraded some since the survey.
        report.current += report.legacy - len(legacy)
        report.legacy = len(legacy)
