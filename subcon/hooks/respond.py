"""One hook call: record the session's state, say what is due, start the worker."""

import sys
from pathlib import Path

from subcon.clients.base import OFF_NOTICE, Client, HookEvent
from subcon.clients.registry import DEFAULT_CLIENT
from subcon.core.agent_choice import choose_agent
from subcon.core.sessions.start_worker import start_worker
from subcon.core.sessions.state_file import mark_missed
from subcon.core.sessions.tracking import is_paused, track
from subcon.core.trust import enforce_trust
from subcon.core.whereabouts import find_project, remember
from subcon.errors import SubconError
from subcon.home import Home, find_home
from subcon.settings import read_settings

# Context from any other point is lost, or worse: from a stop it forces another model turn.
_SPEAKING = ("start", "compacted", "prompt", "tool")


def respond(command: str, payload: bytes, folders: list[str]) -> None:
    installed = Home(*map(Path, folders)) if folders else None
    try:
        if event := DEFAULT_CLIENT.hook_event(command, payload):
            enforce_trust(DEFAULT_CLIENT, event.folder, installed)
            _handle(find_home(installed), DEFAULT_CLIENT, event)
    except Exception as error:
        from subcon.log import log_failure, start_log

        start_log(find_home(installed).log)
        log_failure(f"The {command} hook", error)


def _handle(home: Home, client: Client, event: HookEvent) -> None:
    settings, project = read_settings(home), find_project(home, event.folder)
    choice, is_off = choose_agent(home, settings, project), is_paused(settings, project)
    try:
        if event.point != "tool":
            is_off = not track(home, settings, client, event, project, choice)
            remember(home, project)
    except (OSError, SubconError) as error:
        if not is_off:
            mark_missed(home, event.session)
        if event.point in ("start", "prompt"):  # each time, with nowhere to record having told
            news = OFF_NOTICE if is_off else "This session cannot be captured for now."
            _print(client.hook_output(event.point, "", [f"{news} {error}"]))
        raise
    if is_off:
        return
    try:
        if event.point in _SPEAKING:
            from subcon.hooks.speaking import speak  # needs the store, which the others never open

            _print(speak(home, settings, client, event, project, choice))
    finally:
        if event.point != "tool" and settings.background and not settings.unreadable:
            start_worker(home, project.folder)


def _print(output: str) -> None:
    sys.stdout.write(output)
    sys.stdout.flush()
