import click

from subcon.cli.options import client_option, json_option
from subcon.cli.terminal import show_json, wrapped
from subcon.clients.registry import CLIENTS
from subcon.home import find_home


@click.command("uninstall")
@client_option
@json_option
def command(client_name: str, as_json: bool) -> None:
    """Remove subcon's hooks and rules from Claude Code or Codex. What it has stored stays.

    \b
    Example:
      subcon uninstall
      subcon uninstall --client codex
    """
    home = find_home()
    change = CLIENTS[client_name].installer().uninstall(home)
    if as_json:
        show_json(change._asdict())
        return
    done = "Removed the hooks from" if change.changed else "There are no subcon hooks in"
    click.echo(wrapped(f"{done} {change.settings_file}."))
    click.echo(
        wrapped(f"What subcon has stored is in {home.state}; delete that folder to erase it.")
    )
    if home.config != home.state and home.config.exists():
        click.echo(wrapped(f"Its settings are in {home.config}."))
