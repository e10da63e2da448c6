from __future__ import annotations

import sys
from dataclasses import asdict
from itertools import count as counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from subcon.cli.options import (
    chosen_project,
    complete_agents,
    json_option,
    valid_settings,
    yes_option,
)
from subcon.cli.terminal import confirm, count, progress, say, show_json, show_table
from subcon.home import find_home

if TYPE_CHECKING:
    from subcon.core.migrate.upgrade import Report

_COLUMNS = ("legacy", "kept", "recreated", "current", "failed")


@click.command("migrate")
@click.argument(
    "paths", nargs=-1, metavar="[PATH]...", type=click.Path(exists=True, path_type=Path)
)
@click.option("--all", "all_projects", is_flag=True, help="Every project in Claude Code's history.")
@click.option("--recreate", is_flag=True, help="Give each legacy entry a new conversation.")
@click.option(
    "--agent", metavar="ID", shell_complete=complete_agents, help="The owner of new conversations."
)
@click.option("--dry-run", is_flag=True, help="Write and create nothing.")
@yes_option
@json_option
@click.pass_context
def command(
    ctx: click.Context,
    paths: tuple[Path, ...],
    all_projects: bool,
    recreate: bool,
    agent: str | None,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Upgrade the legacy entries in the plugin's conversation maps.

    PATH is a map, or a folder to search. The default is this project, or LETTA_HOME. Each map
    is backed up first, and a second run changes nothing.

    \b
    Example:
      subcon migrate --dry-run
      subcon migrate ~/code
    """
    from subcon.core.migrate.find_maps import places_to_search, search
    from subcon.core.migrate.upgrade import Migration, survey
    from subcon.core.services.agents import find_agent

    settings = valid_settings()
    places = list(paths)
    if all_projects or not paths:
        places += places_to_search(settings, chosen_project().folder, all_projects=all_projects)
    found = search(places)
    reports = [survey(path) for path in found.maps]
    unreadable = [report for report in reports if report.error]
    legacy = sum(report.legacy for report in reports)
    if legacy and recreate and not dry_run:
        confirm(f"Unlink {count(legacy, 'session')} from their old conversations?", yes=yes)

    if legacy and (settings.server or not dry_run):
        owner = find_agent(settings, agent) if agent else None
        migration = Migration(find_home(), settings, owner, recreate=recreate, dry_run=dry_run)
        done = counter(1)
        with progress("Migrating") as on_progress:
            for report in reports:
                migration.run(report, lambda: on_progress(next(done), legacy))
    _show(reports, dry_run, as_json)
    for file in found.claude_mds:
        _offer_cleaning(file, can_ask=sys.stdin.isatty(), yes=yes, dry_run=dry_run)
    ctx.exit(1 if (unreadable if dry_run else any(report.error for report in reports)) else 0)


def _show(reports: list[Report], dry_run: bool, as_json: bool) -> None:
    totals = {column: sum(getattr(report, column) for report in reports) for column in _COLUMNS}
    if as_json:
        show_json({"dry_run": dry_run, **totals, "files": [asdict(report) for report in reports]})
    elif reports:
        rows = [_row(report) for report in reports]
        show_table(("project", *_COLUMNS), rows + [("total", *totals.values())] * (len(rows) > 1))
    else:
        say("No conversation maps were found.")
    for error in dict.fromkeys(report.error for report in reports if report.error):
        say(error)
    if dry_run:
        say("This was a dry run, so nothing was changed.")


def _row(report: Report) -> tuple[object, ...]:
    from subcon.core.migrate.find_maps import project_folder

    folder = project_folder(report.file)
    name = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    if report.error and not report.legacy:
        return (name, *["-"] * (len(_COLUMNS) - 1), "damaged")
    return (name, *(getattr(report, column) for column in _COLUMNS))


def _offer_cleaning(file: Path, *, can_ask: bool, yes: bool, dry_run: bool) -> None:
    from subcon.core.migrate.claude_md import remove_section

    say(f"An old version of the plugin left a <letta> section in {file}.")
    if not dry_run and (yes or (can_ask and click.confirm("Remove it?", err=True))):
        backup = remove_section(find_home(), file)
        say(f"Removed it. The old file is kept as {backup}.")
    elif not can_ask:
        say("Run this again with --yes to remove it.")
