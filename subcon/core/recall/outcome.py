"""How a point came out. A first answer is often wrong, and is corrected a turn or two later."""

from subcon.store import passages
from subcon.store.database import Store
from subcon.store.passages import Passage
from subcon.store.words import query_words

_PASSAGES = 60
_TURNS = 3
# A correction seldom repeats the words of what it corrects, so it is known by how it starts.
_OBJECTIONS = """
    no nope nah not wrong actually wait but don never still
    nein nicht doch non pas nao нет не неправильно 不是 不对 不要 不行 いいえ 違う 아니
"""
_FIRST_WORDS = 3
_REVERSALS = (
    *("no longer", "from now", "from today", "going forward", " changed:", "changed my mind"),
    *("amendment", "supersede", "new rule", "new policy", "we switch", "we stop", "we dropped"),
    *("we are leaving", "we are dropping", "we are switching", "we moved", "we are moving"),
)
_CHANGES = (
    *("switch", "stop ", "drop", "replace", "instead", "never", "don't", "do not", "without"),
    *("is gone", "is out", "migrat", "moved", "moving"),
)
_SECOND_THOUGHTS = (
    *("instead", "actually", "turns out", "turned out", "was wrong"),
    *("real cause", "root cause", "not the cause", *_REVERSALS),
)


def outcome(store: Store, passage: Passage) -> list[Passage]:
    """The user's corrections that follow a passage, and the reply that ends the last of them."""
    turns = [[passage]]
    for opening in passages.openings_after(store, passage, _PASSAGES):
        if opening.kind == "reply":
            turns[-1].append(opening)
        else:
            turns.append([opening])
    corrected = []
    for turn in turns[1 : 1 + _TURNS]:
        if not _is_correction(turn[0]):
            break
        corrected.append(turn)
    start, *replies = corrected[-1] if corrected else turns[0]
    # After Claude's own words, the end of the turn matters only if it takes them back.
    ending = [
        last for last in replies[-1:] if start.kind != "reply" or is_second_thought(last.text)
    ]
    return [*(turn[0] for turn in corrected), *ending]


def is_second_thought(text: str) -> bool:
    return any(map(text.lower().__contains__, _SECOND_THOUGHTS))


def sounds_like_a_change(remark: str) -> bool:
    """Too weak a sign for any text but a short remark."""
    return any(map(remark.lower().__contains__, _CHANGES))


def is_reversal(text: str) -> bool:
    return any(map(text.lower().__contains__, _REVERSALS))


def _is_correction(said: Passage) -> bool:
    first_words = set(query_words(said.text[:40])[:_FIRST_WORDS])
    objections = _OBJECTIONS.split() if "".join(first_words).isascii() else query_words(_OBJECTIONS)
    return (
        said.kind == "answer"
        or not first_words.isdisjoint(objections)
        or is_second_thought(said.text)
    )
