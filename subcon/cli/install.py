import click

from subcon.cli.options import json_option, run_task
from subcon.cli.terminal import count, progress, say, show_json, wrapped
from subcon.core import legacy_plugin
from subcon.core.agent_choice import choose_agent, describe
from subcon.core.projects import current_folder, project_of
from subcon.home import find_home
from subcon.hooks.installation import install_hooks
from subcon.redaction.kingfisher import scanner
from subcon.settings import load_settings


@click.command("install")
@click.option("--no-import", is_flag=True, help="Leave the sessions already on disk alone.")
@json_option
def command(no_import: bool, as_json: bool) -> None:
    """Add subcon's hooks to Claude Code's settings.json, and import its history.

    Other settings and hooks are left as they are. The import stays on this machine. Run this
    again after moving subcon or its Python.

    \b
    Example:
      subcon install
    """
    from subcon.core.capture.history import import_all

    home, folder = find_home(), current_folder()
    settings = load_settings(home)
    scanner()  # fails now if it is going to, and spares the first turn the compiling
    change = install_hooks(home)
    done = "Added the hooks to" if change.changed else "The hooks are already in"
    lines = [f"{done} {change.settings_file}."]
    if change.backup:
        lines.append(f"The old file is kept as {change.backup.name}.")
    imported: set[str] = set()
    problems: list[str | None] = []
    if not no_import:
        with progress("Importing history") as on_progress:
            captured = run_task(lambda w: import_all(w, on_progress), strict=False)
        imported, problems = captured.sessions, [*captured.problems]
        lines.append(f"Imported {count(len(imported), 'session')} into {home.journal}.")
    choice = choose_agent(home, settings, project_of(folder))
    lines.append(
        describe(choice.agent) + (" Imported history is not sent." if choice.agent else "")
    )
    lines.append("Start a new Claude Code session to begin. `subcon status` shows how it goes.")

    problems += [*settings.problems.values(), choice.problem]
    problems += [legacy_plugin.STILL_ENABLED] if legacy_plugin.is_enabled(str(folder)) else []
    warnings = list(dict.fromkeys(filter(None, problems)))
    if as_json:
        outcome = {"sessions": len(imported), "destination": describe(choice.agent)}
        show_json(change._asdict() | outcome | {"problems": warnings})
    else:
        click.echo("\n".join(map(wrapped, lines)))
    for warning in warnings:
        say(warning)
