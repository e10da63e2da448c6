"""Ranking sessions for a set of words, for both search and recall.

A session's score adds three BM25 scores: the whole session, its best two passages in a row, and
the best passage that the user wrote. The first finds the topic, the others a moment within it.
"""

import heapq
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import log
from typing import NamedTuple

from subcon.core.recall.common_words import is_ordinary, root_of
from subcon.store import index
from subcon.store.database import Store
from subcon.store.index import SESSION_SHIFT, Rows

MOST_WORDS = 64
_SESSION_WEIGHT, _PAIR_WEIGHT, _USER_WEIGHT = 2.0, 1.0, 0.3
_SATURATION = 1.2
_SESSION_LENGTH_BIAS, _PASSAGE_LENGTH_BIAS = 0.75, 0.5


class Term(NamedTuple):
    word: str
    rows: list[int]  # all that hold it, or the newest ones if it is common
    share: float  # the part of the history that `rows` covers
    passages: float  # how many hold it, estimated if `share` is below 1


class Match(NamedTuple):
    score: float
    key: int
    best: int  # number of the row that matches best
    rows: dict[str, list[int]]  # for each word that the session holds


def distinct_terms(words: Iterable[str]) -> list[str]:
    """One word for each root. Of a long text: the unusual words at its start and its end."""
    distinct = list({root_of(word): word for word in words}.values())
    if len(distinct) > MOST_WORDS:
        distinct = [word for word in distinct if not is_ordinary(word)]
    if len(distinct) > MOST_WORDS:
        distinct = distinct[: MOST_WORDS * 2 // 3] + distinct[-MOST_WORDS // 3 :]
    return distinct


class Ranking:
    """The sessions of one project, or of all, measured against some words.

    `budget` bounds the index rows that are read, so time does not grow with the history.
    """

    def __init__(
        self,
        store: Store,
        table: index.Table,
        project: int | None,
        words: Sequence[str],
        budget: int,
        hidden: Sequence[Rows] = (),
    ) -> None:
        self._store, self._table, self._hidden = store, table, hidden
        self.sizes = index.session_sizes(store, project)
        self._keys = sorted(self.sizes)
        self.passages = sum([count for count, _ in self.sizes.values()]) or 1
        self._characters = sum([size for _, size in self.sizes.values()]) or 1
        scope = index.project_rows(project) if project else index.EVERYTHING
        self.terms = [self._term(word, scope, budget // len(words)) for word in words]

    def best(self, count: int, wanted: Callable[[int], bool] | None = None) -> list[Match]:
        """The best sessions, of the `count` that score highest as a whole."""
        scores = self._session_scores()
        keys = heapq.nlargest(count, filter(wanted, scores), key=scores.__getitem__)
        return sorted((self._match(key, scores[key]) for key in keys), reverse=True)

    def _term(self, word: str, scope: Rows, limit: int) -> Term:
        rows = index.postings(self._store, self._table, word, scope, limit)
        share = 1.0
        if len(rows) == limit:
            oldest = rows[0] >> SESSION_SHIFT
            newer = len(self._keys) - bisect_left(self._keys, oldest)
            share = max(1, newer) / max(1, len(self._keys))
        passages = len(rows) / share
        return Term(word, self._visible(rows), share, passages)

    def _visible(self, rows: list[int]) -> list[int]:
        for first, last in self._hidden:
            del rows[bisect_left(rows, first) : bisect_right(rows, last)]
        return rows

    def _session_scores(self) -> dict[int, float]:
        scores: dict[int, float] = defaultdict(float)
        sizes = self.sizes
        base = _SATURATION * (1 - _SESSION_LENGTH_BIAS)
        slope = _SATURATION * _SESSION_LENGTH_BIAS * len(sizes) / self._characters
        for term in self.terms:
            counts = Counter([row >> SESSION_SHIFT for row in term.rows])
            weight = _rarity(len(counts) / term.share, len(sizes)) * (_SATURATION + 1)
            for key, count in counts.items():
                if key in sizes:
                    scores[key] += weight * count / (count + base + slope * sizes[key][1])
        return scores

    def _rows_in(self, term: Term, scope: Rows) -> list[int]:
        if term.share < 1 and not (term.rows and term.rows[0] < scope.first):
            return self._visible(index.postings(self._store, self._table, term.word, scope, 500))
        return term.rows[bisect_left(term.rows, scope.first) : bisect_right(term.rows, scope.last)]

    def _match(self, key: int, session_score: float) -> Match:
        scope = index.session_rows(key)
        held: dict[str, list[int]] = {}
        singles: dict[int, float] = defaultdict(float)  # by row
        pairs: dict[int, float] = defaultdict(float)  # by the number of the first of the two
        for term in self.terms:
            if rows := self._rows_in(term, scope):
                numbers = held[term.word] = [index.number_of(row) for row in rows]
                weight = _rarity(term.passages, self.passages)
                for row in rows:
                    singles[row] += weight
                for first in {*numbers, *[number - 1 for number in numbers]}:
                    pairs[first] += weight

        usual = self._characters / self.passages
        lengths = {index.number_of(row): index.length_of(row) / usual for row in singles}
        pair_score, first = max(
            (weight * _brevity((lengths.get(first, 1) + lengths.get(first + 1, 1)) / 2), first)
            for first, weight in pairs.items()
        )
        alone = {
            row: weight * _brevity(index.length_of(row) / usual) for row, weight in singles.items()
        }
        user_score = max(
            [score for row, score in alone.items() if index.is_by_user(row)], default=0
        )
        best = max(
            (row for row in alone if index.number_of(row) - first in (0, 1)), key=alone.__getitem__
        )
        score = (
            _SESSION_WEIGHT * session_score + _PAIR_WEIGHT * pair_score + _USER_WEIGHT * user_score
        )
        return Match(score, key, index.number_of(best), held)


def _rarity(holders: float, total: int) -> float:
    return log(1 + (max(0, total - holders) + 0.5) / (holders + 0.5))


def _brevity(relative_length: float) -> float:
    bias = _PASSAGE_LENGTH_BIAS
    return (_SATURATION + 1) / (1 + _SATURATION * (1 - bias + bias * relative_length))
