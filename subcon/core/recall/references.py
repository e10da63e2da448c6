"""Short names for places in the history, such as `3f1c9a52:42` and `3f1c9a52:42.310`.

They are the start of a session's id, a message's number, and the offset of a passage in it.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from subcon.errors import SubconError
from subcon.store import sessions
from subcon.store.database import Store
from subcon.store.sessions import Session

_FORM = r"([^\s:/\\]+):(\d{1,9})(?:\.(\d{1,9}))?"


class Place(NamedTuple):
    session: Session
    message: int
    offset: int


def is_reference(text: str) -> bool:
    return re.fullmatch(_FORM, text) is not None


def abbreviated(session: str) -> str:
    """Eight characters of a version 7 UUID are a time, and the same for a whole minute."""
    return session[:13] if session[13:15] == "-7" else session[:8]


def reference(short_id: str, message: int, offset: int = 0) -> str:
    return f"{short_id}:{message}" + (f".{offset}" if offset else "")


def only_match(prefix: str, names: Iterable[str]) -> str:
    matches = sorted({name for name in names if prefix and name.startswith(prefix)})
    if prefix in matches:
        return prefix
    if not matches:
        raise SubconError(f"No session starts with {prefix!r}. `subcon sessions` lists them.")
    if len(matches) > 1:
        raise SubconError(f"{prefix!r} could mean {', '.join(matches[:5])}. Give more of the id.")
    return matches[0]


def place_of(store: Store, text: str, root: str | None = None) -> Place:
    """A session's id alone means its start. With a `root`, other projects do not exist."""
    parts = re.fullmatch(_FORM, text)
    prefix, message, offset = parts.groups("0") if parts else (text, "0", "0")
    found = {
        s.name: s for s in sessions.starting_with(store, prefix, 100) if root in (None, s.root)
    }
    session = found[only_match(prefix, found)]
    if int(message) >= session.messages:
        raise SubconError(f"There is no {text}: that session has {session.messages} messages.")
    return Place(session, int(message), int(offset))
