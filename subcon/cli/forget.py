from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from subcon.cli.filters import start_of
from subcon.cli.options import (
    FOLDER,
    complete_sessions,
    json_option,
    maintain_store,
    yes_option,
)
from subcon.cli.terminal import confirm, count, say, show_json
from subcon.core.projects import project_name
from subcon.home import find_home
from subcon.markup import one_line
from subcon.phrase import Phrase
from subcon.settings import load_settings

if TYPE_CHECKING:
    from subcon.core.services.forget import Plan

_LISTED = 10


@click.command("forget")
@click.argument("sessions", nargs=-1, metavar="[SESSION|REF]...", shell_complete=complete_sessions)
@click.option(
    "--project",
    type=FOLDER,
    metavar="DIR",
    help="Sessions of the project at DIR, or that ran in this subfolder or worktree.",
)
@click.option(
    "--before",
    type=start_of,
    metavar="DATE",
    help="Sessions last used before a date, or an age (30d).",
)
@click.option("--match", metavar="TEXT", help="Sessions that hold this text, in any letter case.")
@click.option(
    "--shared", is_flag=True, help="Also the sessions that hold their turns from before a fork."
)
@click.option("--dry-run", is_flag=True, help="Only list the sessions.")
@yes_option
@json_option
def command(
    sessions: tuple[str, ...],
    project: Path | None,
    before: float | None,
    match: str | None,
    shared: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Erase sessions from subcon for good. A later import does not bring them back.

    A REF, as `search` and `recall` show them, strikes that passage and leaves its session.
    Options combine: a session must meet all of them. Without --project, all projects are
    searched. Claude Code's own transcripts are not touched.

    \b
    Example:
      subcon forget 3f1c
      subcon forget 3f1c9a52:42
      subcon forget --project . --before 2026-01-01
    """
    from subcon.core.services.erasure import record_erasure
    from subcon.core.services.forget import Request, damaged_copies, plan_forgetting

    if match is not None and Phrase(match).is_in(""):
        raise click.BadParameter("give some text.", param_hint="--match")
    if not (sessions or project or before is not None or match):
        raise click.UsageError("Name sessions, or give --project, --before or --match.")
    home = find_home()
    request = Request(sessions, project.resolve() if project else None, before, match, shared)
    plan = plan_forgetting(home, load_settings(home), request)
    if dry_run:
        _list(plan)
    else:
        if not (yes or plan.is_empty):
            _ask(plan)
        if not plan.is_empty or plan.erasure.empty_sessions:
            record_erasure(home, plan.erasure)
        maintain_store("Erasing")
    copies = damaged_copies(home)
    if as_json:
        names = [session.name for session in plan.sessions]
        show_json(
            {
                "forgotten": names,
                "passages": len(plan.passages),
                "shared_with": plan.sharing,
                "damaged_copies": copies,
                "dry_run": dry_run,
            }
        )
    else:
        click.echo(f"{'Would forget' if dry_run else 'Forgot'} {_amount(plan)}.")
    if plan.sharing:
        say(
            f"Turns from before a fork stay in {', '.join(plan.sharing)}. To erase those too,"
            " name them, or give --shared."
        )
    for copy in copies:
        say(
            f"{copy} is a damaged store, which cannot be edited and may hold the same text."
            " Delete it once you no longer want it."
        )
    say("An agent's own memory is separate. Edit it with `subcon agents memory --edit LABEL`.")


def _ask(plan: Plan) -> None:
    _list(plan, _LISTED)
    if len(plan.sessions) > _LISTED:
        say(f"  and {len(plan.sessions) - _LISTED:,} older; --dry-run lists them all")
    memory = " and the pins and lines of memory that match" if plan.touches_memory else ""
    confirm(f"Erase {_amount(plan)}{memory} for good?", yes=False)


def _amount(plan: Plan) -> str:
    return (
        count(len(plan.passages), "passage")
        if plan.passages
        else count(len(plan.sessions), "session")
    )


def _list(plan: Plan, most: int | None = None) -> None:
    for passage in plan.passages:
        say(f"  {one_line(passage, 1000)}")
    for session in plan.sessions[::-1][:most]:
        date = time.strftime("%Y-%m-%d", time.localtime(session.updated))
        start = f"  {session.name[:8]}  {date}  {one_line(project_name(session.root), 20)}  "
        say(start + one_line(session.title, 78 - len(start)))
