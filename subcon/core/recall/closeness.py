"""How close passages are to a query in meaning, whatever their words."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from math import inf, log

from subcon.core.recall.query import ends_of
from subcon.embedding.model import Model
from subcon.embedding.packing import cosines, nearest_sketches
from subcon.store import vectors
from subcon.store.database import Store
from subcon.store.postings import Place
from subcon.store.shortlist import Scope
from subcon.store.vectors import Sketches

_RESCORED = 400  # of the passages that are nearest by their sketches
# The cosine that the nearest passage has by chance, and its growth with the history's logarithm.
_CHANCE, _CHANCE_GROWTH = 0.28, 0.04
_PRIOR_PASSAGES = 10
_CHARACTERS_AT_EACH_END = 250  # the model reads no more


class Closeness:
    def __init__(
        self, store: Store, model: Model, text: str, scope: Scope, blocks: Sequence[Sketches]
    ) -> None:
        self._store, self._model = store, model.identity
        self._query = model.embed(ends_of(text, _CHARACTERS_AT_EACH_END))
        passages = sum(block.passages for block in blocks)
        self.chance = _CHANCE + _CHANCE_GROWTH * log(_PRIOR_PASSAGES + passages)
        found = self.of(self._candidates(blocks))
        in_order = sorted(found, key=found.__getitem__, reverse=True)
        self.nearest = [p for p in in_order if p[1] < scope.in_context.get(p[0], inf)]
        self.is_in_context = in_order[:1] != self.nearest[:1]  # is the closest of all?

    def of(self, places: Iterable[Place]) -> dict[Place, float]:
        """The cosine of each that has a vector."""
        stored = vectors.at(self._store, self._model, places)
        return dict(zip(stored, cosines(self._query, list(stored.values())), strict=True))

    def _candidates(self, blocks: Sequence[Sketches]) -> Iterator[Place]:
        starts = [0, *accumulate(block.passages for block in blocks)]
        for position in nearest_sketches(self._query, b"".join(b.data for b in blocks), _RESCORED):
            index = bisect_right(starts, position) - 1
            yield blocks[index].session, blocks[index].first + position - starts[index]
