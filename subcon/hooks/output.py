"""What a hook prints: one JSON object, or nothing."""

import json
import sys

from subcon.core.notices import once_a_session
from subcon.core.projects import project_of
from subcon.core.tracking import is_paused
from subcon.core.whispers import Moment, Whisper, gather
from subcon.errors import StoreBusyError, StoreDamagedError, SubconError
from subcon.home import Home
from subcon.hooks.payload import Payload
from subcon.markup import one_line
from subcon.settings import Settings


def speak(home: Home, settings: Settings | SubconError, payload: Payload) -> None:
    whisper = Whisper()
    try:
        if isinstance(settings, SubconError):
            raise settings
        root = project_of(payload.folder)
        if not is_paused(settings, payload.folder, root):
            gather(home, settings, _moment(payload, root), whisper)
    except (StoreBusyError, StoreDamagedError):
        pass  # the one passes, and the worker mends and reports the other
    except SubconError as error:
        if once_a_session(home, payload.session, str(error)):
            whisper.notices.append(str(error))
    finally:
        _print(payload.event, whisper)


def _moment(payload: Payload, root: str) -> Moment:
    where = (payload.session, str(payload.folder), root)
    if payload.event == "SessionStart":
        return Moment("compact" if payload.source == "compact" else "start", *where)
    if payload.event == "UserPromptSubmit":
        return Moment("prompt", *where, payload.prompt)
    return Moment("tool", *where)


def _print(event: str, whisper: Whisper) -> None:
    output: dict[str, object] = {}
    if whisper.context:
        output["hookSpecificOutput"] = {
            "hookEventName": event,
            "additionalContext": whisper.context,
        }
    if whisper.notices:
        output["systemMessage"] = one_line(f"subcon: {' | '.join(whisper.notices)}", 800)
    if output:
        sys.stdout.write(json.dumps(output) + "\n")  # all ASCII, so the locale cannot matter
        sys.stdout.flush()
