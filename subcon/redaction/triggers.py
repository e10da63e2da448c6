"""Finding the few places in a text where a rule is worth trying."""

import functools
import re

_FIRST_WORD = re.compile(rb"[a-z]*")
_RAREST_FIRST = b"zqjxkwvbygfhmupdclnsroiate"


def matches(trigger: bytes, data: bytes) -> list[tuple[int, re.Match[bytes]]]:
    """Each match, with its start. The regex `trigger` must begin with a literal to be quick."""
    pattern, skipped = _compile(trigger)
    return [(found.start() - skipped, found) for found in pattern.finditer(data)]


@functools.cache
def _compile(trigger: bytes) -> tuple[re.Pattern[bytes], int]:
    # The engine stops at each byte that equals a pattern's first, so starting at a word's rarest
    # letter, and looking back for the rest, takes half the time.
    word = _FIRST_WORD.findall(trigger)[0]
    if not word:
        return re.compile(trigger), 0
    skipped = word.index(min(word, key=_RAREST_FIRST.index))
    return re.compile(b"%s(?<=%s)%s" % (word[skipped:], word, trigger[len(word) :])), skipped
