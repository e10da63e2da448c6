"""The sessions that a worker has to look at, so that it need not look at every one.

A hook writes the session's state and then marks it as active. The worker takes the mark away once
nothing more can come without another hook.
"""

from subcon.core.sessions.state_file import SessionState, all_states, read_state
from subcon.files import remove, touch
from subcon.home import Home

_FOLDER = "active"


def activate(home: Home, session: str) -> None:
    touch(home.session_file(_FOLDER, session))


def activate_all(home: Home) -> None:
    for state in all_states(home):
        activate(home, state.session)


def active_states(home: Home) -> list[SessionState]:
    """Oldest first."""
    states = (_state_of(home, session) for session in home.session_files(_FOLDER))
    return sorted(filter(None, states), key=lambda state: state.time)


def retire(home: Home, session: str, seen: SessionState | None) -> None:
    """Unless a hook has run since its state was `seen`."""
    remove(home.session_file(_FOLDER, session))
    if read_state(home, session) != seen:
        activate(home, session)


def _state_of(home: Home, session: str) -> SessionState | None:
    if not (state := read_state(home, session)):
        retire(home, session, None)
    return state
