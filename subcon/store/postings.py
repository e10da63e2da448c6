"""Reading the full-text index: `said` has a row for each passage, `done` for other messages.

A row's id packs all that the first step of ranking needs, so that it reads ids and never a row:

    project (16 bits) | session (22) | number in the session (21) | prior (4)

The prior is what a match in the row counts for. The packing also keeps a project's rows in one
range, and a passage beside its neighbours. No id leaves this package.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from subcon.store.database import Store

Table = Literal["said", "done"]
Forms = Sequence[str]  # of one word. One that ends in * is a prefix
Place = tuple[int, int]  # a session's id, and the number of a passage or a message in it

PRIOR_BITS, _NUMBER_BITS, _SESSION_BITS = 4, 21, 22
SESSION_SHIFT = _NUMBER_BITS + PRIOR_BITS
LAST_NUMBER = (1 << _NUMBER_BITS) - 1
_LAST_SESSION = (1 << _SESSION_BITS) - 1
LAST_PRIOR = (1 << PRIOR_BITS) - 1
PRIOR_STEP = 0.15
_LAST_PROJECT = (1 << 16) - 1


class Corpus(NamedTuple):
    """The part of the index that is searched."""

    rows: range
    only: str | None  # the ids of its sessions in JSON, unless it has all that are in `rows`
    sessions: int
    passages: int
    first_id: int
    last_id: int


def row_id(project: int, session: int, number: int) -> int:
    """Without the prior."""
    return (project << _SESSION_BITS | session) << SESSION_SHIFT | number << PRIOR_BITS


def prior_steps(prior: float) -> int:
    return min(LAST_PRIOR, round(prior / PRIOR_STEP))


def session_of(key: int) -> int:
    """A session's key is `row >> SESSION_SHIFT`: its project and its id."""
    return key & _LAST_SESSION


def place_of(row: int) -> Place:
    return row >> SESSION_SHIFT & _LAST_SESSION, row >> PRIOR_BITS & LAST_NUMBER


def rows_of(key: int) -> range:
    return range(key << SESSION_SHIFT, key + 1 << SESSION_SHIFT)


def rows_holding(
    store: Store, table: Table, words: Sequence[Forms], corpus: Corpus, limit: int | None = None
) -> list[int]:
    """The rows that hold all the words, each in any of its forms: all, or so many, last first."""
    query = " AND ".join(f"({' OR '.join(map(_phrase, forms))})" for forms in words)
    cut = f"ORDER BY rowid DESC LIMIT {limit}" if limit else ""
    # One text of them all is read in half the time that a tuple for each takes.
    (found,) = store.execute(
        f"SELECT group_concat(rowid) FROM (SELECT rowid FROM {table} WHERE {table} MATCH ?1"
        " AND rowid BETWEEN ?2 AND ?3"
        f" AND {_among(f'rowid >> {SESSION_SHIFT} & {_LAST_SESSION}', '?4')} {cut})",
        (query, corpus.rows.start, corpus.rows.stop - 1, corpus.only),
    ).fetchone()
    rows: list[int] = json.loads(f"[{found or ''}]")
    return rows


def corpus_of(store: Store, project: int | None, sessions: Collection[int] | None = None) -> Corpus:
    """One project or all, and of that perhaps only some sessions."""
    first, last = project or 0, project or _LAST_PROJECT
    only = None if sessions is None else json.dumps(list(sessions))
    counts = store.execute(
        "SELECT count(*), sum(passages), min(session), max(session) FROM indexed_sessions"
        f" WHERE project BETWEEN ?1 AND ?2 AND {_among('session', '?3')}",
        (first, last, only),
    ).fetchone()
    rows = range(row_id(first, 0, 0), row_id(last + 1, 0, 0))
    return Corpus(rows, only, *(count or 0 for count in counts))


def _phrase(form: str) -> str:
    return f'"{form[:-1]}"*' if form[-1] == "*" else f'"{form}"'


def _among(session: str, parameter: str) -> str:
    return f"({parameter} IS NULL OR {session} IN (SELECT value FROM json_each({parameter})))"


def projects_of(store: Store, sessions: Iterable[int]) -> dict[int, int]:
    query = (
        "SELECT session, project FROM json_each(?) CROSS JOIN indexed_sessions ON session = value"
    )
    return dict(store.execute(query, (json.dumps(list(sessions)),)))


def stop_words_among(store: Store, words: Iterable[str]) -> dict[str, set[str]]:
    """By language, for the languages that the history is written in."""
    found: dict[str, set[str]] = {}
    query = "SELECT language, word FROM json_each(?) CROSS JOIN stop_words ON word = value"
    for language, word in store.execute(query, (json.dumps(list(words)),)):
        found.setdefault(language, set()).add(word)
    return found
