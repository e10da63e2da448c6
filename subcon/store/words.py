"""Cutting text into the words that the index holds and that queries ask for.

FTS5 splits at ASCII punctuation and stems English. The rest is done here, the same way for both
sides: identifiers are split, accents and case are folded, and scripts that are written without
spaces become overlapping pairs of characters.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

PASSAGE_CHARACTERS = 600

# The capital that starts a part of an identifier, as in mergeRecords and HTTPServer.
_HUMP = r"[A-Z](?:(?<=[a-z0-9][A-Z])|(?<=[A-Z]{2})(?=[a-z]{2}))"
_FROM_HUMP = re.compile(f"({_HUMP}(?:(?!{_HUMP})[A-Za-z0-9])*+)")
_ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
_NOT_ASCII = re.compile(r"([^\x00-\x7f][^\x00-\x7f]*+)")  # written so, it is searched for faster
_UNSPACED = "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]+"
_LONGEST_WORD = 64


def passages(text: str) -> Iterator[str]:
    """Pieces of like size, so that a long message is ranked by its best part."""
    start = 0
    while len(text) - start > PASSAGE_CHARACTERS * 3 // 2:
        earliest = start + PASSAGE_CHARACTERS
        space = text.find(" ", earliest, earliest + PASSAGE_CHARACTERS // 2)
        end = space if space >= 0 else earliest
        yield text[start : end + (space < 0) * _LONGEST_WORD]  # overlap where a word may be split
        start = end
    yield text[start:]


def indexable(text: str, *, is_prose: bool) -> str:
    """Text for FTS5 to tokenise: as it is, and with the parts of its identifiers."""
    text = _folded(text, singles=True)
    return " ".join([text, *_identifier_parts(text), _run_together(text) if is_prose else ""])


def query_words(text: str) -> list[str]:
    """The distinct words of any text, in order. Each is one token to FTS5 and is never syntax."""
    text = _folded(text, singles=False)
    words = []
    for word in re.findall(r"[^\x00-/:-@\[-`{-\x7f]+", f"{text} {_run_together(text).lower()}"):
        words.append(word)
        if word.isascii() and not word.islower():
            words += _identifier_parts(word)
    distinct = dict.fromkeys(map(str.lower, words))
    return [word for word in distinct if 0 < len(word) <= _LONGEST_WORD]


def _identifier_parts(text: str) -> list[str]:
    parts = _FROM_HUMP.split(text)[:-1]
    # Every other item is the text between two humps; what ends it is an identifier's first part.
    parts[::2] = [before[len(before.rstrip(_ALPHANUMERIC)) :] for before in parts[::2]]
    return parts


def _run_together(text: str) -> str:
    """`get_user_name` as one word, which is rare however common its parts are."""
    words = text.split() if "_" in text else ()
    return " ".join([word for word in words if "_" in word]).replace("_", "")


def _folded(text: str, *, singles: bool) -> str:
    if text.isascii():
        return text
    runs = _NOT_ASCII.split(text)
    runs[1::2] = [_fold(run, singles) for run in runs[1::2]]
    return "".join(runs)


@lru_cache(maxsize=1024)
def _fold(run: str, singles: bool) -> str:
    """A run of characters that are not ASCII. With `singles`, one ideograph is a word too."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", run))
    letters = "".join(
        char if unicodedata.category(char)[0] in "LNM" else " "
        for char in unicodedata.normalize("NFC", plain.casefold())
    )
    if letters.isascii():
        return letters
    return re.sub(_UNSPACED, lambda unspaced: _pairs(unspaced[0], singles), letters)


def _pairs(run: str, singles: bool) -> str:
    pairs = [run[index : index + 2] for index in range(len(run) - 1)]
    return f" {' '.join([*pairs, *run] if singles or not pairs else pairs)} "
