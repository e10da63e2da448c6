"""Options, argument types and set-up that several commands share.

Help and shell completion load a command's module only to read its options. So every command
imports its service in its body, and they pay nothing for what running it needs.
"""

from __future__ import annotations

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import CompletionItem

from subcon.clients.glance import CLAUDE_CODE, TITLES
from subcon.errors import SubconError
from subcon.home import find_home
from subcon.settings import Settings, load_settings

if TYPE_CHECKING:
    from subcon.core.projects import Project
    from subcon.core.workspace import Workspace


class _Folder(click.Path):
    """It may be gone and still have a history."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":  # an unset shell variable, which would otherwise mean this folder
            self.fail("give a folder.", param, ctx)
        return super().convert(value, param, ctx)


FOLDER = _Folder(file_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
client_option = click.option(
    "--client",
    "client_name",
    type=click.Choice(list(TITLES)),
    default=CLAUDE_CODE,
    show_default=True,
    help="The coding agent.",
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
# Such a call never gets as far as click; the option is declared for --help.
hook_option = click.option(
    "--hook", is_flag=True, expose_value=False, help="Read a hook payload from stdin."
)


class WordsCommand(click.Command):
    """A command that takes free text, in which a word may look like an option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            ctx.fail(f"{error.format_message()} To use it as a word, put -- before it.")


def valid_settings() -> Settings:
    settings = load_settings(find_home())
    settings.require_valid()
    return settings


def chosen_project(folder: Path | None = None, *, read_only: bool = False) -> Project:
    """The project that `--project` names, or else the one that we were called in."""
    from subcon.clients.registry import current_folder
    from subcon.core.projects import Project
    from subcon.core.whereabouts import find_project, moved_to

    if folder and not folder.is_dir():  # it is gone or mistyped, and is no part of what is above it
        return Project(str(folder.resolve()), str(folder.resolve()))
    project = find_project(find_home(), folder.absolute() if folder else current_folder())
    if read_only or not moved_to(find_home(), project):
        return project
    from subcon.core.services.move import follow_move

    with opened(strict=False) as workspace:
        return follow_move(workspace, project)


def opened(*, strict: bool = True, dry_run: bool = False) -> AbstractContextManager[Workspace]:
    """The workspace. Without `strict`, a wrong agent setting does not stop a command."""
    from subcon.core.workspace import open_workspace
    from subcon.log import start_log

    home = find_home()
    settings = valid_settings() if strict else load_settings(home)
    if not dry_run:
        start_log(home.log)
    return open_workspace(home, settings, dry_run=dry_run)


def maintain_store(description: str) -> None:
    from subcon.cli.terminal import progress, say
    from subcon.core.services.maintenance import maintain
    from subcon.log import start_log

    home = find_home()
    start_log(home.log)
    with progress(description) as on_progress:
        news = maintain(home, load_settings(home), on_progress)
    for line in news:
        say(line)


def complete_sessions(
    ctx: click.Context, param: click.Parameter, start: str
) -> list[CompletionItem]:
    from subcon.core.services.lookup import known_sessions

    try:
        titles = known_sessions(find_home(), start)
    except SubconError:
        return []
    return [CompletionItem(name, help=title or None) for name, title in titles.items()]


def complete_agents(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    from subcon.core.services.lookup import known_agents

    try:
        names = known_agents(find_home())
    except SubconError:
        names = {}
    choices = ["claude", "none", *names.values(), *(names if start.startswith("agent-") else ())]
    return [choice for choice in dict.fromkeys(choices) if choice.startswith(start)]
