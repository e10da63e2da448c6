"""Claude Code's hook payloads, as typed values."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from subcon.markup import clean

LONGEST_SESSION_ID = 100  # in bytes; twice that must fit in a file name
_DEFAULT_EVENTS = {"start-session": "SessionStart", "sync": "Stop", "whisper": "UserPromptSubmit"}


class Payload(NamedTuple):
    event: str
    session: str
    transcript: Path | None
    folder: Path
    client: int
    is_subagent: bool
    source: str
    prompt: str
    last_reply: str


def parse_payload(command: str, data: bytes) -> Payload | None:
    """None if it is not a payload that names a session."""
    try:
        fields = json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None
    if not isinstance(fields, dict):
        return None

    def text(name: str) -> str:
        value = fields.get(name)
        return value if isinstance(value, str) else ""

    session = text("session_id")
    if clean(session) != session or not 0 < len(session.encode()) <= LONGEST_SESSION_ID:
        return None
    path = text("transcript_path")
    client = os.environ.get("CLAUDE_PID", "")
    return Payload(
        event=text("hook_event_name") or _DEFAULT_EVENTS[command],
        session=session,
        transcript=Path(path).expanduser().absolute() if path else None,
        # `cwd` follows the model's `cd`, so it is only the fallback.
        folder=Path(os.environ.get("CLAUDE_PROJECT_DIR") or text("cwd")).absolute(),
        client=int(client) if client.isdecimal() else 0,
        is_subagent=bool(text("agent_id")),
        source=text("source"),
        prompt=text("prompt"),
        last_reply=text("last_assistant_message"),
    )
