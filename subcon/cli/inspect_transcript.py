from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem

from subcon.cli.highlighting import highlighted
from subcon.cli.options import chosen_project, complete_sessions, json_option
from subcon.cli.terminal import say, show_fields, show_json
from subcon.home import find_home
from subcon.settings import load_settings

if TYPE_CHECKING:
    from subcon.transcript.listings import Format


def _complete(ctx: click.Context, param: click.Parameter, start: str) -> list[CompletionItem]:
    return complete_sessions(ctx, param, start) or [CompletionItem(start, type="file")]


@click.command("inspect-transcript")
@click.argument("target", required=False, metavar="[FILE|SESSION|REF|-]", shell_complete=_complete)
@click.option(
    "--format",
    "form",
    type=click.Choice(["xml", "json", "text", "markdown"]),
    default="xml",
    help="Default: xml. markdown is the conversation without the tool noise.",
)
@click.option(
    "--since", type=click.IntRange(-1), default=-1, metavar="N", help="Only entries after index N."
)
@click.option("--pending", is_flag=True, help="Only what no agent has been sent.")
@click.option("--stats", is_flag=True, help="Print counts in place of the messages.")
@click.option("--no-redact", is_flag=True, help="Leave secrets in.")
@json_option
def command(
    target: str | None,
    form: Format,
    since: int,
    pending: bool,
    stats: bool,
    no_redact: bool,
    as_json: bool,
) -> None:
    """Print a session as an agent would get it. Sends nothing and changes nothing.

    The default is this project's newest session. SESSION is an id or its start. A REF, as
    `search` shows them, opens its session at that turn.

    \b
    Example:
      subcon inspect-transcript --pending
      subcon inspect 3f1c9a52:42 --format markdown
    """
    from subcon.core.services.inspect import Selection, inspect
    from subcon.transcript.listings import render

    form = "json" if as_json else form
    home = find_home()
    letta_home = load_settings(home).letta_home if pending else None
    source = sys.stdin.buffer if target == "-" else target
    selection = Selection(since, pending, not no_redact, letta_home)
    with inspect(home, chosen_project(), source, selection) as inspection:
        pieces = render(form, inspection.session, inspection.project, inspection.chunks)
        if not stats and form == "markdown" and sys.stdout.isatty():
            from subcon.cli.paging import page_markdown

            page_markdown(pieces)
        elif not stats:
            for text in pieces:
                sys.stdout.write(highlighted(text, form))
        elif form == "json":
            show_json(inspection.statistics())
        else:
            show_fields([(name, _plain(value)) for name, value in inspection.statistics().items()])
        sys.stdout.flush()
        for warning in inspection.warnings():
            say(warning)


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {number}" for name, number in value.items()) or "none"
    return "unknown" if value is None else str(value)
