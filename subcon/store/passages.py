"""Reading passages, each with the request and the heading above it."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from subcon.store.database import Store
from subcon.store.postings import Place
from subcon.values import PROSE, Kind

_REQUEST_CHARACTERS = 200


class Address(NamedTuple):
    """Where a passage is in the journal. Unlike its number, this outlasts a new index."""

    session: int
    message: int  # its number in the session
    offset: int


class Passage(NamedTuple):
    session: int
    message: int
    offset: int
    number: int  # among the session's passages
    kind: Kind
    time: float
    text: str
    heading: str
    request: str  # how the last prompt or plan that set a task starts
    worth: float
    is_code: bool
    is_undone: bool

    @property
    def address(self) -> Address:
        return Address(self.session, self.message, self.offset)


_COLUMNS = f"""
    p.session, p.message, p.start, p.number, m.kind, m.time,
    substr(m.text, p.start + 1, p.stop - p.start), p.heading,
    coalesce((SELECT substr(text, 1, {_REQUEST_CHARACTERS}) FROM messages
              WHERE session = p.session AND number = p.request), ''),
    p.worth, p.is_code, m.undone
"""
_WITH_MESSAGE = "CROSS JOIN messages m ON m.session = p.session AND m.number = p.message"


def at(store: Store, places: Iterable[Place]) -> list[Passage]:
    rows = store.execute(
        f"SELECT {_COLUMNS} FROM json_each(?) CROSS JOIN passages p"
        " ON p.session = json_extract(value, '$[0]') AND p.number = json_extract(value, '$[1]')"
        f" {_WITH_MESSAGE}",
        (json.dumps(list(places)),),
    )
    return [Passage(*row) for row in rows]


def openings_after(store: Store, passage: Passage, within: int) -> list[Passage]:
    """Of so many passages after one, those that start a prompt, an answer or a reply."""
    rows = store.execute(
        f"SELECT {_COLUMNS} FROM passages p {_WITH_MESSAGE}"
        " WHERE p.session = ?1 AND p.number > ?2 AND p.number <= ?2 + ?3 AND p.start = 0"
        " AND m.kind IN ('prompt', 'answer', 'reply') AND NOT m.undone ORDER BY p.number",
        (passage.session, passage.number, within),
    )
    return [Passage(*row) for row in rows]


def around(store: Store, address: Address, count: int) -> tuple[list[Passage], list[Passage]]:
    """So many passages of prose before an address, nearest first, and so many from it on."""
    query = (
        f"SELECT {_COLUMNS} FROM passages p {_WITH_MESSAGE} WHERE p.session = ?"
        f" AND (p.message, p.start) {{}} (?, ?) AND m.kind IN {tuple(PROSE)}"
        " ORDER BY p.number {} LIMIT ?"
    )
    before, after = (
        [Passage(*row) for row in store.execute(query.format(*side), (*address, count))]
        for side in (("<", "DESC"), (">=", "ASC"))
    )
    return before, after


def compacted(store: Store, session: int) -> int:
    """How many of a session's passages a compaction has dropped from Claude's context."""
    query = "SELECT compacted FROM indexed_sessions WHERE session = ?"
    return next((count for (count,) in store.execute(query, (session,))), 0)
