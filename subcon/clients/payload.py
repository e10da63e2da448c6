"""The hook protocol that the clients have in common: JSON on stdin, and JSON on stdout."""

import json
from collections.abc import Sequence
from pathlib import Path

from subcon.clients.base import HookEvent, HookPoint
from subcon.markup import clean, one_line

_LONGEST_SESSION_ID = 100  # in bytes; twice that must fit in a file name
_POINTS: dict[str, HookPoint] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool",
    "PreCompact": "compacting",
    "Stop": "stop",
    "StopFailure": "stop",
    "Interrupt": "stop",
    "SessionEnd": "end",
}
_EVENTS = {point: event for event, point in _POINTS.items()} | {"compacted": "SessionStart"}
_DEFAULT_EVENTS = {"start-session": "SessionStart", "sync": "Stop", "whisper": "UserPromptSubmit"}


def read_event(command: str, payload: bytes) -> HookEvent | None:
    """What the payload itself says. None if it names no session, or is a subagent's."""
    try:
        fields = json.loads(payload.decode(errors="replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None

    def text(name: str) -> str:
        value = fields.get(name) if isinstance(fields, dict) else None
        return value if isinstance(value, str) else ""

    session, path = text("session_id"), text("transcript_path")
    is_named = clean(session) == session and 0 < len(session.encode()) <= _LONGEST_SESSION_ID
    point = _POINTS.get(text("hook_event_name") or _DEFAULT_EVENTS[command])
    if not (is_named and point) or text("agent_id"):
        return None
    return HookEvent(
        point="compacted" if text("source") == "compact" else point,
        session=session,
        folder=Path(text("cwd")).absolute(),
        transcript=Path(path).expanduser().absolute() if path else None,
        prompt=text("prompt"),
        last_reply=text("last_assistant_message"),
        is_fork=text("source") == "fork",
    )


def write_output(point: HookPoint, context: str, notices: Sequence[str]) -> str:
    output: dict[str, object] = {}
    if context:
        specific = {"hookEventName": _EVENTS[point], "additionalContext": context}
        output["hookSpecificOutput"] = specific
    if notices:
        output["systemMessage"] = one_line(f"subcon: {' | '.join(notices)}", 800)
    return json.dumps(output) + "\n" if output else ""  # ASCII, so the locale cannot matter
