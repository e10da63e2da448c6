"""What a session has been told, when, and at what cost."""

from itertools import groupby
from typing import NamedTuple

from subcon.core.recall.references import only_match
from subcon.core.whisper.compose import framed
from subcon.home import Home
from subcon.store import injections, sessions
from subcon.store.database import existing_store

_BYTES_PER_TOKEN = 4


class Told(NamedTuple):
    session_id: str
    time: float
    point: str
    tokens: int  # an estimate
    text: str


def what_was_told(home: Home, root: str, prefix: str) -> list[Told]:
    """One item for each hook that spoke. With no prefix, of the project's last such session."""
    with existing_store(home.journal) as store:
        if not store:
            return []
        names = injections.sessions_told(store, None if prefix else root)
        if prefix:
            stored = (session.name for session in sessions.starting_with(store, prefix, 10))
            names = [only_match(prefix, [*names, *stored])]
        elements = injections.of_session(store, names[0]) if names else []
    told = []
    for (at, point), group in groupby(elements, lambda element: (element.time, element.point)):
        text = framed([element.text for element in group])
        told.append(Told(names[0], at, point, len(text.encode()) // _BYTES_PER_TOKEN, text))
    return told
