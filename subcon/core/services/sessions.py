"""Listing past sessions."""

from typing import NamedTuple

from subcon.core.projects import relative_paths
from subcon.home import Home
from subcon.store import listing, sessions
from subcon.store.database import existing_store
from subcon.store.listing import Filters

__all__ = ["Filters", "Listed", "list_sessions"]


class Listed(NamedTuple):
    session_id: str
    short_id: str
    updated: float
    project: str
    client: str
    title: str
    branch: str
    turns: int
    files: list[str]


def list_sessions(home: Home, filters: Filters, limit: int) -> list[Listed]:
    """Newest first."""
    with existing_store(home.journal) as store:
        if not store:
            return []
        return [
            Listed(
                session_id=session.name,
                short_id=listing.short_id(store, session.name),
                updated=session.updated,
                project=session.root,
                client=session.client,
                title=session.title,
                branch=session.branch,
                turns=listing.turns(store, session.id),
                files=relative_paths(listing.changed_files(store, session.id), session.folder),
            )
            for session in sessions.some(store, listing.matching(store, filters, limit))
        ]
