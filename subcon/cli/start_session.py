from pathlib import Path

import click

from subcon.cli.options import (
    FOLDER,
    chosen_project,
    complete_sessions,
    hook_option,
    json_option,
    opened,
)
from subcon.cli.terminal import show_fields, show_json
from subcon.cli.whisper import show_preview
from subcon.markup import one_line


@click.command("start-session")
@click.option(
    "--session-id",
    metavar="ID",
    shell_complete=complete_sessions,
    help="The session to open, or the start of its id.",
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

    if session_id is None:
        show_preview("start", "", chosen_project(project), as_json=as_json)
        return
    if not session_id or one_line(session_id, 100) != session_id:
        raise click.BadParameter("give Claude Code's session id.", param_hint="--session-id")
    with opened() as workspace:
        session = open_session(workspace, session_id, chosen_project(project))
    if as_json:
        show_json(session._asdict())
        return
    rows = {
        "Agent": session.agent_id or "none",
        "Conversation": session.conversation_id,
        "Web": session.url,
    }
    show_fields(
        [("Session", session.session_id), *((name, value) for name, value in rows.items() if value)]
    )
