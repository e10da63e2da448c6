"""Where a query's words occur in the index, and how much each of them tells."""

from collections import Counter
from collections.abc import Sequence
from math import log
from typing import NamedTuple

from subcon.store.database import Store
from subcon.store.postings import SESSION_SHIFT, Size, Table, rows_holding, session_of

# A word that is rare in the history is as often a turn of phrase as a topic, so rarity has a top.
_RAREST = 5.0
# A small history is taken as the start of a larger one, in which its words are still rare.
PRIOR_PASSAGES, _PRIOR_SESSIONS = 200, 10


class Wanted(NamedTuple):
    """A word to look for."""

    forms: Sequence[str]
    importance: float


class Occurrences:
    """The rows that hold one word. Of a common word only the last are read, to bound the work."""

    def __init__(self, store: Store, table: Table, wanted: Wanted, size: Size, limit: int) -> None:
        self.rows = rows_holding(store, table, wanted.forms, size.rows, limit)
        self.is_known = bool(self.rows)
        self.is_complete = len(self.rows) < limit
        self.by_session = Counter([row >> SESSION_SHIFT for row in self.rows])
        share = 1.0  # of the history that the rows cover
        if not self.is_complete:
            newer = max(0, size.last_id - session_of(min(self.by_session)))
            share = min(1, (newer + 1) / (size.last_id - size.first_id + 1))
        among_passages = _rarity(len(self.rows) / share, size.passages + PRIOR_PASSAGES)
        among_sessions = _rarity(len(self.by_session) / share, size.sessions + _PRIOR_SESSIONS)
        self.weight = wanted.importance * min(_RAREST, among_passages)
        self.session_weight = wanted.importance * among_sessions


def _rarity(holders: float, total: int) -> float:
    return log(1 + (max(0, total - holders) + 0.5) / (holders + 0.5))
