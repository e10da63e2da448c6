"""One hook call: record the session's state, say what is due, start the worker."""

import sys
from pathlib import Path

from subcon.clients.base import OFF_NOTICE, Client, HookEvent
from subcon.clients.registry import CLIENTS
from subcon.core.agent_choice import choose_agent
from subcon.core.projects import Project, project_of
from subcon.core.sessions.first_contact import note_contact
from subcon.core.sessions.hook_call import HookCall
from subcon.core.sessions.start_worker import start_worker
from subcon.core.sessions.state_file import SessionState, mark_missed, read_state
from subcon.core.sessions.tracking import is_marked_off, is_paused, track
from subcon.core.trust import enforce_trust
from subcon.core.whereabouts import find_project, remember
from subcon.errors import cause_of
from subcon.home import Home, find_home
from subcon.settings import Settings, read_settings

# Context from any other point is lost, or worse: from a stop it forces another model turn.
_SPEAKING = ("start", "compacted", "prompt", "tool")
_MARKED_OFF = "This session is off the record. Nothing more of it is stored or sent."


def respond(client_name: str, command: str, payload: bytes, folders: list[str]) -> None:
    installed = Home(*map(Path, folders)) if folders else None
    try:
        client = CLIENTS[client_name]
        if event := client.hook_event(command, payload):
            enforce_trust(client, event.folder, installed, event.pid)
            _handle(installed, client, event)
    except Exception as error:
        from subcon.log import log_failure, start_log

        start_log(find_home(installed).log)
        log_failure(f"The {command} hook", error)


def _handle(installed: Home | None, client: Client, event: HookEvent) -> None:
    home = find_home(installed)
    settings = read_settings(home)
    is_off = previous = None
    try:
        call, off_notices = _call_and_off_notices(home, installed, settings, client, event)
        is_off = is_paused(settings, call.project)
        if is_marked := is_marked_off(home, event):
            # It is said at each prompt, so that the user need never wonder whether it still holds.
            is_off, off_notices = True, [_MARKED_OFF] if event.point == "prompt" else []
        if event.point != "tool":
            note_contact(home, client.name)
            previous = read_state(home, event.session)
            is_off = not track(call, previous, is_marked=is_marked)
            remember(home, call.project)
    except Exception as error:
        if is_off is None:
            is_off = is_paused(settings, Project(str(event.folder), project_of(event.folder)))
        if not is_off:
            mark_missed(home, event.session)
        if event.point in ("start", "prompt"):  # each time, with nowhere to record having told
            news = OFF_NOTICE if is_off else "This session cannot be captured for now."
            _print(client.hook_output(event.point, "", [f"{news} {cause_of(error)}"]))
        raise
    if is_off:
        _print(client.hook_output(event.point, "", off_notices))
        return
    _speak_and_start_worker(call, previous)


def _call_and_off_notices(
    home: Home, installed: Home | None, settings: Settings, client: Client, event: HookEvent
) -> tuple[HookCall, list[str]]:
    project = find_project(home, event.folder)
    choice, off_notices = choose_agent(home, settings, project), list[str]()
    if event.is_shared:
        from subcon.core.sessions import shared_environment as shared

        choice = shared.saved_only(choice, settings, project, is_own_home=installed in (None, home))
        settings = shared.narrowed(settings)
        off_notices = shared.why_off(settings) if event.point == "start" else []
    return HookCall(home, settings, client, event, project, choice), off_notices


def _speak_and_start_worker(call: HookCall, previous: SessionState | None) -> None:
    point, settings = call.event.point, call.settings
    # The hook that began the session, or ended its last turn, has had a worker for all before this.
    is_routine = point == "prompt" and previous and previous.point in ("start", "stop")
    needs_worker = True
    try:
        if point in _SPEAKING:
            from subcon.hooks.speaking import speak  # needs the store, which the others never open

            output, needs_worker = speak(call)
            _print(output)
    finally:
        is_due = point != "tool" and (needs_worker or not is_routine)
        if is_due and settings.background and not settings.unreadable:
            start_worker(call.home, call.project.folder)


def _print(output: str) -> None:
    sys.stdout.write(output)
    sys.stdout.flush()
