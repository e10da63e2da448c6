"""The part of a hook that has something to say, or at least has to look."""

from subcon.core.projects import project_of
from subcon.core.sessions.tracking import is_paused
from subcon.core.whisper.compose import HookPoint, Whisper, gather
from subcon.core.whisper.notices import once_a_session
from subcon.errors import StoreBusyError, StoreDamagedError, SubconError
from subcon.home import Home
from subcon.hooks.output import print_output
from subcon.hooks.payload import Payload
from subcon.settings import Settings


def speak(home: Home, settings: Settings, payload: Payload) -> None:
    whisper, root = Whisper(), project_of(payload.folder)
    try:
        if settings.unreadable:
            raise SubconError(f"Nothing is captured for now. {settings.unreadable}")
        if not is_paused(settings, payload.folder, root):
            gather(home, settings, _point(payload, root), whisper)
    except (StoreBusyError, StoreDamagedError):
        pass  # the one passes, and the worker mends and reports the other
    except SubconError as error:
        if once_a_session(home, payload.session, str(error)):
            whisper.notices.append(str(error))
    finally:
        print_output(payload.event, whisper.context, whisper.notices)


def _point(payload: Payload, root: str) -> HookPoint:
    where = (payload.session, str(payload.folder), root)
    if payload.event == "SessionStart":
        return HookPoint("compact" if payload.source == "compact" else "start", *where)
    if payload.event == "UserPromptSubmit":
        return HookPoint("prompt", *where, payload.prompt)
    return HookPoint("tool", *where)
