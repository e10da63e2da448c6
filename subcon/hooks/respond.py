"""One hook call: note the session, say what is due, wake the worker."""

from pathlib import Path

from subcon.core.sessions.start_worker import start_worker
from subcon.core.sessions.state_file import Phase
from subcon.core.sessions.tracking import Sighting, track
from subcon.errors import SubconError
from subcon.home import Home, find_home
from subcon.hooks.output import print_output
from subcon.hooks.payload import Payload, parse_payload
from subcon.settings import read_settings

_PHASES: dict[str, Phase] = {
    "SessionStart": "open",
    "UserPromptSubmit": "prompt",
    "PreCompact": "compact",
    "Stop": "stop",
    "StopFailure": "stop",
    "SessionEnd": "end",
}
# Context from any other event is lost, or worse: from Stop it forces another model turn.
_SPEAKING = ("SessionStart", "UserPromptSubmit", "PreToolUse")


def respond(command: str, data: bytes, folders: list[str]) -> None:
    home = find_home(Home(*map(Path, folders)) if folders else None)
    try:
        payload = parse_payload(command, data)
        if payload and not payload.is_subagent:
            _handle(home, payload)
    except Exception as error:
        from subcon.log import log_failure, start_log

        start_log(home.log)
        log_failure(f"The {command} hook", error)


def _handle(home: Home, payload: Payload) -> None:
    settings, note = read_settings(home), None
    if phase := _PHASES.get(payload.event):
        try:
            note = track(home, settings, _sighting(payload, phase))
        except (OSError, SubconError) as error:
            # With nowhere to record having told the user, only the start of a session tells them.
            if phase == "open":
                print_output(payload.event, "", [f"This session cannot be captured. {error}"])
            raise
        if note is None:
            return
    try:
        if payload.event in _SPEAKING:
            from subcon.hooks.speaking import speak  # needs the store, which the others never open

            speak(home, settings, payload)
    finally:
        if note and settings.background and not settings.unreadable:
            start_worker(home, note.root)


def _sighting(payload: Payload, phase: Phase) -> Sighting:
    return Sighting(
        session=payload.session,
        transcript=payload.transcript,
        folder=payload.folder,
        phase="compact" if payload.source == "compact" else phase,
        is_fork=payload.source == "fork",
        client=payload.client,
        last_reply=payload.last_reply,
    )
