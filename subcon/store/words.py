"""Cutting text into the words that the index holds and that queries ask for.

FTS5 splits at ASCII punctuation and stems English. The rest is done here, the same way for both
sides: identifiers are split, accents and case are folded, and scripts that are written without
spaces become overlapping pairs of characters.
"""

import re
import unicodedata
from collections.abc import Iterator

PASSAGE_CHARACTERS = 600

_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9][A-Z])|(?<=[A-Z]{2})(?=[a-z]{2}))")
_UNSPACED = "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]"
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


def indexable(text: str) -> str:
    """Text for FTS5 to tokenise: as it is, and with the parts of its identifiers."""
    words = set(text.split())  # the index records that a word occurs, not where or how often
    if not text.isascii():
        words = {word if word.isascii() else _fold(word) for word in words}
    mixed_case = " ".join([word for word in words if not word.islower() and not word.istitle()])
    return " ".join([*words, _split_humps(mixed_case)])


def query_words(text: str) -> list[str]:
    """The distinct words of any text, in order. Each is one token to FTS5 and is never syntax."""
    spaced = (word if word.isascii() else _fold(word, singles=False) for word in text.split())
    words = []
    for word in re.findall(r"[^\x00-/:-@\[-`{-\x7f]+", " ".join(spaced)):
        words.append(word)
        if not word.islower():
            words += _split_humps(word).split()
    return [word for word in dict.fromkeys(map(str.lower, words)) if len(word) <= _LONGEST_WORD]


def _split_humps(text: str) -> str:
    return _HUMP.sub(r" \g<0>", text)


def _fold(word: str, *, singles: bool = True) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word))
    letters = "".join(
        [
            char
            if char.isascii()
            else char.casefold()
            if unicodedata.category(char)[0] in "LNM"
            else " "
            for char in unicodedata.normalize("NFC", plain)
        ]
    )
    if letters.isascii():
        return letters
    return re.sub(f"{_UNSPACED}+", lambda run: _pairs(run[0], singles), letters)


def _pairs(run: str, singles: bool) -> str:
    pairs = [run[index : index + 2] for index in range(len(run) - 1)]
    return f" {' '.join([*pairs, *run] if singles or not pairs else pairs)} "
