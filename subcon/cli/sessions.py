from __future__ import annotations

import time
from typing import TYPE_CHECKING

import click

from subcon.cli.filters import filter_options
from subcon.cli.options import json_option
from subcon.cli.terminal import count, fitted, say, show_json, styled
from subcon.clients.glance import CLAUDE_CODE, TITLES
from subcon.core.projects import project_name
from subcon.home import find_home

if TYPE_CHECKING:
    from subcon.core.services.sessions import Filters, Listed


@click.command("sessions")
@filter_options
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=20, metavar="N", help="Default: 20."
)
@json_option
def command(filters: Filters, limit: int, as_json: bool) -> None:
    """List past sessions, newest first.

    \b
    Example:
      subcon sessions --since "last week"
      subcon sessions --file src/tax.py
    """
    from subcon.core.services.sessions import list_sessions

    found = list_sessions(find_home(), filters, limit + 1)
    if as_json:
        show_json([_as_json(session) for session in found[:limit]])
        return
    for session in found[:limit]:
        _show(session, with_project=filters.root is None)
    if not found:
        say(
            f"No sessions in {filters.root}. Try --all-projects."
            if filters.root and not filters.narrows_project
            else "No sessions match."
        )
    elif len(found) > limit:
        say(f"These are the last {limit}. --limit shows more.")


def _show(session: Listed, *, with_project: bool) -> None:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(session.updated))
    start = f"{session.short_id}  {when}  "
    click.echo(
        styled(start, "dim") + styled(fitted(session.title or "(no title)", len(start)), "bold")
    )
    changed = f"{count(len(session.files), 'file')}: {', '.join(session.files[:10])}"
    details = [
        project_name(session.project) * with_project,
        TITLES[session.client] * (session.client != CLAUDE_CODE),
        session.branch,
        count(session.turns, "turn"),
        changed * bool(session.files),
    ]
    indent = " " * (len(session.short_id) + 2)
    click.echo(indent + fitted(" · ".join(filter(None, details)), len(indent)))


def _as_json(session: Listed) -> dict[str, object]:
    fields = session._asdict()
    fields["date"] = time.strftime("%Y-%m-%d", time.localtime(session.updated))
    fields["updated"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(session.updated))
    return fields
