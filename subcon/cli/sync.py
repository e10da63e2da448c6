from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from subcon.cli.options import (
    chosen_project,
    complete_agents,
    hook_option,
    json_option,
    opened,
    yes_option,
)
from subcon.cli.terminal import confirm, count, progress, say, show_json, wrapped
from subcon.errors import SubconError

if TYPE_CHECKING:
    from subcon.core.capture.history import OnProgress
    from subcon.core.services.sync import Offer, Report
    from subcon.home import Home
    from subcon.settings import Settings

_TURNS_WITHOUT_ASKING = 10


@click.command("sync")
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--all", "everything", is_flag=True, help="Import all history. Sends nothing.")
@click.option("--send", is_flag=True, help="With --all: send the history to the agent too.")
@click.option("--retry", is_flag=True, help="Try parked batches again.")
@click.option(
    "--agent",
    metavar="ID",
    shell_complete=complete_agents,
    help="With --retry: send this project's pending turns to this agent.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would be stored and sent.")
@yes_option
@json_option
@hook_option
@click.pass_context
def command(
    ctx: click.Context,
    files: tuple[Path, ...],
    everything: bool,
    send: bool,
    retry: bool,
    agent: str | None,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Capture what hooks have seen, deliver it now and print the agent's replies.

    FILES are transcripts to capture and send as well. The exit status is 0 only if nothing is
    left to deliver.

    \b
    Example:
      subcon sync
      subcon sync --all
    """
    from subcon.core.services.sync import Request, sync

    if send and not (everything or files):
        ctx.fail("--send goes with --all.")
    if agent and not retry:
        ctx.fail("--agent goes with --retry.")
    if everything and not send and (files or retry):
        ctx.fail("--all sends nothing, so it cannot go with FILES or --retry. Add --send.")
    request = Request(chosen_project(), files, everything, send, retry, agent, dry_run)
    dialog = _Dialog(yes=yes or dry_run, prints_replies=not as_json)
    with opened(strict=request.delivers, dry_run=dry_run) as workspace:
        report = sync(workspace, request, dialog)
    _tell(report, dry_run)
    if workspace.settings.meaning != "off" and not dry_run:
        _embed(workspace.home, workspace.settings)
    if as_json:
        show_json(_as_json(report))
    is_unfinished = (report.left and not dry_run) or (send and report.has_no_agent)
    ctx.exit(1 if report.captured.problems or is_unfinished else 0)


@dataclass
class _Dialog:
    yes: bool
    prints_replies: bool

    def importing(self) -> AbstractContextManager[OnProgress]:
        return progress("Importing history")

    def approve(self, offers: Sequence[Offer]) -> None:
        places = " and ".join(sorted({str(offer.destination.agent) for offer in offers}))
        turns = sum(offer.turns for offer in offers)
        amount = count(len(offers), "session")
        say(f"Sending {amount} to {places} takes {count(turns, 'agent turn')}.")
        if turns > _TURNS_WITHOUT_ASKING:
            confirm("Send them?", yes=self.yes)

    def reply(self, text: str) -> None:
        if self.prints_replies:
            click.echo(wrapped(text))


def _embed(home: Home, settings: Settings) -> None:
    from subcon.core.services.embedding import embed_all
    from subcon.processes import lower_priority

    lower_priority()
    try:
        with progress("Embedding passages") as on_progress:
            embed_all(home, settings, on_progress)
    except SubconError as error:
        say(f"Not every passage is embedded. {error}")


def _tell(report: Report, dry_run: bool) -> None:
    messages = count(report.captured.messages, "message")
    sessions = count(len(report.captured.sessions), "session")
    say(f"{'Would capture' if dry_run else 'Captured'} {messages} from {sessions}.")
    for problem in (*report.captured.problems, *report.captured.remarks):
        say(problem)
    if report.has_no_agent:
        say("No agent is active, so nothing was sent. Choose one with `subcon agents use`.")
    for project, former, number in report.moved:
        say(f"Redirected {count(number, 'message')} of {project} from {former}.")
    if report.turns:
        say(f"Delivered in {count(report.turns, 'agent turn')}.")
    for agent, pending, _, why in report.left:
        fate = "Would send" if dry_run else "Still pending:"
        say(f"{fate} {count(pending, 'message')} to {agent}. {why or ''}".rstrip())


def _as_json(report: Report) -> dict[str, object]:
    return {
        "sessions": len(report.captured.sessions),
        "messages": report.captured.messages,
        "turns": report.turns,
        "replies": [{"session_id": session, "text": text} for session, text in report.replies],
        "left": [left._asdict() for left in report.left],
        "problems": report.captured.problems,
    }
