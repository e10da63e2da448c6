"""Choosing which of the ranked passages to quote, most telling first."""

from collections.abc import Iterable
from typing import NamedTuple

from subcon.core.recall.common_words import is_small_talk
from subcon.core.recall.outcome import is_change, outcome
from subcon.core.recall.ranking import Match, Ranking
from subcon.store.database import Store
from subcon.store.passages import Address, Passage
from subcon.store.sessions import Session
from subcon.store.worth import is_narration
from subcon.values import PROSE

_MOST_SESSIONS = 3
# Scores add up like the logarithms of odds, so it is the difference that says how close two are.
_CLOSE_BEHIND = 5.0
_WEAKEST = 0.5  # of the best score
_SAME_WORDS = 0.7
_SAME_POINT = 0.6
_SHORT = 120  # characters; a longer passage says something, however it starts


class Quote(NamedTuple):
    passage: Passage
    session: Session
    revises: Session | None = None  # an earlier one, on the same point


def select(store: Store, ranking: Ranking) -> list[Quote]:
    matches = _without_repeats(match for match in ranking.matches if not match.passage.is_undone)
    if not matches:
        return []
    best = matches[0]
    quotable = [match for match in matches if _is_quotable(match.passage)]
    quotes = [Quote(best.passage, best.session)]
    later = [match for match in quotable if _is_later_word(match, best, ranking)]
    if revision := _last(match for match in later if match.session != best.session):
        quotes.append(Quote(revision.passage, revision.session, best.session))
    quotes += [Quote(passage, best.session) for passage in outcome(store, best.passage)]
    if last_word := _last(match for match in later if match.session == best.session):
        quotes.append(Quote(last_word.passage, best.session))

    close = [match.session for match in quotable if match.score >= best.score - _CLOSE_BEHIND]
    cited = list(dict.fromkeys([*(quote.session for quote in quotes), *close]))[:_MOST_SESSIONS]
    quotes += [
        Quote(match.passage, match.session)
        for match in quotable
        if match.session in cited and match.score >= _WEAKEST * best.score
    ]
    distinct: dict[Address, Quote] = {}
    for quote in quotes:
        distinct.setdefault(quote.passage.address, quote)
    return [quote for quote in distinct.values() if _is_quotable(quote.passage)]


def pointers(ranking: Ranking) -> list[Quote]:
    """The best passage of each of the sessions that come close."""
    firsts: dict[int, Quote] = {}
    for match in ranking.matches:
        if not match.passage.is_undone and match.score >= ranking.matches[0].score - _CLOSE_BEHIND:
            firsts.setdefault(match.session.id, Quote(match.passage, match.session))
    return list(firsts.values())[:_MOST_SESSIONS]


def _is_quotable(passage: Passage) -> bool:
    if passage.is_code or passage.kind not in PROSE:
        return False
    if len(passage.text) > _SHORT or passage.kind == "answer":
        return True
    return not (
        is_narration(passage.kind, passage.offset, passage.text) or is_small_talk(passage.text)
    )


def _without_repeats(matches: Iterable[Match]) -> list[Match]:
    """Of passages that say the same, the newest stands in the place of the best."""
    kept: list[tuple[Match, set[str]]] = []
    for match in matches:
        words = set(match.passage.text.lower().split())
        for number, (other, theirs) in enumerate(kept):
            if match.held == other.held and _are_alike(words, theirs):
                if match.passage.time > other.passage.time:
                    kept[number] = (match._replace(score=other.score), words)
                break
        else:
            kept.append((match, words))
    return [match for match, _ in kept]


def _are_alike(words: set[str], others: set[str]) -> bool:
    return len(words & others) >= _SAME_WORDS * len(words | others)


def _is_later_word(match: Match, best: Match, ranking: Ranking) -> bool:
    """Was it said later about the same thing, by the user or as a change?"""
    shared = match.held & best.held
    return (
        (match.passage.time, match.passage.number) > (best.passage.time, best.passage.number)
        and len(shared) >= 2
        and ranking.weight_of(shared) >= _SAME_POINT * ranking.weight_of(best.held)
        and (match.passage.kind in ("prompt", "answer") or is_change(match.passage.text))
    )


def _last(matches: Iterable[Match]) -> Match | None:
    return max(matches, key=lambda match: (match.passage.time, match.passage.number), default=None)
