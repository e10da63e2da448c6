"""What a prompt or a search asks for."""

from itertools import pairwise
from typing import NamedTuple

from subcon.core.recall.common_words import GRAMMAR, is_ordinary, is_slight
from subcon.store import postings
from subcon.store.database import Store
from subcon.store.words import (
    english_stems,
    is_plainly_english,
    possible_stems,
    query_words,
    script_of,
)

_MOST_TERMS = 40
_ENDS = 1000  # characters
_SHORT_HASH = 7


class Term(NamedTuple):
    word: str
    root: str  # what its forms start with
    forms: tuple[str, ...]  # what to ask the index for
    is_topic: bool  # or else it could be in any prompt
    is_ordinary: bool  # so that it could be in any project
    is_name: bool  # of one thing: a ticket, a commit or a long identifier


def terms_of(store: Store, text: str) -> list[Term]:
    """One term for each stem, in order. Of a long text: its topics, from its start and its end."""
    text = ends_of(text, _ENDS)
    every_word = list(dict.fromkeys(query_words(text)))
    words = [word for word in every_word if word not in GRAMMAR] or every_word
    is_english = is_plainly_english(text)
    stop_words = _stop_words(store, every_word, is_english)
    names = _names(text)

    terms: dict[str, Term] = {}
    for word, stem in zip(words, english_stems(words), strict=True):
        is_topic = not is_slight(word) and not _is_stop_word(word, stop_words)
        root, forms = _forms(word, stem, is_english)
        is_name = word in names or _is_hash(word)
        terms.setdefault(stem, Term(word, root, forms, is_topic, is_ordinary(word, stem), is_name))
    return _within_limit(list(terms.values()))


def ends_of(text: str, characters: int) -> str:
    """In a long prompt the request is at one end, and a paste in between."""
    return text if len(text) <= 2 * characters else f"{text[:characters]} {text[-characters:]}"


def is_foreign(store: Store, text: str) -> bool:
    """Is it in another language than English?"""
    start = text[:_ENDS]
    if is_plainly_english(start):
        return False
    words = query_words(start)
    return not "".join(words).isascii() or bool(_stop_words(store, words, is_english=False))


def _stop_words(store: Store, words: list[str], is_english: bool) -> set[str]:
    """Those of the text's own language: "die" and "war" are topics in English."""
    letters = [letter for word in words if _is_pair(word) for letter in word]
    by_language = postings.stop_words_among(store, [*words, *letters])
    likeliest = max(by_language.values(), key=len, default=set[str]())
    if is_english or len(likeliest) < len(GRAMMAR.intersection(words)):
        return {word for word in likeliest if not word.isascii()}
    return likeliest


def _is_pair(word: str) -> bool:
    return not word.isascii() and script_of(word[0]) == "UNSPACED"


def _is_stop_word(word: str, stop_words: set[str]) -> bool:
    if not _is_pair(word):
        return word in stop_words
    # Hiragana spells endings and particles, so a pair with some in it straddles two words.
    has_hiragana = any("\u3040" <= letter <= "\u309f" for letter in word)
    return has_hiragana or not stop_words.isdisjoint((word, *word))


def _is_hash(word: str) -> bool:
    return len(word) >= _SHORT_HASH and not word.strip("0123456789abcdef") and not word.isalpha()


def _forms(word: str, stem: str, is_english: bool) -> tuple[str, tuple[str, ...]]:
    if _is_hash(word):
        return word[:_SHORT_HASH], (f"{word[:_SHORT_HASH]}*",)
    if not word.isascii():
        return word[: max(4, len(word) - 2)], (word, *possible_stems(word))
    root = stem.removesuffix("i") if len(stem) > 3 else stem  # "retry" has the stem "retri"
    return root, (word,) if is_english else (word, *possible_stems(word))


def _names(text: str) -> set[str]:
    """Tickets, and identifiers of several parts, each as the one word that the index has."""
    names = set()
    for token in text.split():
        token = token.strip("`'\"()[]<>.,:;!?")
        letters, _, number = token.partition("-")
        is_ticket = letters.isalpha() and letters.isupper() and number.isdigit()
        humps = (
            0 if token.islower() else sum(a.islower() and b.isupper() for a, b in pairwise(token))
        )
        if is_ticket or humps + token.count("_") >= 2:
            names.add(token.replace("_", "").replace("-", "").lower())
    return names


def _within_limit(terms: list[Term]) -> list[Term]:
    if len(terms) > _MOST_TERMS:
        terms = [term for term in terms if term.is_topic and not term.is_ordinary] or terms
    if len(terms) > _MOST_TERMS:
        terms = terms[: _MOST_TERMS * 3 // 4] + terms[-_MOST_TERMS // 4 :]
    return terms
