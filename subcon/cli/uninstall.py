import click

from subcon.cli.options import json_option
from subcon.cli.terminal import show_json, wrapped
from subcon.clients.registry import DEFAULT_CLIENT
from subcon.home import find_home


@click.command("uninstall")
@json_option
def command(as_json: bool) -> None:
    """Remove subcon's hooks and rules from Claude Code's settings.json. What it has stored stays.

    \b
    Example:
      subcon uninstall
    """
    home = find_home()
    change = DEFAULT_CLIENT.installer().uninstall(home)
    if as_json:
        show_json(change._asdict())
        return
    done = "Removed the hooks from" if change.changed else "There are no subcon hooks in"
    click.echo(wrapped(f"{done} {change.settings_file}."))
    click.echo(
        wrapped(f"What subcon has stored is in {home.state}; delete that folder to erase it.")
    )
