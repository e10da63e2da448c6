"""The messages of a session in each form that can be printed."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain
from typing import Literal

import msgspec

from subcon.transcript.documents import role_of, session_update, text_of
from subcon.transcript.markdown import as_markdown
from subcon.values import Message

Format = Literal["xml", "json", "text", "markdown"]


def render(
    form: Format, session: str, project: str, chunks: Iterable[list[Message]]
) -> Iterator[str]:
    if form == "xml":
        return session_update(session, project, chunks)
    if form == "markdown":
        return as_markdown(chain.from_iterable(chunks))
    return _as_json(chunks) if form == "json" else _as_text(chunks)


def _as_text(chunks: Iterable[list[Message]]) -> Iterator[str]:
    for chunk in chunks:
        yield "".join([f"[{role_of(message)}]\n{text_of(message)}\n\n" for message in chunk])


def _as_json(chunks: Iterable[list[Message]]) -> Iterator[str]:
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
