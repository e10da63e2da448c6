"""Passages' vectors, which are derived from the journal and go with their session.

A session's sketches are kept in blocks, so that all of a project's are read in a few rows. They
stand in the order of its passages, with zeros for one that is not worth a vector.
"""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from subcon.store.database import Store
from subcon.store.postings import Place

BLOCK = 256  # passages


class Gap(NamedTuple):
    """Passages that have yet to be embedded."""

    session: int
    first: int
    passages: int


class Sketches(NamedTuple):
    session: int
    first: int
    passages: int
    data: bytes


def gaps(store: Store, model: str) -> list[Gap]:
    """Of the newest sessions first."""
    rows = store.execute(
        "SELECT id, done, passages - done FROM (SELECT s.id, updated, i.passages,"
        " (SELECT coalesce(sum(count), 0) FROM sketches WHERE session = s.id AND model = ?) AS done"
        " FROM indexed_sessions i CROSS JOIN sessions s ON s.id = i.session)"
        " WHERE done < passages ORDER BY updated DESC",
        (model,),
    )
    return [Gap(*row) for row in rows]


def coverage(store: Store, model: str) -> tuple[int, int]:
    """How many passages have been dealt with, and how many there are."""
    done, total = store.execute(
        "SELECT (SELECT coalesce(sum(count), 0) FROM sketches WHERE model = ?),"
        " (SELECT coalesce(sum(passages), 0) FROM indexed_sessions)",
        (model,),
    ).fetchone()
    return done, total


def add(store: Store, model: str, sketches: Sketches, vectors: Mapping[int, bytes]) -> None:
    """Those that fill the start of a gap, and do not pass the end of a block."""
    session, first, count, data = sketches
    if not first:
        drop(store, session)  # another model's
    start = first - first % BLOCK
    query = "SELECT data FROM sketches WHERE session = ? AND first = ?"
    (earlier,) = store.execute(query, (session, start)).fetchone() or (b"",)
    store.execute(
        "REPLACE INTO sketches VALUES (?, ?, ?, ?, ?)",
        (session, start, first - start + count, model, earlier + data),
    )
    store.executemany(
        "REPLACE INTO vectors VALUES (?, ?, ?)", [(session, *item) for item in vectors.items()]
    )


def embedded(store: Store, model: str, session: int) -> int:
    query = "SELECT coalesce(sum(count), 0) FROM sketches WHERE session = ? AND model = ?"
    return int(store.execute(query, (session, model)).fetchone()[0])


def drop(store: Store, session: int) -> None:
    """For a session whose texts have changed."""
    for table in ("sketches", "vectors"):
        store.execute(f"DELETE FROM {table} WHERE session = ?", (session,))


def sketches_of(store: Store, model: str, project: int | None) -> list[Sketches]:
    rows = store.execute(
        "SELECT session, first, count, data FROM indexed_sessions"
        " CROSS JOIN sketches USING (session) WHERE project = coalesce(?, project) AND model = ?",
        (project, model),
    )
    return [Sketches(*row) for row in rows]


def at(store: Store, model: str, places: Iterable[Place]) -> dict[Place, bytes]:
    rows = store.execute(
        "SELECT v.session, number, vector FROM json_each(?) CROSS JOIN vectors v"
        " ON v.session = json_extract(value, '$[0]') AND number = json_extract(value, '$[1]')"
        " CROSS JOIN sketches s ON s.session = v.session AND first = 0 WHERE model = ?",
        (json.dumps(list(places)), model),
    )
    return {(session, number): vector for session, number, vector in rows}
