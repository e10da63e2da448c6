"""The messages of a session in forms other than the agent's XML."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain

import msgspec

from subcon.transcript.documents import role_of, text_of
from subcon.values import Message


def as_text(chunks: Iterable[list[Message]]) -> Iterator[str]:
    for chunk in chunks:
        yield "".join([f"[{role_of(message)}]\n{text_of(message)}\n\n" for message in chunk])


def as_json(chunks: Iterable[list[Message]]) -> Iterator[str]:
    """One array, with a message on each line."""
    separator = "[\n"
    for message in chain.from_iterable(chunks):
        fields = {
            "role": role_of(message),
            "text": text_of(message),
            "index": message.position,
            "uuid": message.entry,
            "timestamp": datetime.fromtimestamp(message.time, UTC) if message.time else None,
        }
        yield separator + msgspec.json.encode(fields).decode()
        separator = ",\n"
    yield "[]\n" if separator == "[\n" else "\n]\n"
