from pathlib import Path

import click

from subcon.cli.options import FOLDER, complete_sessions, hook_option, json_option, run_task
from subcon.cli.terminal import show_fields, show_json
from subcon.cli.whisper import show_preview
from subcon.core.projects import current_folder, project_of
from subcon.markup import one_line


@click.command("start-session")
@click.option(
    "--session-id", metavar="ID", shell_complete=complete_sessions, help="The session to open."
)
@click.option("--project", type=FOLDER, metavar="DIR", help="The project. Default: this one.")
@json_option
@hook_option
def command(session_id: str | None, project: Path | None, as_json: bool) -> None:
    """Resolve a session's agent and conversation now, and print them.

    Without --session-id, preview the briefing that a new session would get.

    \b
    Example:
      subcon start-session
      subcon start-session --session-id 3f1c9a52-7d04-4b6e-9a11-5c2e8d7b0f34
    """
    from subcon.core.services.agents import open_session
    from subcon.core.whisper.compose import HookPoint

    folder = (project or current_folder()).absolute()
    if session_id is None:
        show_preview(HookPoint("start", "", str(folder), project_of(folder)), as_json)
        return
    if not session_id or one_line(session_id, 100) != session_id:
        raise click.BadParameter("give Claude Code's session id.", param_hint="--session-id")
    opened = run_task(lambda workspace: open_session(workspace, session_id, folder))
    if as_json:
        show_json(opened._asdict())
        return
    rows = {
        "Agent": opened.agent_id or "none",
        "Conversation": opened.conversation_id,
        "Web": opened.url,
    }
    show_fields(
        [("Session", session_id), *((name, value) for name, value in rows.items() if value)]
    )
