from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from subcon.cli.highlighting import highlighted
from subcon.cli.options import FOLDER, complete_sessions, hook_option, json_option, valid_settings
from subcon.cli.terminal import say, show_json, wrapped
from subcon.core.projects import current_folder, is_excluded, project_of
from subcon.home import find_home

if TYPE_CHECKING:
    from subcon.core.whisper.compose import HookPoint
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
    from subcon.core.whisper.compose import HookPoint

    folder = (project or current_folder()).absolute()
    show_preview(
        HookPoint("prompt", session_id, str(folder), project_of(folder), prompt),
        as_json,
    )


def show_preview(point: HookPoint, as_json: bool) -> None:
    from subcon.core.whisper.compose import preview

    settings = valid_settings()
    context = preview(find_home(), settings, point)
    if as_json:
        show_json({"context": context})
    elif context:
        click.echo(highlighted(wrapped(context), "xml"))
    else:
        say(f"Nothing would be injected{_cause(settings, point)}.")


def _cause(settings: Settings, point: HookPoint) -> str:
    if settings.mode == "off":
        return ": the mode is off"
    if is_excluded(settings.exclude, point.folder, point.root):
        return ": this project is excluded"
    if point.kind == "prompt":
        return "" if settings.recall else ": recall is off"
    return "" if settings.briefing else ": the briefing is off"
