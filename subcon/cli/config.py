import os
import sys
from collections.abc import Mapping
from pathlib import Path

import click

from subcon.cli.options import chosen_project, json_option, yes_option
from subcon.cli.terminal import confirm, count, say, say_list, show_json, show_table
from subcon.core.services.config import set_setting, show_setting, show_settings, unset_setting
from subcon.home import find_home
from subcon.markup import clean, one_line
from subcon.settings import SETTINGS, load_settings


def _complete(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    return [
        setting.name for setting in SETTINGS if setting.stored and setting.name.startswith(start)
    ]


@click.group("config", invoke_without_command=True)
@json_option
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """List every setting with its value and where that came from.

    \b
    Example:
      subcon config
      subcon config set recall off
    """
    if ctx.invoked_subcommand:
        return
    settings = load_settings(find_home())
    shown = show_settings(settings)
    if as_json:
        show_json([setting._asdict() for setting in shown])
    else:
        rows = [(s.name, _plain(s.value), s.origin, s.meaning) for s in shown]
        show_table(("name", "value", "origin", "meaning"), rows, unbroken=("name", "origin"))
    settings.require_valid()


@command.command("get")
@click.argument("name", shell_complete=_complete)
def get_command(name: str) -> None:
    """Print one setting's value.

    \b
    Example:
      subcon config get mode
    """
    click.echo(clean(_plain(show_setting(load_settings(find_home()), name).value)))


@command.command("set")
@click.argument("name", shell_complete=_complete)
@click.argument("value", nargs=-1, required=True)
def set_command(name: str, value: tuple[str, ...]) -> None:
    """Save a setting. Only `exclude` takes several values.

    \b
    Example:
      subcon config set daily_cap 50
      subcon config set exclude '~/clients/*' secret-project
    """
    setting = set_setting(find_home(), name, value, Path.cwd())
    say(f"Saved {setting.name} in {find_home().config_file}.")
    if setting.variable and os.environ.get(setting.variable):
        say(f"{setting.variable} is set, and overrides it.")
    if setting.name == "exclude":
        _say_excluded()
    if setting.name == "meaning" and load_settings(find_home()).meaning != "off":
        say("The history is embedded in the background, or at once by `subcon sync`.")


def _say_excluded() -> None:
    from subcon.core.services.exclusion import excluded_projects

    home = find_home()
    folders = excluded_projects(home, load_settings(home), chosen_project())
    say_list(f"It excludes {count(len(folders), 'known project')}:", folders)
    if not folders:
        say("It matches no project that subcon knows of. Check the spelling.")


@command.command("trust")
@click.option("--revoke", is_flag=True, help="Take the acceptance back.")
@yes_option
def trust_command(revoke: bool, yes: bool) -> None:
    """Accept the variables that this repository's settings give to hooks.

    Until you do, they can only narrow what subcon does. A changed value has to be accepted again.

    \b
    Example:
      subcon config trust
    """
    from subcon.clients.registry import DEFAULT_CLIENT
    from subcon.core.trust import accept, repository_variables

    folder = Path(chosen_project().folder)
    variables = {} if revoke else repository_variables(DEFAULT_CLIENT, folder)
    for name, value in variables.items():
        click.echo(
            one_line(f"{name}={'(set)' if name.endswith(('_KEY', '_TOKEN')) else value}", 2000)
        )
    if variables and sys.stdin.isatty():
        confirm("Accept these for this project?", yes=yes)
    accept(find_home(), folder, variables)
    say("Accepted." if variables else "No variables of this repository are accepted.")


@command.command("unset")
@click.argument("name", shell_complete=_complete)
def unset_command(name: str) -> None:
    """Remove a saved setting.

    \b
    Example:
      subcon config unset daily_cap
    """
    say(f"Removed {unset_setting(find_home(), name)} from {find_home().config_file}.")


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, Mapping):
        value = tuple(f"{folder}={agent}" for folder, agent in value.items())
    if isinstance(value, tuple):
        return " ".join(value) or "-"
    return "-" if value is None else str(value)
