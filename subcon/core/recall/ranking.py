"""Ranking passages for a query, for both search and recall.

The store shortlists passages from the index alone. Here they are read and scored in full: for the
terms that they hold, less for those in their context (their neighbours, their heading, the request
above them and the session's title), and more for terms that stand together as in the query.
With a model, the passages that are closest in meaning join them, and the two scores are blended.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import sqrt
from typing import TYPE_CHECKING, NamedTuple

from subcon.core.recall.query import Term
from subcon.store import passages, sessions
from subcon.store.database import Store
from subcon.store.occurrences import Occurrences, Wanted
from subcon.store.passages import Passage
from subcon.store.postings import Place
from subcon.store.sessions import Session
from subcon.store.shortlist import CONTEXT_WEIGHT, Effort, Lead, Scope, shortlist
from subcon.store.words import folded
from subcon.store.worth import brevity

if TYPE_CHECKING:
    from subcon.core.recall.closeness import Closeness

_SLIGHT, _ORDINARY = 0.5, 0.7
_PAIR_SCORE = 2.0
_PAIR_CHARACTERS = 16  # from the end of one root to the start of the next
_UNDONE = 0.5
NOT_CLOSE = -1.0
FAIR_MARGIN = 0.15  # so far below chance, meaning speaks neither for a passage nor against it
_MEANING_SHARE = 0.55
_FAINT = 0.1  # a cosine


class Match(NamedTuple):
    score: float
    passage: Passage
    session: Session
    held: frozenset[str]  # the query's words that it holds itself
    near: frozenset[str]  # those that only its context holds
    margin: float = NOT_CLOSE  # by how much it is closer in meaning than chance would make it

    @property
    def is_close(self) -> bool:
        """Near enough in meaning to count with none of the words."""
        return self.margin >= -FAIR_MARGIN


class Ranking(NamedTuple):
    matches: list[Match]  # best first
    weights: dict[str, float]  # by word
    specific: frozenset[str]  # the words that are neither slight nor ordinary
    unknown: list[str]  # words that no passage holds
    passages: int  # in the history
    in_context: float  # how well what Claude can see matches, against the best of the rest
    closest_is_in_context: bool

    def weight_of(self, words: Iterable[str]) -> float:
        return sum(map(self.weights.__getitem__, words))

    def coverage(self, match: Match) -> float:
        """The part of the query's weight that a passage and its context hold."""
        found = self.weight_of(match.held) + CONTEXT_WEIGHT * self.weight_of(match.near)
        return found / self.weight_of(self.weights)


def rank(
    store: Store,
    terms: Sequence[Term],
    scope: Scope,
    effort: Effort,
    closeness: "Closeness | None" = None,
) -> Ranking:
    nearest = closeness.nearest[: effort.passages] if closeness else []
    found = shortlist(store, "said", wanted(terms), scope, effort, nearest)
    words = list(zip(terms, found.words, strict=True))
    leads = {lead.place: lead for lead in found.leads}
    owners = {s.id: s for s in sessions.some(store, {session for session, _ in leads})}
    matches = [
        _match(passage, leads[passage.session, passage.number], session, words, scope)
        for passage in passages.at(store, leads)
        if (session := owners.get(passage.session))
    ]
    if closeness and matches and (cosines := closeness.of(leads)):
        matches = _blended(matches, cosines, closeness.chance)
    return Ranking(
        sorted(matches, key=lambda match: (match.score, match.passage.time), reverse=True),
        {term.word: word.weight for term, word in words},
        frozenset(term.word for term in terms if term.is_topic and not term.is_ordinary),
        [term.word for term, word in words if not word.rows],
        found.passages,
        found.in_context,
        closest_is_in_context=bool(closeness and closeness.is_in_context),
    )


def wanted(terms: Sequence[Term]) -> list[Wanted]:
    return [
        Wanted(term.forms, (_ORDINARY if term.is_ordinary else 1) if term.is_topic else _SLIGHT)
        for term in terms
    ]


def _match(
    passage: Passage,
    lead: Lead,
    session: Session,
    words: list[tuple[Term, Occurrences]],
    scope: Scope,
) -> Match:
    text = folded(passage.text).lower()
    above = folded(f"{session.title} {passage.request} {passage.heading}").lower()
    held, near, weight = set(), set(), 0.0
    for bit, (term, word) in enumerate(words):
        # The index cannot say for a common word, of which it gave only some rows.
        is_distinct = word.rows and (len(term.root) > 2 or not term.root.isascii())
        if lead.held >> bit & 1 or (not word.is_complete and is_distinct and term.root in text):
            held.add(term.word)
            weight += word.weight
        elif lead.near >> bit & 1 or (is_distinct and term.root in above):
            near.add(term.word)
            weight += CONTEXT_WEIGHT * word.weight
    pairs = sum(
        _stand_together(text, first.root, second.root)
        for (first, _), (second, _) in pairwise(words)
        if first.word in held and second.word in held
    )
    score = (weight * brevity(passage.text) + lead.session_score) * passage.worth
    score += _PAIR_SCORE * pairs
    score *= scope.favoured.get(session.id, 1) * (_UNDONE if passage.is_undone else 1)
    return Match(score, passage, session, frozenset(held), frozenset(near))


def _blended(matches: list[Match], cosines: dict[Place, float], chance: float) -> list[Match]:
    """The closest passage gets as much as the best that words give."""
    in_order = sorted(cosines.values())
    unit = max(match.score for match in matches) / max(in_order[-1], _FAINT) or 1
    usual = in_order[len(in_order) // 4]  # for code and narration, and what is not embedded yet
    blended = []
    for match in matches:
        cosine = cosines.get((match.passage.session, match.passage.number))
        by_meaning = unit * max(0, usual if cosine is None else cosine) * sqrt(match.passage.worth)
        if match.passage.is_undone:
            cosine, by_meaning = None, by_meaning * _UNDONE
        score = (1 - _MEANING_SHARE) * match.score + _MEANING_SHARE * by_meaning
        margin = NOT_CLOSE if cosine is None else cosine - chance
        blended.append(match._replace(score=score, margin=margin))
    return blended


def _stand_together(text: str, first: str, second: str) -> bool:
    reach = _PAIR_CHARACTERS + len(second)
    return any(second in after[:reach] for after in text.split(first)[1:])
