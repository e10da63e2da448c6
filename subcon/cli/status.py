from __future__ import annotations

from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from subcon.cli.options import chosen_project, complete_sessions, json_option, opened
from subcon.cli.terminal import ago, count, say, show_fields, show_json, styled, wrapped
from subcon.clients.glance import TITLES
from subcon.errors import StoreNotReadyError, SubconError
from subcon.home import find_home
from subcon.markup import clean

if TYPE_CHECKING:
    from subcon.core.services.hook_health import HookHealth
    from subcon.core.services.status import Health

_LOG_LINES = 100
_GONE_LISTED = 3
_TOOLS = {
    "off": "off",
    "read-only": "read-only (Read, Grep, Glob)",
    "full": "full: the agent can write files and run commands here",
}


@click.command("status")
@click.option("--check", is_flag=True, help="Also try the agent, which costs one turn.")
@click.option("--log", "show_log", is_flag=True, help="Print the end of the log.")
@click.option(
    "--injected",
    is_flag=False,
    flag_value="",
    metavar="[SESSION]",
    shell_complete=complete_sessions,
    help="Print what a session was told. Default: the project's last.",
)
@json_option
@click.pass_context
def command(
    ctx: click.Context, check: bool, show_log: bool, injected: str | None, as_json: bool
) -> None:
    """Show whether all is well. Each problem comes with its remedy, and makes the exit status 1.

    \b
    Example:
      subcon status
      subcon status --check
      subcon status --injected
    """
    from subcon.core.services.status import examine, recent_log

    home = find_home()
    if injected is not None:
        from subcon.cli.injected import show_injected

        show_injected(injected, as_json=as_json)
        return
    if show_log:
        _show_log(recent_log(home, _LOG_LINES), as_json)
        return
    checks: dict[str, str] = {}
    failure = _check(checks) if check else None
    health = examine(home, chosen_project())
    if failure and health.agent and failure not in health.problems:
        health.problems.append(failure)
    if as_json:
        show_json(_as_json(health) | {"checks": checks})
    else:
        _show(health, checks or ({"agent": "none to try"} if check and not health.agent else {}))
    ctx.exit(1 if health.problems else 0)


def _check(passed: dict[str, str]) -> str | None:
    from subcon.core.services.ask import check

    try:
        with opened() as workspace:
            for step, result in check(workspace, chosen_project()):
                passed[step] = result
    except StoreNotReadyError:
        raise
    except SubconError as error:
        return str(error)
    return None


def _show_log(lines: list[str], as_json: bool) -> None:
    if as_json:
        show_json(lines)
    elif lines:
        click.echo(clean("\n".join(lines)))
    else:
        say("The log is empty.")


def _show(health: Health, checks: dict[str, str]) -> None:
    from subcon.core.agent_choice import web_link

    agent = (
        f"{health.agent_name} - "
        if health.agent and health.agent.can.keep_conversations and health.agent_name
        else ""
    )
    fields = [
        ("Hooks", f"installed, in {health.mode} mode" if health.hooks else "not working"),
        *((TITLES[hooks.client], _state_of(hooks)) for hooks in health.clients),
        ("Project", health.project + (" (excluded)" if health.excluded else "")),
        ("Agent", f"{agent}{health.agent or 'none, so recall only'}"),
        ("Why", health.reason),
    ]
    if link := web_link(health.agent):
        fields.append(("Web", link))
    if health.agent and health.agent.can.use_tools:
        fields.append(("Tools", _TOOLS[health.tools]))
    fields.append(("Captured", ago(health.last_capture)))
    if health.unread_records:
        records = count(health.unread_records, "transcript record")
        fields.append(("Unread", f"parts of {records}, which are damaged or in a newer format"))
    if health.agent or health.pending:
        turns = f"{health.turns_today:,} of {count(health.daily_cap, 'agent turn')}"
        fields += [
            ("Delivered", ago(health.last_delivery)),
            ("Pending", f"{count(health.pending, 'message')}, {health.parked:,} parked"),
            ("Today", f"{turns}, {count(health.tokens_today, 'token')}"),
        ]
    size = f"{count(health.sessions, 'session')}, {health.store_bytes / 1e6:,.1f} MB"
    fields.append(("Store", f"{size}, in {health.store}"))
    if health.embedded is not None:
        fields.append(("Meaning", f"{int(100 * health.embedded)}% of the history is embedded"))
    if health.gone:
        more = f" and {len(health.gone) - _GONE_LISTED} more" * (len(health.gone) > _GONE_LISTED)
        folders = ", ".join(health.gone[::-1][:_GONE_LISTED]) + more
        fields.append(("Gone", f"{folders}. If one has moved: `subcon move OLD NEW`"))
    show_fields([*fields, *(("Check", f"{step}: {result}") for step, result in checks.items())])
    click.echo()
    for problem in health.problems:
        click.echo(styled(wrapped(problem, "Problem: ", "  "), "bad"))
    if not health.problems:
        click.echo(styled("All is well.", "good"))


def _state_of(hooks: HookHealth) -> str:
    if not hooks.installed:
        return "no hooks"
    return "its hooks have fired" if hooks.fired else "its hooks have never fired"


def _as_json(health: Health) -> dict[str, object]:
    def when(moment: float) -> str | None:
        return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds") if moment else None

    return asdict(health) | {
        "agent": health.agent.id if health.agent else None,
        "server": health.agent.server or None if health.agent else None,
        "last_capture": when(health.last_capture),
        "last_delivery": when(health.last_delivery),
    }
