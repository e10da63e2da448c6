"""What the latest hook of each session saw.

It is a small file and not a row, so that a hook can leave one while the store is locked, damaged or
missing. It holds no text from the session.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from subcon.agent_ref import AgentRef, Destination, from_format_1
from subcon.clients.base import HookPoint
from subcon.clients.registry import CLIENTS, DEFAULT_CLIENT
from subcon.files import files_in, read_bytes, remove, touch, write_atomic
from subcon.home import Home
from subcon.liveness import is_alive

_FOLDER, _MISSED = "sessions", "missed"


class SessionState(NamedTuple):
    session: str
    client: str
    transcript: str  # empty if no hook has named one
    folder: str  # where the client was started
    root: str
    point: HookPoint
    time: float
    opened: float  # when the session was last started or resumed
    size: int  # of the transcript at `time`, or less if it is in several files
    pid: int  # the client's, or 0
    stopped: float  # when the last turn ended, or 0 if another has begun
    reply: int  # fingerprint of the reply that ended it
    destination: Destination | None
    letta_home: str | None

    @property
    def before_turn(self) -> bool:
        return self.point in ("start", "prompt")

    def locate(self) -> Path | None:
        last_seen = Path(self.transcript) if self.transcript else None
        return CLIENTS[self.client].locate(self.session, last_seen)

    def client_is_alive(self) -> bool:
        return self.point != "end" and is_alive(self.pid)


def read_state(home: Home, session: str) -> SessionState | None:
    return _load(home.session_file(_FOLDER, session))


def all_states(home: Home) -> list[SessionState]:
    """Oldest first."""
    states = map(_load, files_in(home.state / _FOLDER))
    return sorted(filter(None, states), key=lambda state: state.time)


def write_state(home: Home, state: SessionState) -> None:
    data = json.dumps(state._asdict()).encode()
    write_atomic(home.session_file(_FOLDER, state.session), data, durable=False)


def remove_state(home: Home, session: str) -> None:
    remove(home.session_file(_FOLDER, session))


def mark_missed(home: Home, session: str) -> None:
    """For when the state cannot be written. A full disk still has room for an empty file."""
    with suppress(OSError):
        touch(home.session_file(_MISSED, session))


def missed_sessions(home: Home) -> dict[str, Path]:
    """Each with the file that marks it."""
    return home.session_files(_MISSED)


def _load(path: Path) -> SessionState | None:
    try:
        fields = json.loads(read_bytes(path))
        state = SessionState(**(_from_format_1(**fields) if "phase" in fields else fields))
    except (OSError, ValueError, TypeError):
        return None  # gone, or emptied by a power cut; the session's next hook writes another
    if state.destination is None:
        return state
    agent, tools = state.destination
    return state._replace(destination=Destination(AgentRef(*agent), tools))


def _from_format_1(phase: str, client: int, destination: Any, **rest: object) -> dict[str, Any]:
    return rest | {
        "point": {"open": "start", "compact": "compacting"}.get(phase, phase),
        "client": DEFAULT_CLIENT.name,
        "pid": client,
        "destination": destination and (from_format_1(*destination[0]), destination[1]),
    }
