"""The first step of ranking, which reads only the index: which rows are worth reading?

A row scores for the words that it holds, less for those that its neighbours hold, and for its
session as a whole. A set of a query's words is a bit mask here, with a bit for each word.
"""

import json
from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

from subcon.store.database import Store
from subcon.store.occurrences import PRIOR_PASSAGES, Occurrences, Wanted, occurrences
from subcon.store.postings import (
    LAST_PRIOR,
    PRIOR_BITS,
    PRIOR_STEP,
    SESSION_SHIFT,
    Corpus,
    Place,
    Table,
    corpus_of,
    place_of,
    projects_of,
    row_id,
    rows_of,
    session_of,
)
from subcon.store.worth import SATURATION

CONTEXT_WEIGHT = 0.4
_NEIGHBOURS = 3  # on each side
_SESSION_WEIGHT = 0.5
_SESSION_LENGTH_BIAS = 0.75
_FAINTEST = 0.25  # of the most weight that any row holds
_WIDER = 5  # rows that are weighed in their context, for each that is listed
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


class Lead(NamedTuple):
    score: float
    place: Place
    held: int
    near: int
    session_score: float


class Shortlist(NamedTuple):
    leads: list[Lead]
    words: list[Occurrences]
    passages: int  # in the history, with the prior for a small one
    in_context: float  # how well what Claude can see matches, against the best of the rest


class _Weights(dict[int, float]):
    """The weight of each set of words, added up when it is first asked for."""

    def __init__(self, words: Sequence[Occurrences]) -> None:
        super().__init__({0: 0.0} | {1 << bit: word.weight for bit, word in enumerate(words)})

    def __missing__(self, mask: int) -> float:
        lowest = mask & -mask
        weight = self[mask] = self[lowest] + self[mask ^ lowest]
        return weight


class _Rows:
    """The rows in scope that hold any of the words."""

    def __init__(self, words: Sequence[Occurrences], scope: Scope) -> None:
        self._scope = scope
        self._first_seen = {
            first >> SESSION_SHIFT: first
            for session, number in scope.in_context.items()
            for first in [row_id(scope.project or 0, session, number)]
        }
        self.weights = _Weights(words)
        self.held: dict[int, int] = {}
        self.seen: dict[int, int] = {}  # the same, for what is in Claude's context
        for bit, word in enumerate(words):
            self._add(bit, word.rows)

    def _add(self, bit: int, rows: list[int]) -> None:
        rows = sorted(rows)
        for key, first in self._first_seen.items():
            seen = slice(bisect_left(rows, first), bisect_left(rows, rows_of(key).stop))
            _mark(self.seen, rows[seen], 1 << bit)
            del rows[seen]
        _mark(self.held, rows, 1 << bit)

    def heaviest(self, held: dict[int, int]) -> float:
        return max(map(self.weights.__getitem__, set(held.values())), default=0)

    def best(self, count: int) -> list[int]:
        """By their own words alone."""
        weights = {mask: self.weights[mask] for mask in set(self.held.values())}
        faintest = _FAINTEST * max(weights.values(), default=0)
        scores = {
            row: weight * (row & LAST_PRIOR)
            for row, mask in self.held.items()
            if (weight := weights[mask]) >= faintest
        }
        if favoured := self._scope.favoured:
            for row in scores:
                scores[row] *= favoured.get(session_of(row >> SESSION_SHIFT), 1)
        return sorted(scores, key=scores.__getitem__, reverse=True)[:count]

    def at(self, places: Collection[Place], projects: Mapping[int, int]) -> list[int]:
        """The rows of some passages. One that holds no word is added, without its prior."""
        in_order, found = sorted(self.held), []
        for session, number in places:
            first = row_id(projects.get(session, 0), session, number)
            same = in_order[
                bisect_left(in_order, first) : bisect_left(in_order, first + LAST_PRIOR + 1)
            ]
            found.append(same[0] if same else first)
            self.held.setdefault(found[-1], 0)
        return found

    def leads(self, rows: list[int], session_scores: dict[int, float]) -> list[Lead]:
        held, in_order, leads = self.held, sorted(self.held) if rows else [], []
        for row in rows:
            start = (row >> PRIOR_BITS) - _NEIGHBOURS << PRIOR_BITS
            stop = (row >> PRIOR_BITS) + _NEIGHBOURS + 1 << PRIOR_BITS
            near = 0
            for neighbour in in_order[bisect_left(in_order, start) : bisect_left(in_order, stop)]:
                near |= held[neighbour]
            near &= ~held[row]
            place, whole = place_of(row), session_scores[row >> SESSION_SHIFT]
            weight = self.weights[held[row]] + CONTEXT_WEIGHT * self.weights[near] + whole
            factor = (row & LAST_PRIOR) * PRIOR_STEP * self._scope.favoured.get(place[0], 1)
            leads.append(Lead(weight * factor, place, held[row], near, whole))
        return sorted(leads, reverse=True)


