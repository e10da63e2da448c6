"""Stemmers and stop lists, which come from libraries. A hook cannot import this module."""

from functools import cache, lru_cache

import regex
import Stemmer
import stop_words

from subcon.store.words import STEM_MARK, folded, script_of

# The languages that each script is written in, the most widely used first.
_LANGUAGES = {
    "LATIN": (
        *("english", "spanish", "german", "french", "portuguese", "italian", "dutch", "polish"),
        *("turkish", "indonesian", "swedish", "czech", "romanian", "hungarian", "danish"),
        *("norwegian", "finnish", "vietnamese"),
    ),
    "CYRILLIC": ("russian", "ukrainian", "bulgarian"),
    "ARABIC": ("arabic", "persian"),
    "UNSPACED": ("chinese", "japanese", "korean"),
    "GREEK": ("greek",),
    "HEBREW": ("hebrew",),
    "DEVANAGARI": ("hindi",),
}
_NEAREST_STEMMER = {"ukrainian": "russian", "bulgarian": "russian"}
_WORD = regex.compile(r"\p{Latin}[\p{Latin}\p{M}]*|[^\W\d_\p{Latin}]+")
_MOST_TIES = 3


def languages_of(text: str, *, skip_latin: bool) -> set[str]:
    """For each script in a text, the languages that have most of its words in their stop lists."""
    by_script: dict[str, set[str]] = {}
    for word in _WORD.findall(text.lower()):
        by_script.setdefault(script_of(word[0]), set()).add(word)
    if skip_latin:
        by_script.pop("LATIN", None)
    found: set[str] = set()
    for script, words in by_script.items():
        counts = {
            name: len(words & _published_stop_list(name)) for name in _LANGUAGES.get(script, ())
        }
        most = max(counts.values(), default=0)
        found.update([name for name, count in counts.items() if count == most][:_MOST_TIES])
    return found - {"english"}


def marked_stems(text: str, languages: set[str]) -> list[str]:
    """The stems of a text's words, as the index holds them."""
    words = set(_WORD.findall(text.lower()))
    return sorted({_stem(word, language) for language in languages for word in words} - {""})


@cache
def stop_list(language: str) -> set[str]:
    """A language's stop words, in the form that query words have."""
    return {folded(word).strip() for word in _published_stop_list(language)}


@cache
def _published_stop_list(language: str) -> frozenset[str]:
    return frozenset(stop_words.get_stop_words(language))


@cache
def _stemmer(language: str) -> Stemmer.Stemmer | None:
    name = _NEAREST_STEMMER.get(language, language)
    return Stemmer.Stemmer(name) if name in Stemmer.algorithms() else None


@lru_cache(maxsize=50_000)
def _stem(word: str, language: str) -> str:
    stemmer = _stemmer(language)
    if not stemmer or language not in _LANGUAGES.get(script_of(word[0]), ()):
        return ""
    return folded(stemmer.stemWord(word)).strip() + STEM_MARK
