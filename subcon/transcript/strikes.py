"""Striking one passage from a message.

Spaces take its place, so other references into the message hold, and strikes can be repeated.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from subcon.values import FORGOTTEN, Kind, Message


class Strike(NamedTuple):
    """It names the passage without holding it."""

    entry: str
    kind: Kind
    nth: int  # which of the entry's messages of that kind
    start: int
    stop: int
    checksum: int


def strike_of(message: Message, earlier: Iterable[Message], start: int, stop: int) -> Strike:
    """`earlier` are the messages that come before it in its entry."""
    nth = sum(other.kind == message.kind for other in earlier)
    checksum = _checksum(message.text[start:stop])
    return Strike(message.entry, message.kind, nth, start, stop, checksum)


def struck(messages: list[Message], strikes: Sequence[Strike]) -> list[Message]:
    """The finished messages of whole entries, less the passages that have been struck."""
    entries, seen = {strike.entry for strike in strikes}, Counter[tuple[str, Kind]]()
    result = list(messages)
    for index, message in enumerate(messages if strikes else ()):
        if (entry := message.entry) in entries:
            place = (entry, message.kind, seen[entry, message.kind])
            seen[entry, message.kind] += 1
            for strike in strikes:
                if (strike.entry, strike.kind, strike.nth) == place:
                    result[index] = _without(result[index], strike)
    return result


def _without(message: Message, strike: Strike) -> Message:
    text = message.text
    passage = text[strike.start : strike.stop]
    rest = text[: strike.start] + " " * len(passage) + text[strike.stop :]
    # If the text is another, as after a change in redaction, the passage could be anywhere in it.
    if rest.strip() and (passage.isspace() or _checksum(passage) == strike.checksum):
        return message._replace(text=rest)
    return message._replace(text=FORGOTTEN, files=())


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())