def shortlist(
    store: Store,
    table: Table,
    wanted: Sequence[Wanted],
    scope: Scope,
    effort: Effort,
    also: Collection[Place] = (),
) -> Shortlist:
    """`also` are listed whichever words they hold."""
    corpus = corpus_of(store, scope.project, scope.sessions)
    words = occurrences(store, table, wanted, corpus, effort.index_rows)
    rows = _Rows(words, scope)
    wider = rows.best(_WIDER * effort.passages)
    given = rows.at(also, projects_of(store, {session for session, _ in also})) if also else []
    keys = list(dict.fromkeys(row >> SESSION_SHIFT for row in (*wider, *given)))
    lengths, times = _lengths_and_times(store, keys)
    wider = [row for row in wider if row >> SESSION_SHIFT in lengths]  # unless just forgotten
    session_scores = _session_scores(words, lengths, corpus)
    leads = rows.leads(wider, session_scores)
    others = rows.leads([row for row in given if row >> SESSION_SHIFT in lengths], session_scores)
    return Shortlist(
        leads[: effort.passages] + _newest(leads, effort.passages, times) + others,
        words,
        corpus.passages + PRIOR_PASSAGES,
        rows.heaviest(rows.seen) / (rows.heaviest(rows.held) or 1) if rows.seen else 0,
    )


def _mark(held: dict[int, int], rows: list[int], mask: int) -> None:
    # Most rows hold one word only, and those are added without a loop in Python.
    shared = {row: held[row] | mask for row in held.keys() & rows}
    held.update(zip(rows, repeat(mask)))
    held.update(shared)


def _lengths_and_times(store: Store, keys: list[int]) -> tuple[dict[int, int], dict[int, float]]:
    """Passages by a session's key, and its last activity by its id."""
    rows = store.execute(
        "SELECT key, s.id, passages, updated FROM json_each(?) CROSS JOIN sessions s"
        " ON s.id = value CROSS JOIN indexed_sessions ON session = s.id",
        (json.dumps([session_of(key) for key in keys]),),
    ).fetchall()
    return {keys[n]: length for n, _, length, _ in rows}, {id: time for _, id, _, time in rows}


def _session_scores(
    words: Sequence[Occurrences], lengths: dict[int, int], corpus: Corpus
) -> dict[int, float]:
    """BM25, with a session as the document and its passages as the unit of length."""
    slope = _SESSION_LENGTH_BIAS * corpus.sessions / max(1, corpus.passages)
    damping = {k: SATURATION * (1 - _SESSION_LENGTH_BIAS + slope * n) for k, n in lengths.items()}
    scores = dict.fromkeys(lengths, 0.0)
    for word in words:
        weight, counts = _SESSION_WEIGHT * word.session_weight * (SATURATION + 1), word.by_session
        for key in counts.keys() & scores.keys():
            scores[key] += weight * counts[key] / (counts[key] + damping[key])
    return scores


def _newest(leads: list[Lead], listed: int, times: dict[int, float]) -> list[Lead]:
    """The newest sessions' best of the leads left out, so repeats cannot crowd out a reversal."""
    left = [lead for lead in leads[listed:] if lead.score >= leads[0].score / 3]
    best = {lead.place[0]: lead for lead in reversed(left)}
    return [best[id] for id in sorted(best, key=times.__getitem__, reverse=True)[:_NEWEST_SESSIONS]]
