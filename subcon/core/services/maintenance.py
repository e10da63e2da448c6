"""Bringing the store into a fit state: repaired, upgraded, and rid of what has been forgotten.

Any command and the worker do this when they find it needed. A hook never does.
"""

import logging
from collections.abc import Callable
from pathlib import Path

from subcon.core import notices
from subcon.core.capture import coverage
from subcon.core.capture.history import OnProgress
from subcon.core.capture.ingest import LOCK
from subcon.core.capture.rebuild import refill
from subcon.core.capture.reread import reread
from subcon.core.services.erasure import MAINTENANCE_LOCK, finish_erasures
from subcon.core.sessions.active import activate_all
from subcon.core.whereabouts import find_project, remember
from subcon.core.workspace import Workspace
from subcon.errors import StoreBusyError, StoreNotReadyError
from subcon.files import remove, rename, touch
from subcon.home import Home
from subcon.locks import locked
from subcon.settings import Settings
from subcon.store import cursors, erase, refiling, sessions
from subcon.store.database import existing_store, transaction, upgraded_store
from subcon.store.maintenance import flag, require_ready
from subcon.store.salvage import Salvaged, salvage_if_set_aside, set_aside_if_damaged

_SCRUB_LOCK = "scrub"
_MOST_RETRIES = 5
log = logging.getLogger(__name__)


def maintain(
    home: Home, settings: Settings, on_progress: OnProgress = lambda done, total: None
) -> list[str]:
    """Do every chore that is due. Returns what the user should hear of it."""

    def scrub() -> None:
        require_ready(home.journal)
        scrub_if_due(home, wait=True)

    return _make_ready(home, settings, on_progress) + once_ready(home, settings, scrub, on_progress)


def once_ready(
    home: Home,
    settings: Settings,
    action: Callable[[], None],
    on_progress: OnProgress = lambda done, total: None,
) -> list[str]:
    """Do something with the store, and again if that first needs a chore or waits for a scrub."""
    news: list[str] = []
    for _ in range(_MOST_RETRIES):
        try:
            action()
            return news
        except StoreNotReadyError:
            news += _make_ready(home, settings, on_progress)
        except StoreBusyError:
            with locked(home.lock_file(_SCRUB_LOCK), wait=False) as is_free:
                if is_free:
                    raise
    action()
    return news


def _make_ready(home: Home, settings: Settings, on_progress: OnProgress) -> list[str]:
    with locked(home.lock_file(MAINTENANCE_LOCK)), locked(home.lock_file(LOCK)):
        try:
            return _do_chores(home, settings, on_progress)
        except StoreNotReadyError:
            return []  # a chore has met some damage, which the next round repairs


def scrub_if_due(home: Home, *, wait: bool) -> None:
    """Its time follows the store's size, so it goes on beside capture and recall."""
    due, begun = flag(home.journal, "scrub"), flag(home.journal, "scrubbing")
    with locked(home.lock_file(_SCRUB_LOCK), wait=wait) as is_ours:
        if is_ours and due.exists():
            rename(due, begun)  # so that an erasure which comes meanwhile gets another
        if is_ours and begun.exists():
            with existing_store(home.journal) as store:
                if store:
                    erase.scrub(store)
            remove(begun)


def _do_chores(home: Home, settings: Settings, on_progress: OnProgress) -> list[str]:
    path = home.journal
    set_aside_if_damaged(path)
    salvaged = salvage_if_set_aside(path)
    with upgraded_store(path) as store:
        workspace = Workspace(home, settings, store)
        finish_erasures(workspace)
        if flag(path, "reread").exists():
            if "format 1" in sessions.to_reread(store).values():
                coverage.infer(home, settings, cursors.stamps(store))
                notices.adopt_format_1(home)
                activate_all(home)
                _refile(workspace)
                touch(flag(path, "scrub"))  # of subcon's own output, and of secrets found only now
            reread(workspace, on_progress)
            remove(flag(path, "reread"))
        if not flag(path, "refill").exists():
            return []
        refilled = refill(workspace) if not salvaged or salvaged.lost_sessions else 0
        log.warning("%s", news := _account_of(salvaged, refilled))
        notices.post(home, news)
        remove(flag(path, "refill"))
        return [news]


def _refile(workspace: Workspace) -> None:
    """Format 1 took removed worktrees and the two halves of a `.bare` layout for projects."""
    for root in sessions.projects(workspace.store).values():
        project = find_project(workspace.home, Path(root))
        remember(workspace.home, project)
        if project.root != root and not project.is_excluded(workspace.settings.exclude):
            with transaction(workspace.store):
                refiling.move(workspace.store, root, project.root, with_paths=False)


def _account_of(salvaged: Salvaged | None, refilled: int) -> str:
    if not salvaged:
        return (
            f"The store was missing, so it was rebuilt from {refilled} transcripts. They count as"
            " history, so turns that were still pending will not be sent."
        )
    if not salvaged.set_aside:
        return "The store's index was damaged, and has been rebuilt. Nothing was lost."
    return (
        f"The store was damaged, and has been rebuilt. Some of this could not be read:"
        f" {', '.join(salvaged.lost)}. The rest is saved, with whatever the transcripts still hold."
        f" The damaged file is kept as {salvaged.set_aside}."
    )
