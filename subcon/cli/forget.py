from __future__ import annotations

import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from subcon.cli.options import FOLDER, complete_sessions, json_option, moment, run_task, yes_option
from subcon.cli.terminal import confirm, count, say, show_json
from subcon.core.projects import project_name, project_of
from subcon.markup import one_line

if TYPE_CHECKING:
    from subcon.core.services.forget import Plan, Request
    from subcon.core.workspace import Workspace

_LISTED = 10


@click.command("forget")
@click.argument("sessions", nargs=-1, metavar="[SESSION]...", shell_complete=complete_sessions)
@click.option("--project", type=FOLDER, metavar="DIR", help="Sessions of this project.")
@click.option(
    "--before",
    type=moment,
    metavar="DATE",
    help="Sessions last used before a date, or an age (30d).",
)
@click.option("--match", metavar="TEXT", help="Sessions that hold this text, in any letter case.")
@click.option("--dry-run", is_flag=True, help="Only list the sessions.")
@yes_option
@json_option
def command(
    sessions: tuple[str, ...],
    project: Path | None,
    before: float | None,
    match: str | None,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Erase sessions from subcon for good. A later import does not bring them back.

    Options combine: a session must meet all of them. Without --project, all projects are
    searched. Claude Code's own transcripts are not touched.

    \b
    Example:
      subcon forget 3f1c
      subcon forget --project . --before 2026-01-01
    """
    from subcon.core.services.forget import Request

    if match is not None and not match.strip():
        raise click.BadParameter("give some text.", param_hint="--match")
    if not (sessions or project or before is not None or match):
        raise click.UsageError("Name sessions, or give --project, --before or --match.")
    request = Request(sessions, project_of(project) if project else None, before, match)
    plan = run_task(partial(_forget, request, yes, dry_run), strict=False)
    if as_json:
        names = [session.name for session in plan.sessions]
        show_json({"forgotten": names, "shared_with": plan.sharing, "dry_run": dry_run})
    else:
        click.echo(
            f"{'Would forget' if dry_run else 'Forgot'} {count(len(plan.sessions), 'session')}."
        )
    if plan.sharing:
        say(f"Turns from before a fork stay in {', '.join(plan.sharing)} until you forget that.")
    say("An agent's own memory is separate. Edit it with `subcon agents memory --edit LABEL`.")


def _forget(request: Request, yes: bool, dry_run: bool, workspace: Workspace) -> Plan:
    from subcon.core.services.forget import forget, plan_forgetting

    plan = plan_forgetting(workspace, request)
    if dry_run:
        _list(plan)
        return plan
    if not plan.is_empty and not yes:
        _list(plan, _LISTED)
        if len(plan.sessions) > _LISTED:
            say(f"  and {len(plan.sessions) - _LISTED:,} older; --dry-run lists them all")
        parts = [count(len(plan.sessions), "session")]
        parts += ["the matching notes"] if plan.touches_memory else []
        parts += ["the damaged stores that were set aside"] if plan.set_aside_files else []
        confirm(f"Erase {' and '.join(parts)} for good?", yes=False)
    forget(workspace, plan)
    return plan


def _list(plan: Plan, most: int | None = None) -> None:
    for session in plan.sessions[::-1][:most]:
        date = time.strftime("%Y-%m-%d", time.localtime(session.updated))
        start = f"  {session.name[:8]}  {date}  {one_line(project_name(session.root), 20)}  "
        say(start + one_line(session.title, 78 - len(start)))
