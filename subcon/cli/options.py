"""Options, argument types and set-up that several commands share.

Help and shell completion load a command's module only to read its options. So every command
imports its service in its body, and they pay nothing for what running it needs.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click
from click.shell_completion import CompletionItem

from subcon.errors import SubconError
from subcon.home import find_home
from subcon.settings import Settings, load_settings

if TYPE_CHECKING:
    from subcon.core.workspace import Workspace

T = TypeVar("T")

FOLDER = click.Path(file_okay=False, path_type=Path)  # it may be gone and still have a history
_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
# Such a call never gets as far as click; the option is declared for --help.
hook_option = click.option(
    "--hook", is_flag=True, expose_value=False, help="Read a hook payload from stdin."
)


def moment(text: str) -> float:
    """The type of an option that takes a date or an age."""
    if age := re.fullmatch(r"(\d{1,6})([hdw])", text):
        return time.time() - int(age[1]) * _SECONDS[age[2]]
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        raise click.BadParameter("give a date like 2026-03-31, or an age like 7d.") from None


def valid_settings() -> Settings:
    settings = load_settings(find_home())
    settings.require_valid()
    return settings


def run_task(task: Callable[[Workspace], T], *, strict: bool = True, dry_run: bool = False) -> T:
    """Run a service on the store. Without `strict`, a wrong agent setting does not stop it."""
    from subcon.core.workspace import in_dry_run, in_workspace
    from subcon.log import start_log

    home = find_home()
    settings = valid_settings() if strict else load_settings(home)
    if dry_run:
        return in_dry_run(home, settings, task)
    start_log(home.log)
    return in_workspace(home, settings, task)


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
