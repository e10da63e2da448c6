"""Choosing which of the ranked passages to quote, most telling first."""

from collections.abc import Iterable
from typing import NamedTuple

from subcon.core.recall.common_words import is_small_talk
from subcon.core.recall.outcome import is_reversal, is_second_thought, outcome, sounds_like_a_change
from subcon.core.recall.ranking import Match, Ranking
from subcon.store.database import Store
from subcon.store.passages import Address, Passage
from subcon.store.sessions import Session
from subcon.store.worth import is_narration
from subcon.values import PROSE

_MOST_SESSIONS = 3
# Scores add up like the logarithms of odds, so it is the difference that says how close two are.
_CLOSE_BEHIND = 7.0
_WEAKEST = 0.5  # of the best score
_FEWEST_WORDS = 0.4  # of the weight that the best holds; with less it only rides on its context
_WEAKEST_REVERSAL = 0.3  # which seldom restates in full what it reverses
_SAME_WORDS = 0.7
_SAME_POINT = 0.6
_SHORT = 120  # characters: a remark, and not yet an explanation or a paste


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
    later = [match for match in quotable if _is_later_on_the_point(match, best, ranking)]
    later.sort(key=_when, reverse=True)
    if revision := next((match for match in later if _revises(match, best, ranking)), None):
        quotes.append(Quote(revision.passage, revision.session, best.session))
    own = (match.passage for match in later if match.session == best.session)
    last_word = [passage for passage in own if is_second_thought(passage.text)][:1]
    quotes += [Quote(p, best.session) for p in (*outcome(store, best.passage), *last_word)]

    close = [match.session for match in quotable if match.score >= best.score - _CLOSE_BEHIND]
    cited = list(dict.fromkeys([*(quote.session for quote in quotes), *close]))[:_MOST_SESSIONS]
    quotes += [
        Quote(match.passage, match.session)
        for match in quotable
        if match.session in cited
        and match.score >= _WEAKEST * best.score
        and (
            match.is_close
            or ranking.weight_of(match.held) >= _FEWEST_WORDS * ranking.weight_of(best.held)
        )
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
    kind, offset, text = passage.kind, passage.offset, passage.text
    if passage.is_code or kind not in PROSE or is_narration(kind, offset, text):
        return False
    return len(text) > _SHORT // 2 or kind == "answer" or not is_small_talk(text)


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


def _is_later_on_the_point(match: Match, best: Match, ranking: Ranking) -> bool:
    words = (match.held | match.near) & ranking.specific
    return _when(match) > _when(best) and len(words & best.held) >= 2 and bool(words & match.held)


def _revises(match: Match, best: Match, ranking: Ranking) -> bool:
    """Sharing words with the best match is not enough for another session to overrule it."""
    passage, is_users = match.passage, match.passage.kind in ("prompt", "answer")
    if match.session == best.session or "?" in passage.text:
        return False
    if is_reversal(passage.text if is_users else passage.request):
        return match.score >= _WEAKEST_REVERSAL * best.score
    if not is_users or passage.offset or len(passage.text) > _SHORT:
        return False
    # The cues are English. In any language, the user may just have said it again, differently.
    share = ranking.weight_of(match.held) / ranking.weight_of(ranking.weights)
    return share >= (_SAME_POINT / 2 if sounds_like_a_change(passage.text) else _SAME_POINT)


def _when(match: Match) -> tuple[float, int]:
    return match.passage.time, match.passage.number
