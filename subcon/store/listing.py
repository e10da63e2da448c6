"""Sessions by date, branch and file, and what is listed about each."""

import os
from typing import NamedTuple

from subcon.store.database import Store

_SHORT_ID = 8
# Parallel calls return out of order, so the result is looked for a little way on.
_SUCCEEDED = """
    NOT e.undone AND EXISTS (SELECT 1 FROM messages r WHERE r.session = e.session
    AND r.number BETWEEN e.number AND e.number + 100 AND r.call = e.call AND r.kind = 'result')
"""


class Filters(NamedTuple):
    """A session must meet every condition that is given."""

    root: str | None = None
    since: float | None = None
    until: float | None = None
    branch: str | None = None
    file: str | None = None  # the end of the path of a file that it changed

    @property
    def narrows_project(self) -> bool:
        return any(value is not None for value in self[1:])


def matching(store: Store, filters: Filters, limit: int = -1) -> list[int]:
    """Newest first."""
    rows = store.execute(
        "SELECT s.id FROM sessions s WHERE messages"
        " AND (:root IS NULL OR project = (SELECT id FROM projects WHERE root = :root))"
        " AND updated >= coalesce(:since, 0) AND started < coalesce(:until, 1e99)"
        " AND (:branch IS NULL OR s.id IN (SELECT session FROM branches WHERE branch = :branch))"
        " AND (:file IS NULL OR s.id IN (SELECT session FROM messages e WHERE kind = 'edit'"
        f" AND instr(:separator || replace(files, char(10), char(10) || :separator) || char(10),"
        f" :separator || :file || char(10)) AND {_SUCCEEDED}))"
        " ORDER BY updated DESC LIMIT :limit",
        filters._asdict() | {"limit": limit, "separator": os.sep},
    )
    return [session for (session,) in rows]


def turns(store: Store, session: int) -> int:
    query = "SELECT count(*) FROM messages WHERE session = ? AND kind IN ('prompt', 'command')"
    return int(store.execute(query, (session,)).fetchone()[0])


def changed_files(store: Store, session: int) -> list[str]:
    """The last to be changed first."""
    rows = store.execute(
        f"SELECT files FROM messages e WHERE session = ? AND kind = 'edit' AND {_SUCCEEDED}"
        " ORDER BY number DESC",
        (session,),
    )
    return list(dict.fromkeys(path for (files,) in rows for path in files.splitlines()))


def short_id(store: Store, name: str) -> str:
    """The start of a session's id: enough of it to mean no other session."""
    neighbours = store.execute(
        "SELECT max(name) FROM sessions WHERE name < ?1"
        " UNION SELECT min(name) FROM sessions WHERE name > ?1",
        (name,),
    )
    others = [other for (other,) in neighbours if other]
    starts = (name[:length] for length in range(_SHORT_ID, len(name)))
    return next((start for start in starts if not any(o.startswith(start) for o in others)), name)


class Totals(NamedTuple):
    sessions: int
    messages: int
    captured: float
    unread: int


def totals(store: Store) -> Totals:
    row = store.execute(
        "SELECT count(*) FILTER (WHERE messages), coalesce(sum(messages), 0),"
        " coalesce(max(captured), 0), coalesce(sum(unread), 0)"
        " FROM sessions LEFT JOIN transcripts ON session = id"
    )
    return Totals(*row.fetchone())
