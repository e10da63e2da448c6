"""What every service works with: subcon's folders, the settings and the open store."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple, TypeVar

from subcon.core.agent_choice import claude_agent
from subcon.core.projects import is_excluded
from subcon.errors import StoreDamagedError, SubconError
from subcon.home import Home
from subcon.locks import locked
from subcon.settings import Settings
from subcon.store.database import (
    Store,
    open_store,
    refill_flag,
    scratch_store,
    set_aside_if_damaged,
)
from subcon.store.sessions import Session
from subcon.values import AgentRef

T = TypeVar("T")


class Workspace(NamedTuple):
    home: Home
    settings: Settings
    store: Store

    def can_reach(self, agent: AgentRef) -> bool:
        """Only an environment that names a server has the key to it."""
        return agent.server == self.settings.server if agent.is_letta else agent == claude_agent()

    def excludes(self, session: Session) -> bool:
        return is_excluded(self.settings.exclude, session.folder, session.root)

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        return locked(self.home.lock_file(name), wait=wait)


def in_dry_run(home: Home, settings: Settings, task: Callable[[Workspace], T]) -> T:
    """Run a task on a copy of the store."""
    if refill_flag(home.journal).exists():
        raise SubconError("The store has to be rebuilt first. Run `subcon sync`.")
    with scratch_store(home.journal) as store:
        return task(Workspace(home, settings, store))


def in_workspace(home: Home, settings: Settings, task: Callable[[Workspace], T]) -> T:
    """Run a task. If the store proves damaged, set it aside and run the task on a new one."""

    def attempt() -> T:
        set_aside_if_damaged(home.journal)
        with open_store(home.journal) as store:
            return task(Workspace(home, settings, store))

    try:
        return attempt()
    except StoreDamagedError:
        return attempt()
