"""Where a query's words occur in the index, and how much each of them tells.

The work is bounded however long the history is. The rarest words are read in full. Of a common
word, only the last rows are read, and those that it shares with a rare word.
"""

from collections import Counter
from collections.abc import Sequence
from math import log
from typing import NamedTuple

from subcon.store.database import Store
from subcon.store.postings import SESSION_SHIFT, Corpus, Forms, Table, rows_holding, session_of

# A word that is rare in the history is as often a turn of phrase as a topic, so rarity has a top.
_RAREST = 5.0
# A small history is taken as the start of a larger one, in which its words are still rare.
PRIOR_PASSAGES, _PRIOR_SESSIONS = 200, 10
_SAMPLED = 0.25  # the part of the budget that goes to learning which words are rare
_TELLING_SESSIONS = 4
_MOST_SHARING = 5  # common words, since each takes a pass over the rare words' rows


class Wanted(NamedTuple):
    """A word to look for."""

    forms: Forms
    importance: float


class Occurrences:
    """The rows that hold one word, as far as they have been read, from the last one back."""

    def __init__(self, store: Store, table: Table, wanted: Wanted, corpus: Corpus) -> None:
        self._store, self._table, self._corpus, self._unread = store, table, corpus, corpus
        self.forms, self.importance = wanted
        self.rows: list[int] = []
        self.by_session = Counter[int]()
        self.is_complete = False
        self.weight = self.session_weight = self.expected = 0.0

    def read_on(self, limit: int) -> int:
        """Returns how many rows that has added."""
        rows = rows_holding(self._store, self._table, [self.forms], self._unread, limit)
        self.rows += rows
        self.by_session.update([row >> SESSION_SHIFT for row in rows])
        self.is_complete = len(rows) < limit
        if not self.is_complete:
            self._unread = self._unread._replace(rows=range(self._corpus.rows.start, rows[-1]))
        self._weigh()
        return len(rows)

    def read_shared(self, others: Forms) -> None:
        """Of the rows that are left, add those that hold one of the other words too."""
        self.rows += rows_holding(self._store, self._table, [self.forms, others], self._unread)

    def _weigh(self) -> None:
        corpus, share = self._corpus, 1.0  # of the history that the rows cover
        if not self.is_complete:
            newer = max(0, corpus.last_id - session_of(self.rows[-1] >> SESSION_SHIFT))
            share = min(1, (newer + 1) / (corpus.last_id - corpus.first_id + 1))
        among_passages = _rarity(len(self.rows) / share, corpus.passages + PRIOR_PASSAGES)
        among_sessions = _rarity(len(self.by_session) / share, corpus.sessions + _PRIOR_SESSIONS)
        self.weight = self.importance * min(_RAREST, among_passages)
        self.session_weight = self.importance * among_sessions
        self.expected = len(self.rows) / share


def occurrences(
    store: Store, table: Table, wanted: Sequence[Wanted], corpus: Corpus, budget: int
) -> list[Occurrences]:
    """`budget` is in rows. The shared rows come on top of it, but are among those read already."""
    words = [Occurrences(store, table, word, corpus) for word in wanted]
    budget -= _sample(words, budget)
    for word in sorted(words, key=lambda word: word.expected / word.importance):
        is_affordable = word.expected - len(word.rows) < budget
        if not word.is_complete and budget > 0 and (is_affordable or not _rare(words)):
            budget -= word.read_on(budget)
    common = sorted((word for word in words if not word.is_complete), key=lambda w: -w.weight)
    rare = _rare(words)
    for word in common[:_MOST_SHARING] if rare else ():
        word.read_shared(rare)
    return words


def _sample(words: list[Occurrences], budget: int) -> int:
    """Read enough of each word to tell how common it is. Returns how many rows that took."""
    each, spent = max(1, int(_SAMPLED * budget / len(words))), 0
    while words and spent < 2 * _SAMPLED * budget:
        spent += sum(word.read_on(each) for word in words)
        # A rare word may fill the one session that is about it.
        words = [w for w in words if not w.is_complete and len(w.by_session) < _TELLING_SESSIONS]
    return spent


def _rare(words: list[Occurrences]) -> list[str]:
    return [form for word in words if word.is_complete and word.rows for form in word.forms]


def _rarity(holders: float, total: int) -> float:
    return log(1 + (max(0, total - holders) + 0.5) / (holders + 0.5))
