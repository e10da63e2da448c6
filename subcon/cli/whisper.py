from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from subcon.cli.highlighting import highlighted
from subcon.cli.options import (
    FOLDER,
    chosen_project,
    complete_sessions,
    hook_option,
    json_option,
    valid_settings,
)
from subcon.cli.terminal import say, show_json, wrapped
from subcon.home import find_home

if TYPE_CHECKING:
    from subcon.clients.base import HookPoint
    from subcon.core.projects import Project
    from subcon.settings import Settings


@click.command("whisper")
@click.option("--prompt", default="", help="The prompt to try.")
@click.option(
    "--session-id",
    default="",
    metavar="ID",
    shell_complete=complete_sessions,
    help="As in this session. Default: a new one.",
)
@click.option("--project", type=FOLDER, metavar="DIR", help="The project. Default: this one.")
@json_option
@hook_option
def command(prompt: str, session_id: str, project: Path | None, as_json: bool) -> None:
    """Preview what Claude would be told at a prompt. Nothing is used up.

    \b
    Example:
      subcon whisper --prompt "how do we round tax?"
    """
    show_preview("prompt", session_id, chosen_project(project), prompt, as_json=as_json)


def show_preview(
    point: HookPoint, session: str, project: Project, prompt: str = "", *, as_json: bool
) -> None:
    from subcon.clients.base import HookEvent
    from subcon.clients.registry import DEFAULT_CLIENT
    from subcon.core.agent_choice import choose_agent
    from subcon.core.sessions.hook_call import HookCall
    from subcon.core.whisper.preview import preview

    home, settings = find_home(), valid_settings()
    event = HookEvent(point, session, Path(project.folder), prompt=prompt)
    choice = choose_agent(home, settings, project)
    context, silence = preview(HookCall(home, settings, DEFAULT_CLIENT, event, project, choice))
    cause = _switched_off(settings, point, project) or silence
    if as_json:
        show_json({"context": context} | ({"silence": cause} if point == "prompt" else {}))
    elif context:
        click.echo(highlighted(wrapped(context), "xml"))
    else:
        say(f"Nothing would be injected: {cause}." if cause else "Nothing would be injected.")


def _switched_off(settings: Settings, point: HookPoint, project: Project) -> str:
    if settings.mode == "off":
        return "the mode is off"
    if project.is_excluded(settings.exclude):
        return "this project is excluded"
    if point == "prompt":
        return "" if settings.recall else "recall is off"
    return "" if settings.briefing else "the briefing is off"
