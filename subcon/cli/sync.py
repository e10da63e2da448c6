from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from subcon.cli.options import complete_agents, hook_option, json_option, run_task, yes_option
from subcon.cli.terminal import confirm, count, progress, say, show_json, wrapped
from subcon.core import syncing
from subcon.core.agent_admin import find_agent
from subcon.core.backlog import what_is_left
from subcon.core.catch_up import catch_up
from subcon.core.history import import_history
from subcon.core.notices import report_failure
from subcon.core.workspace import Workspace

_TURNS_WITHOUT_ASKING = 10


class _Wishes(NamedTuple):
    files: tuple[Path, ...]
    everything: bool
    send: bool
    retry: bool
    agent: str | None
    dry_run: bool
    yes: bool
    as_json: bool

    @property
    def delivers(self) -> bool:
        return self.send or not self.everything


@click.command("sync")
@click.argument("files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--all", "everything", is_flag=True, help="Import all of Claude Code's history. Sends nothing."
)
@click.option("--send", is_flag=True, help="With --all: send the history to the agent too.")
@click.option("--retry", is_flag=True, help="Try parked batches again.")
@click.option(
    "--agent",
    metavar="ID",
    shell_complete=complete_agents,
    help="With --retry: send what is owed to this agent.",
)
@click.option("--dry-run", is_flag=True, help="Only say what would be stored and sent.")
@yes_option
@json_option
@hook_option
@click.pass_context
def command(ctx: click.Context, /, **options: object) -> None:
    """Capture what hooks have seen, deliver it now and print the agent's replies.

    FILES are transcripts to capture and send as well. The exit status is 0 only if nothing is
    left to deliver.

    \b
    Example:
      subcon sync
      subcon sync --all
    """
    wishes = _Wishes(**ctx.params)
    if wishes.send and not (wishes.everything or wishes.files):
        ctx.fail("--send goes with --all.")
    if wishes.agent and not wishes.retry:
        ctx.fail("--agent goes with --retry.")
    if wishes.everything and not wishes.send and (wishes.files or wishes.retry):
        ctx.fail("--all sends nothing, so it cannot go with FILES or --retry. Add --send.")
    is_done = run_task(partial(_sync, wishes), strict=wishes.delivers, dry_run=wishes.dry_run)
    ctx.exit(0 if is_done else 1)


def _sync(wishes: _Wishes, workspace: Workspace) -> bool:
    captured = catch_up(workspace)
    chosen = syncing.capture_files(workspace, wishes.files, captured)
    if wishes.everything:
        with progress("Importing history") as on_progress:
            import_history(workspace, captured, on_progress)
        chosen += syncing.all_sessions(workspace) if wishes.send else []
    amount = (
        f"{count(captured.messages, 'message')} from {count(len(captured.sessions), 'session')}"
    )
    say(f"{'Would capture' if wishes.dry_run else 'Captured'} {amount}.")
    for problem in captured.problems:
        say(problem)

    turns = _offer(wishes, workspace, syncing.offers(workspace, chosen))
    if wishes.retry:
        target = find_agent(workspace.settings, wishes.agent) if wishes.agent else None
        for former, number in syncing.retry(workspace, target).items():
            say(f"{count(number, 'message')} owed to {former} now go to {target}.")
    replies: list[dict[str, str]] = []

    def on_reply(session: str, text: str) -> None:
        replies.append({"session_id": session, "text": text})
        if not wishes.as_json:
            click.echo(wrapped(text))

    if not wishes.dry_run:
        report_failure(workspace.home, None)  # capture works, whatever the last worker met
        if wishes.delivers:
            syncing.deliver_all(workspace, on_reply)
    left = what_is_left(workspace) if wishes.delivers else []
    for agent, pending, _, why in left:
        fate = "Would send" if wishes.dry_run else "Still owed:"
        say(f"{fate} {count(pending, 'message')} to {agent}. {why or ''}".rstrip())
    if wishes.as_json:
        show_json(
            {
                "sessions": len(captured.sessions),
                "messages": captured.messages,
                "history_turns": turns,
                "replies": replies,
                "pending": sum(owed.pending for owed in what_is_left(workspace)),
                "left": [owed._asdict() for owed in left],
                "problems": captured.problems,
            }
        )
    return not captured.problems and (wishes.dry_run or not left)


def _offer(wishes: _Wishes, workspace: Workspace, offers: list[syncing.Offer]) -> int:
    turns = sum(offer.turns for offer in offers)
    if offers:
        places = " and ".join(sorted({str(offer.destination.agent) for offer in offers}))
        cost = count(turns, "agent turn")
        say(f"Sending {count(len(offers), 'session')} to {places} takes {cost}.")
        if turns > _TURNS_WITHOUT_ASKING:
            confirm("Send them?", yes=wishes.yes or wishes.dry_run)
        syncing.accept(workspace, offers)
    elif wishes.send:
        say("There is nothing to send, or no agent to send it to.")
    return turns
