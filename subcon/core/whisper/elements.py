"""The XML elements that are whispered, each small enough to fit in any client's hook output."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from subcon.markup import escape, quote, utf8_length
from subcon.store.passages import Address

PIECE_BYTES = 9000


class Recollection(NamedTuple):
    """What recall has to say at a prompt."""

    element: str = ""
    notice: str = ""
    shown: Sequence[Address] = ()
    silence: str = ""


def reply_elements(sender: str, text: str) -> Iterator[str]:
    timestamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    return pieces("letta_message", f' from={quote(sender)} timestamp="{timestamp}"', text)


def block_elements(label: str, text: str, attributes: str = "") -> Iterator[str]:
    name = re.sub(r"[^A-Za-z0-9_.-]", "_", label)[:64]
    if not name[:1].isalpha() or name.startswith(("letta_", "subcon_")):
        name = f"_{name}"
    return pieces(name, attributes + (f" label={quote(label)}" if name != label else ""), text)


def pieces(tag: str, attributes: str, text: str) -> Iterator[str]:
    """Text as one element, or as several numbered ones if it is long."""
    parts = list(_split(text, PIECE_BYTES - utf8_length(attributes)))
    for number, part in enumerate(parts, 1):
        counter = f' part="{number}/{len(parts)}"' if len(parts) > 1 else ""
        yield f"<{tag}{attributes}{counter}>\n{part}\n</{tag}>"


def wrapped(tag: str, elements: Iterable[str]) -> Iterator[str]:
    """Elements inside as few parents as will hold them."""
    groups: list[str] = []
    for element in elements:
        if groups and utf8_length(groups[-1] + element) < PIECE_BYTES:
            groups[-1] += f"\n{element}"
        else:
            groups.append(element)
    return (f"<{tag}>\n{group}\n</{tag}>" for group in groups)


def _split(text: str, room: int) -> Iterator[str]:
    """Escaped parts. Cutting before escaping means no cut falls inside an entity or an emoji."""
    start = 0
    while True:
        size = room
        while (excess := utf8_length(escape(text[start : start + size])) - room) > 0:
            size -= max(1, excess // 5)
        if start + size >= len(text):
            yield escape(text[start:])
            return
        breaks = (text.rfind(gap, start + size // 2, start + size) + 1 for gap in "\n ")
        end = next(filter(None, breaks), start + size)
        yield escape(text[start:end])
        start = end
