import click

from subcon.cli.options import chosen_project, client_option, json_option, opened
from subcon.cli.terminal import count, progress, say, show_json, wrapped


@click.command("install")
@client_option
@click.option("--no-import", is_flag=True, help="Leave the sessions already on disk alone.")
@click.option(
    "--no-allow", is_flag=True, help="Add no rule that lets the model run `subcon recall`."
)
@json_option
def command(client_name: str, no_import: bool, no_allow: bool, as_json: bool) -> None:
    """Add subcon's hooks to Claude Code or Codex, and import its history.

    Other settings and hooks are left as they are. The import stays on this machine. Run this
    again after moving subcon or its Python.

    \b
    Example:
      subcon install
      subcon install --client codex
    """
    from subcon.clients.base import install_command
    from subcon.clients.glance import TITLES
    from subcon.clients.registry import CLIENTS
    from subcon.core.agent_choice import describe
    from subcon.core.capture.history import import_all
    from subcon.core.capture.ingest import Captured
    from subcon.core.services.install import install

    client = CLIENTS[client_name]
    with opened(strict=False) as workspace:
        change, agent, problems, others = install(
            workspace, client, chosen_project(), allow_recall=not no_allow
        )
        with progress("Importing history") as on_progress:
            captured = Captured() if no_import else import_all(workspace, on_progress, [client])
    problems += captured.problems
    done = "Added the hooks to" if change.changed else "The hooks are already in"
    lines = [f"{done} {change.settings_file}."]
    if change.rules_file:
        place = "there" if change.rules_file == change.settings_file else f"in {change.rules_file}"
        lines.append(
            f"A rule {place} lets the model run `subcon recall`, which only reads its own"
            " project's history. --no-allow takes it out."
        )
    if change.backup:
        lines.append(f"The old file is kept as {change.backup}.")
    if not no_import:
        lines.append(
            f"Imported {count(len(captured.sessions), 'session')} into {workspace.home.journal}."
        )
    lines.append(describe(agent) + (" Imported history is not sent." if agent else ""))
    lines.append(f"{client.first_step} `subcon status` shows how it goes.")
    lines += [
        f"{TITLES[other.name]} is here too, and was left alone. {install_command(other)} gives it"
        " the same memory."
        for other in others
    ]
    if as_json:
        outcome = {"sessions": len(captured.sessions), "destination": describe(agent)}
        show_json(change._asdict() | outcome | {"problems": problems})
    else:
        click.echo("\n".join(map(wrapped, lines)))
    for problem in (*problems, *captured.remarks):
        say(problem)
