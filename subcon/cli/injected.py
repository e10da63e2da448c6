"""`status --injected`: what the model was told."""

import time

import click

from subcon.cli.highlighting import highlighted
from subcon.cli.options import chosen_project
from subcon.cli.terminal import count, say, show_json, styled, wrapped
from subcon.core.services.injected import what_was_told
from subcon.home import find_home

_OCCASIONS = {
    "start": "at the start",
    "compacted": "after a compaction",
    "prompt": "at a prompt",
    "tool": "before a tool call",
}


def show_injected(session: str, *, as_json: bool) -> None:
    """Without a session, the project's last that was told anything."""
    told = what_was_told(find_home(), chosen_project().root, session)
    if as_json:
        utc = "%Y-%m-%dT%H:%M:%SZ"
        show_json([t._asdict() | {"time": time.strftime(utc, time.gmtime(t.time))} for t in told])
        return
    for item in told:
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(item.time))
        click.echo(
            styled(f"{when}, {_OCCASIONS[item.point]}: about {count(item.tokens, 'token')}", "bold")
        )
        lines = (wrapped(line, "  ", "    ") for line in item.text.splitlines())
        click.echo(highlighted("\n".join(lines), "xml") + "\n")
    if told:
        total = count(sum(item.tokens for item in told), "token")
        click.echo(wrapped(f"Session {told[0].session_id} was told about {total} in all."))
    else:
        say("Nothing has been injected there in the last 30 days.")
