"""What is still owed to agents, and why it has not gone."""

from typing import NamedTuple

from subcon.core import legacy_plugin
from subcon.core.whisper import notices
from subcon.core.workspace import Workspace
from subcon.store import agents, outbox, sessions


class Left(NamedTuple):
    """Messages that are still owed to an agent."""

    agent: str
    pending: int
    parked: int
    problem: str | None  # None if they only wait their turn


def what_is_left(workspace: Workspace) -> list[Left]:
    states = {state.id: state for state in agents.every(workspace.store)}
    return [
        Left(
            str(states[owed.agent].ref),
            owed.pending,
            owed.parked,
            _why(workspace, states[owed.agent], owed),
        )
        for owed in outbox.backlogs(workspace.store)
    ]


def _why(workspace: Workspace, state: agents.AgentState, owed: outbox.Backlog) -> str | None:
    store, settings = workspace.store, workspace.settings
    waiting = list(sessions.some(store, outbox.waiting_sessions(store, state.id)))
    if not workspace.can_reach(state.ref):
        if not state.ref.is_letta:
            return f"Only a shell with the same CLAUDE_CONFIG_DIR can reach {state.ref}."
        return (
            f"This shell has no key for {state.ref.server}. Run `subcon sync` with that"
            " server's LETTA_BASE_URL and LETTA_API_KEY."
        )
    if state.failures:
        return state.problem
    if owed.parked:
        return f"A batch is parked; `subcon sync --retry` tries it again. {owed.reason}"
    if state.ref.is_letta and any(legacy_plugin.is_enabled(session.folder) for session in waiting):
        return legacy_plugin.STILL_ENABLED
    if any(workspace.excludes(session) for session in waiting):
        return "Their project is excluded now. `subcon forget --project DIR` erases them."
    setbacks = outbox.setbacks(store, state.id)
    for session in waiting:
        if session.id in setbacks:
            return f"Session {session.name} keeps failing. {setbacks[session.id].problem}"
    if agents.usage_today(store).turns >= settings.daily_cap:
        return notices.cap_reached(settings)
    return None
