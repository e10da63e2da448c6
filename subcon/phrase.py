"""Finding a phrase in text as a person would: whatever its case, Unicode form or line breaks."""

import re
import unicodedata

_PLAIN = {
    **dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"), ""),
    **dict.fromkeys(map(ord, "\u2018\u2019\u02bc"), "'"),
    **dict.fromkeys(map(ord, "\u201c\u201d"), '"'),
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212"), "-"),
}
_EMPHASIS = "[*_`]{,3}"
# A wrapped line may go on after a comment mark, a quote mark or a tool's line number.
_BREAK = r"[ \t\\]*+(?:\n|(?<=\\)n)[\s>#*/;|+-]*(?:\d+[\t→:][\s>#*/;|+-]*)?"


class Phrase:
    def __init__(self, text: str) -> None:
        words = _folded(text).split()
        # Scripts that are written without spaces wrap anywhere.
        spelt = (("" if word.isascii() else r"\n?").join(map(re.escape, word)) for word in words)
        self._pattern = re.compile(rf"{_EMPHASIS}(?:\s++|{_BREAK}){_EMPHASIS}".join(spelt))

    def is_in(self, text: str) -> bool:
        return self._pattern.search(_folded(text)) is not None

    def without(self, text: str) -> str:
        """The text less every line that holds any part of the phrase."""
        folded, doomed = _folded(text), set[int]()
        for match in self._pattern.finditer(folded):
            first, last = (folded.count("\n", 0, position) for position in match.span())
            doomed.update(range(first, last + 1))
        return "\n".join(line for at, line in enumerate(text.split("\n")) if at not in doomed)


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text.translate(_PLAIN)).casefold()
