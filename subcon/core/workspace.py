"""What every service works with: subcon's folders, the settings and the open store."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from subcon.core.projects import is_excluded
from subcon.home import Home
from subcon.locks import locked
from subcon.settings import Settings
from subcon.store.database import Store, open_store, scratch_store
from subcon.store.sessions import Session


class Workspace(NamedTuple):
    home: Home
    settings: Settings
    store: Store
    is_dry_run: bool = False  # the store is a copy

    def excludes(self, session: Session) -> bool:
        return is_excluded(self.settings.exclude, session.folder, session.root)

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[bool]:
        return locked(self.home.lock_file(name), wait=wait)


@contextmanager
def open_workspace(home: Home, settings: Settings, *, dry_run: bool = False) -> Iterator[Workspace]:
    with (scratch_store if dry_run else open_store)(home.journal) as store:
        yield Workspace(home, settings, store, dry_run)
