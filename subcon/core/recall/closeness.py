"""How close passages are to a query in meaning, whatever their words."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import log

from subcon.embedding.model import Model
from subcon.embedding.packing import cosines, nearest_sketches
from subcon.store import vectors
from subcon.store.database import Store
from subcon.store.postings import Place
from subcon.store.shortlist import Scope
from subcon.store.vectors import Sketches

_RESCORED = 400  # of the passages that are nearest by their sketches
_CHANCE, _CHANCE_GROWTH = 0.28, 0.04  # a cosine, and its growth with the logarithm of the passages
_PRIOR_PASSAGES = 10  # even in the smallest history, any two requests sound a little alike
_ENDS = 300  # characters of a long text; the request is at one end, and a paste in between


class Closeness:
    def __init__(
        self, store: Store, model: Model, text: str, scope: Scope, blocks: Sequence[Sketches]
    ) -> None:
        self._store, self._model = store, model.identity
        ends = f"{text[:_ENDS]} {text[-_ENDS // 2 :]}" if len(text) > 2 * _ENDS else text
        self._query = model.embed(ends)
        starts = [0, *accumulate(block.passages for block in blocks)]
        places = []
        for position in nearest_sketches(self._query, b"".join(b.data for b in blocks), _RESCORED):
            block = blocks[index := bisect_right(starts, position) - 1]
            places.append((block.session, block.first + position - starts[index]))
        found = self.of(places)
        seen = {p for p in found if p[1] >= scope.in_context.get(p[0], float("inf"))}
        # What a passage has to beat: chance in a history of this size, and what Claude can see.
        chance = _CHANCE + _CHANCE_GROWTH * log(_PRIOR_PASSAGES + starts[-1])
        self.bar = max([chance, *map(found.__getitem__, seen)])
        self.nearest = sorted(found.keys() - seen, key=found.__getitem__, reverse=True)

    def of(self, places: Iterable[Place]) -> dict[Place, float]:
        """The cosine of each that has a vector."""
        stored = vectors.at(self._store, self._model, places)
        return dict(zip(stored, cosines(self._query, list(stored.values())), strict=True))
