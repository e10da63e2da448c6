"""Cutting text into the words that the index holds and that queries ask for.

FTS5 splits at ASCII punctuation and stems English. The rest is done here, the same way for both
sides: identifiers are split, case and optional marks are folded, words end where the script
changes, and scripts that are written without spaces become overlapping pairs of characters.
"""

import _sqlite3 as sqlite3  # as in `database`
import re
import unicodedata
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from itertools import groupby, pairwise

_LONGEST_WORD = 64
STEM_MARK = "·"  # ends the stem of a word in another language; folding leaves it in no word

# The capital that starts a part of an identifier, as in mergeRecords and HTTPServer.
_HUMP = r"[A-Z](?:(?<=[a-z0-9][A-Z])|(?<=[A-Z]{2})(?=[a-z]{2}))"
_FROM_HUMP = f"({_HUMP}(?:(?!{_HUMP})[A-Za-z0-9])*+)"
_ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
_NOT_ASCII = r"([^\x00-\x7f][^\x00-\x7f]*+)"  # written so, it is searched for faster
_TO_SPACES = {code: " " for code in range(128) if chr(code) not in _ALPHANUMERIC}
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "HANGUL", "THAI", "LAO", "KHMER")
# Accents, Hebrew and Arabic vowels, the Arabic stretch, soft hyphens, joiners and variants.
_OPTIONAL_MARKS = dict.fromkeys(
    (
        *(*range(0x300, 0x370), *range(0x591, 0x5BE), 0x5BF, 0x5C1, 0x5C2, 0x5C7),
        *(*range(0x64B, 0x660), 0x670, 0x640, 0xAD, 0x200C, 0x200D, *range(0xFE00, 0xFE10)),
    )
) | {ord("\N{LATIN SMALL LETTER DOTLESS I}"): "i", ord("ł"): "l", ord("đ"): "d", ord("ø"): "o"}
# C++, C# and F# would otherwise be single letters.
_SIGNS_IN_NAMES = (("++", r"\+\+(?<=\b[Cc]..)", "pp "), ("#", r"#(?<=\b[CcFf].)", "sharp "))
_ONLY_ENGLISH = frozenset(
    {"the", "and", "that", "this", "with", "what", "why", "how", "you", "it", "are", "now", "which"}
)


def indexable(text: str, *, is_prose: bool) -> str:
    """Text for FTS5 to tokenise: as it is, and with the parts of its identifiers."""
    text = folded(text, singles=True)
    joined = _run_together(text) if is_prose and ("_" in text or "-" in text) else ()
    return " ".join([text, *_identifier_parts(text), *joined])


def query_words(text: str) -> list[str]:
    """The words of any text, in order. Each is one token to FTS5 and is never syntax."""
    text = folded(text)
    words = []
    for word in text.translate(_TO_SPACES).split():
        words.append(word)
        if word.isascii() and word[1:] != word[1:].lower():
            words += _identifier_parts(word)
    words += " ".join(_run_together(text)).translate(_TO_SPACES).split()
    return [word.lower() for word in words if 0 < len(word) <= _LONGEST_WORD]


def english_stems(words: Sequence[str]) -> list[str]:
    """What the index makes of query words. A hook can load no stemmer but SQLite's own."""
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute("BEGIN")
        scratch.execute("CREATE VIRTUAL TABLE t USING fts5 (words, tokenize = 'porter ascii')")
        scratch.execute("CREATE VIRTUAL TABLE tokens USING fts5vocab (t, instance)")
        scratch.execute("INSERT INTO t VALUES (?)", (" ".join(words),))
        # The stemmer works on bytes, and can cut a character of another script in two.
        scratch.text_factory = lambda data: data.decode(errors="ignore")
        return [stem for (stem,) in scratch.execute("SELECT term FROM tokens ORDER BY offset")]


def possible_stems(word: str) -> list[str]:
    """The stems that the worker may have indexed for a word that is not English.

    A stemmer takes off endings, so a stem is a start of the word, and not a much shorter one.
    """
    if not word.isalpha() and word.isascii():
        return []
    shortest = max(3 if len(word) <= 5 else 4, len(word) - 4)
    return [word[:length] + STEM_MARK for length in range(shortest, len(word) + 1)]


def is_plainly_english(text: str) -> bool:
    return not _ONLY_ENGLISH.isdisjoint(text[:500].lower().split())


@lru_cache(maxsize=4096)
def script_of(character: str) -> str:
    """Unicode's name for a letter's script, or UNSPACED for all that are written without spaces."""
    name = unicodedata.name(character, "")
    if character.isascii() or name.startswith("MODIFIER"):
        return "LATIN"
    return "UNSPACED" if name.startswith(_UNSPACED) else name.partition(" ")[0]


def folded(text: str, *, singles: bool = False) -> str:
    """With `singles`, one ideograph is a word too. ASCII keeps its case, which marks humps."""
    for sign, pattern, letters in _SIGNS_IN_NAMES:
        if sign in text:
            text = re.sub(pattern, letters, text)
    if text.isascii():
        return text
    runs = re.split(_NOT_ASCII, text)
    runs[1::2] = [_fold(run, singles) for run in runs[1::2]]
    return "".join(runs)


def _identifier_parts(text: str) -> list[str]:
    parts = re.split(_FROM_HUMP, text)[:-1]
    # Every other item is the text between two humps; what ends it is an identifier's first part.
    parts[::2] = [before[len(before.rstrip(_ALPHANUMERIC)) :] for before in parts[::2]]
    return parts


def _run_together(text: str) -> list[str]:
    """`get_user_name` or ENT-242 as one word, which is rare however common its parts are."""
    words = [word for word in text.split() if "_" in word or "-" in word]
    joined = [word.replace("_", "") for word in words if "_" in word]
    for word in words:
        for letters, rest in pairwise(word.split("-")):
            if rest[:1].isdigit() and letters[-2:].isalpha():
                joined.append(letters + rest)
    return joined


@lru_cache(maxsize=4096)
def _fold(run: str, singles: bool) -> str:
    """A run of characters that are not ASCII."""
    plain = unicodedata.normalize("NFKD", run).casefold().translate(_OPTIONAL_MARKS)
    letters = "".join(
        char if unicodedata.category(char)[0] in "LNM" else " "
        for char in unicodedata.normalize("NFC", plain)
    )
    return "".join(
        _set_apart("".join(stretch), script, singles)
        for script, stretch in groupby(letters, script_of)
    )


def _set_apart(stretch: str, script: str, singles: bool) -> str:
    if script == "UNSPACED":
        pairs = [stretch[index : index + 2] for index in range(len(stretch) - 1)]
        stretch = " ".join([*pairs, *stretch] if singles or not pairs else pairs)
    return stretch if script == "LATIN" else f" {stretch} "
