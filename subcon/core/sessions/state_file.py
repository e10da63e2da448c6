"""What the latest hook of each session saw.

A state is a small file and not a row, so that a hook can leave one while the store is locked,
damaged or missing. It holds no text from the session.
"""

import json
import os
import sys
from pathlib import Path
from typing import Literal, NamedTuple

from subcon.files import write_atomic
from subcon.home import Home
from subcon.values import AgentRef, Destination

# "open" and "prompt" come before a turn, the others during or after one.
Phase = Literal["open", "prompt", "compact", "stop", "end"]

_FOLDER = "sessions"


class SessionState(NamedTuple):
    session: str
    transcript: str
    folder: str  # where Claude Code was started
    root: str
    phase: Phase
    time: float
    opened: float  # when the session was last started or resumed
    size: int  # of the transcript, at `time`
    client: int  # Claude Code's process id, or 0
    stopped: float  # when the last turn ended, or 0 if another has begun
    reply: int  # fingerprint of the reply that ended it
    destination: Destination | None
    letta_home: str | None

    @property
    def before_turn(self) -> bool:
        return self.phase in ("open", "prompt")

    def client_is_alive(self) -> bool:
        """False if that is unknown. On Windows, signal 0 is not a question but a Ctrl-C."""
        if self.client <= 0 or self.phase == "end" or sys.platform == "win32":
            return False
        try:
            os.kill(self.client, 0)
        except (OSError, OverflowError):
            return False
        return True


def read_state(home: Home, session: str) -> SessionState | None:
    return _load(home.session_file(_FOLDER, session))


def all_states(home: Home) -> list[SessionState]:
    """Oldest first."""
    states = map(_load, (home.state / _FOLDER).glob("[!.]*"))
    return sorted(filter(None, states), key=lambda state: state.time)


def write_state(home: Home, state: SessionState) -> None:
    data = json.dumps(state._asdict()).encode()
    write_atomic(home.session_file(_FOLDER, state.session), data, durable=False)


def remove_state(home: Home, session: str) -> None:
    home.session_file(_FOLDER, session).unlink(missing_ok=True)


def _load(path: Path) -> SessionState | None:
    try:
        state = SessionState(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None  # gone, or emptied by a power cut; the session's next hook writes another
    if state.destination is None:
        return state
    agent, tools = state.destination
    return state._replace(destination=Destination(AgentRef(*agent), tools))
