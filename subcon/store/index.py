"""The full-text index: `said` has a row for each passage of prose, `done` for each other message.

A row's id packs all that ranking needs, so that a query reads ids and never a row:

    project (16 bits) | session (22) | number in the session (20) | by the user (1) | length (4)

It also keeps a project's rows, and a session's, in one range.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from subcon.store.database import Store
from subcon.store.words import indexable, passages
from subcon.values import PROSE, Kind

Table = Literal["said", "done"]
Indexed = tuple[int, int | None, Kind, str]  # a message's number, first passage, kind and text

NUMBER_SHIFT = 5
SESSION_SHIFT = 25  # `row >> SESSION_SHIFT` is a session's key: its project and its id
_SESSION_BITS = 22
_MOST_ROWS = 1 << 20
_LENGTH_STEP = 60
_BY_USER = 16

SAID: frozenset[Kind] = PROSE | {"title", "name"}


class Rows(NamedTuple):
    """An inclusive range of row ids."""

    first: int
    last: int


EVERYTHING = Rows(0, 2**63 - 1)


def session_key(project: int, session: int) -> int:
    return project << _SESSION_BITS | session


def session_of(key: int) -> int:
    return key & (1 << _SESSION_BITS) - 1


def project_rows(project: int) -> Rows:
    first, beyond = (session_key(number, 0) << SESSION_SHIFT for number in (project, project + 1))
    return Rows(first, beyond - 1)


def session_rows(key: int) -> Rows:
    return Rows(key << SESSION_SHIFT, (key + 1 << SESSION_SHIFT) - 1)


def number_of(row: int) -> int:
    return row >> NUMBER_SHIFT & _MOST_ROWS - 1


def is_by_user(row: int) -> bool:
    return bool(row & _BY_USER)


def length_of(row: int) -> int:
    return (row & _BY_USER - 1) * _LENGTH_STEP + _LENGTH_STEP // 2


def add(store: Store, key: int, messages: Iterable[Indexed], *, remove: bool = False) -> None:
    """Index a session's messages, or take them out again."""
    said: list[tuple[int, str]] = []
    done: list[tuple[int, str]] = []
    for number, first_passage, kind, text in messages:
        if first_passage is not None:
            for place, passage in enumerate(passages(text), first_passage):
                if place < _MOST_ROWS:
                    said.append(
                        (_row(key, place, kind, passage), indexable(passage, is_prose=True))
                    )
        elif number < _MOST_ROWS:
            done.append((_row(key, number, kind, text), indexable(text, is_prose=False)))
    command = "'delete'" if remove else "NULL"
    store.executemany(f"INSERT INTO said (said, rowid, words) VALUES ({command}, ?, ?)", said)
    store.executemany(f"INSERT INTO done (done, rowid, words) VALUES ({command}, ?, ?)", done)


def move(store: Store, session: int, old_project: int, new_project: int) -> None:
    for messages in _stored(store, session):
        add(store, session_key(old_project, session), messages, remove=True)
        add(store, session_key(new_project, session), messages)


def rebuild(store: Store) -> None:
    """Index the journal afresh. Deleting single rows would leave their words in the index."""
    store.execute("INSERT INTO said (said) VALUES ('delete-all')")
    store.execute("INSERT INTO done (done) VALUES ('delete-all')")
    for project, session in store.execute("SELECT project, id FROM sessions ORDER BY 1, 2"):
        for messages in _stored(store, session):
            add(store, session_key(project, session), messages)


def postings(store: Store, table: Table, word: str, rows: Rows, limit: int = -1) -> list[int]:
    """The ids of the rows that hold a word in any form, ascending. A limit keeps the last ones."""
    found = store.execute(
        f"SELECT rowid FROM {table} WHERE {table} MATCH ? AND rowid BETWEEN ? AND ?"
        " ORDER BY rowid DESC LIMIT ?",
        (f'"{word}"', *rows, limit),
    )
    return [row for (row,) in found][::-1]


def session_sizes(store: Store, project: int | None) -> dict[int, tuple[int, int]]:
    """Passages and characters of prose, by session key."""
    rows = store.execute(
        f"SELECT project << {_SESSION_BITS} | id, passages, characters FROM sessions"
        " WHERE project BETWEEN ? AND ? AND passages > 0",
        (project or 0, project or EVERYTHING.last),
    )
    return {key: (count, characters) for key, count, characters in rows}


def _stored(store: Store, session: int) -> Iterator[list[Indexed]]:
    query = "SELECT number, passage, kind, text FROM messages WHERE session = ? ORDER BY number"
    rows = store.execute(query, (session,))
    while messages := rows.fetchmany(5000):
        yield messages


def _row(key: int, number: int, kind: Kind, text: str) -> int:
    length = min(len(text) // _LENGTH_STEP, _BY_USER - 1)
    return (
        key << SESSION_SHIFT
        | number << NUMBER_SHIFT
        | (kind in ("prompt", "answer")) * _BY_USER
        | length
    )
