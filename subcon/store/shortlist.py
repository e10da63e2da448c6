"""The first step of ranking, which reads only the index: which rows are worth reading?

A row scores for the words that it holds, less for those that its neighbours hold, and for its
session as a whole. A set of a query's words is a bit mask here, with a bit for each word.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import log
from typing import NamedTuple

from subcon.store.database import Store
from subcon.store.postings import (
    LAST_PRIOR,
    LAST_SESSION,
    PRIOR_BITS,
    PRIOR_STEP,
    SESSION_SHIFT,
    Place,
    Size,
    Table,
    place_of,
    rows_holding,
    size_of,
)
from subcon.store.worth import SATURATION

CONTEXT_WEIGHT = 0.4
_NEIGHBOURS = (-3, -2, -1, 1, 2, 3)
_SESSION_WEIGHT = 0.5
_SESSION_LENGTH_BIAS = 0.75
# A word that is rare in the history is as often a turn of phrase as a topic, so rarity has a top.
_RAREST = 5.0
# A small history is taken as the start of a larger one, in which its words are still rare.
_PRIOR_PASSAGES, _PRIOR_SESSIONS = 200, 10
_WIDER = 6  # rows that are weighed in their context, for each that is listed
_NEWEST_SESSIONS = 3


class Scope(NamedTuple):
    """The part of the history to rank."""

    project: int | None  # None is every project
    sessions: Collection[int] | None = None  # only these
    favoured: Mapping[int, float] = {}  # by session, a factor for its scores
    in_context: Mapping[int, int] = {}  # by session, the passage from which on Claude can see it


class Effort(NamedTuple):
    """How much is read, whatever the size of the history."""

    index_rows: int
    passages: int


class Wanted(NamedTuple):
    """A word to look for."""

    forms: Sequence[str]
    importance: float


class Word(NamedTuple):
    """What the index says of it."""

    weight: float
    is_known: bool
    is_complete: bool  # or else it is common, and only its last rows were read


class Lead(NamedTuple):
    score: float
    place: Place
    held: int
    near: int
    session_score: float


class Shortlist(NamedTuple):
    leads: list[Lead]
    words: list[Word]
    passages: int  # in the history
    in_context: float  # how well what Claude can see matches, against the best of the rest


class _Postings(NamedTuple):
    word: Word
    rows: list[int]
    by_session: Counter[int]
    session_weight: float


class _Weights(dict[int, float]):
    """The weight of each set of words, added up when it is first asked for."""

    def __init__(self, words: Sequence[Word]) -> None:
        super().__init__({0: 0.0} | {1 << bit: word.weight for bit, word in enumerate(words)})

    def __missing__(self, mask: int) -> float:
        lowest = mask & -mask
        weight = self[mask] = self[lowest] + self[mask ^ lowest]
        return weight


def shortlist(
    store: Store, table: Table, wanted: Sequence[Wanted], scope: Scope, effort: Effort
) -> Shortlist:
    size, limit = size_of(store, scope.project), effort.index_rows // len(wanted)
    postings = [_postings(store, table, word, scope.project, size, limit) for word in wanted]
    words = [each.word for each in postings]
    weights = _Weights(words)
    held = _held(postings)
    seen = [held.pop(row) for row in _rows_in_context(held, scope.in_context)]
    scores = _row_scores(held, weights, scope)
    wider = sorted(scores, key=scores.__getitem__, reverse=True)[: _WIDER * effort.passages]

    sessions = _session_facts(store, {row >> SESSION_SHIFT & LAST_SESSION for row in wider})
    wholes = _session_scores(postings, {id: count for id, (count, _) in sessions.items()}, size)
    by_number = {row >> PRIOR_BITS: mask for row, mask in held.items()}
    leads = []
    for row in wider:
        place, number, near = place_of(row), row >> PRIOR_BITS, 0
        if place[0] not in wholes:
            continue
        for step in _NEIGHBOURS:
            near |= by_number.get(number + step, 0)
        near &= ~held[row]
        context = CONTEXT_WEIGHT * weights[near] + wholes[place[0]]
        score = scores[row] + context * (row & LAST_PRIOR) * PRIOR_STEP * scope.favoured.get(
            place[0], 1
        )
        leads.append(Lead(score, place, held[row], near, wholes[place[0]]))
    leads.sort(reverse=True)

    best_elsewhere = max([weights[held[row]] for row in wider], default=0)
    best_seen = max(map(weights.__getitem__, seen), default=0)
    return Shortlist(
        leads[: effort.passages] + _newest(leads[effort.passages :], leads, sessions),
        words,
        size.passages + _PRIOR_PASSAGES,
        best_seen / (best_elsewhere or 1),
    )


def _postings(
    store: Store,
    table: Table,
    wanted: Wanted,
    project: int | None,
    size: Size,
    limit: int,
) -> _Postings:
    rows = rows_holding(store, table, wanted.forms, project, limit)
    by_session = Counter([row >> SESSION_SHIFT & LAST_SESSION for row in rows])
    share = 1.0  # of the history that the rows cover
    if len(rows) == limit:
        newer = max(0, size.last_id - min(by_session))
        share = min(1, (newer + 1) / (size.last_id - size.first_id + 1))
    rarity = _rarity(len(rows) / share, size.passages + _PRIOR_PASSAGES)
    return _Postings(
        Word(wanted.importance * min(_RAREST, rarity), bool(rows), len(rows) < limit),
        rows,
        by_session,
        wanted.importance * _rarity(len(by_session) / share, size.sessions + _PRIOR_SESSIONS),
    )


def _held(postings: Sequence[_Postings]) -> dict[int, int]:
    held: dict[int, int] = {}
    for bit, each in enumerate(postings):
        mask = 1 << bit
        for row in each.rows:
            held[row] = held.get(row, 0) | mask
    return held


def _rows_in_context(rows: Iterable[int], in_context: Mapping[int, int]) -> list[int]:
    theirs = (
        [row for row in rows if row >> SESSION_SHIFT & LAST_SESSION in in_context]
        if in_context
        else []
    )
    places = zip(theirs, map(place_of, theirs), strict=True)
    return [row for row, (session, number) in places if number >= in_context[session]]


def _row_scores(held: dict[int, int], weights: _Weights, scope: Scope) -> dict[int, float]:
    scores = {row: weights[mask] * (row & LAST_PRIOR) * PRIOR_STEP for row, mask in held.items()}
    if scope.sessions is None and not scope.favoured:
        return scores
    return {
        row: score * scope.favoured.get(session, 1)
        for row, score in scores.items()
        for session in [row >> SESSION_SHIFT & LAST_SESSION]
        if scope.sessions is None or session in scope.sessions
    }


def _session_facts(store: Store, ids: Collection[int]) -> dict[int, tuple[int, float]]:
    rows = store.execute(
        "SELECT s.id, passages, updated FROM json_each(?) CROSS JOIN sessions s ON s.id = value"
        " CROSS JOIN indexed_sessions ON session = s.id",
        (json.dumps(list(ids)),),
    )
    return {id: (passages, updated) for id, passages, updated in rows}


def _session_scores(
    postings: Sequence[_Postings], lengths: dict[int, int], size: Size
) -> dict[int, float]:
    """BM25, with a session as the document and its passages as the unit of length."""
    slope = _SESSION_LENGTH_BIAS * size.sessions / max(1, size.passages)
    damping = {id: SATURATION * (1 - _SESSION_LENGTH_BIAS + slope * n) for id, n in lengths.items()}
    scores = dict.fromkeys(lengths, 0.0)
    for _, _, counts, weight in postings:
        weight *= _SESSION_WEIGHT * (SATURATION + 1)
        for id in counts.keys() & scores.keys():
            scores[id] += weight * counts[id] / (counts[id] + damping[id])
    return scores


def _newest(
    left: list[Lead], leads: list[Lead], sessions: dict[int, tuple[int, float]]
) -> list[Lead]:
    """The newest sessions' best of the leads left out, so repeats cannot crowd out a reversal."""
    best = {lead.place[0]: lead for lead in reversed(left) if lead.score >= leads[0].score / 3}
    newest = sorted(best, key=lambda id: sessions[id][1], reverse=True)
    return [best[id] for id in newest[:_NEWEST_SESSIONS]]


def _rarity(holders: float, total: int) -> float:
    return log(1 + (max(0, total - holders) + 0.5) / (holders + 0.5))
