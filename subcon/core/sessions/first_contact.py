"""Whether a client has ever run a hook. Being in its settings does not prove that it will."""

from contextlib import suppress
from pathlib import Path

from subcon.core.sessions.state_file import all_states
from subcon.files import touch
from subcon.home import Home


def note_contact(home: Home, client: str) -> None:
    with suppress(OSError):  # the session's own record matters more, and reports the failure
        touch(_file(home, client))


def has_fired(home: Home, client: str) -> bool:
    return _file(home, client).exists() or any(state.client == client for state in all_states(home))


def _file(home: Home, client: str) -> Path:
    return home.state / "fired" / client
