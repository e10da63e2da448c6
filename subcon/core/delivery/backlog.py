"""What is pending for agents: who can send it, and why it has not gone."""

from typing import NamedTuple

from subcon.agent_ref import UNKNOWN_ACCOUNT, AgentRef
from subcon.core import legacy_plugin, notices
from subcon.core.agent_choice import is_reachable
from subcon.core.workspace import Workspace
from subcon.store import agents, failures, outbox, sessions
from subcon.store.agents import AgentState
from subcon.store.database import transaction


class Left(NamedTuple):
    """Messages that are still pending for an agent."""

    agent: str
    pending: int
    parked: int
    problem: str | None  # None if they only wait their turn


def claim_keyless(workspace: Workspace, root: str) -> None:
    """Give this environment's key to a project's pending turns that belong to no account."""
    store = workspace.store
    pending = outbox.agents_with_pending(store, root)
    for state in agents.every(store):
        if state.id in pending and (ours := _claimable(workspace, state)):
            with transaction(store):
                outbox.reassign(store, state.id, agents.ensure(store, ours).id, root)


def reachable_agents(workspace: Workspace, root: str | None = None) -> list[AgentRef]:
    """Those with something pending, from one project or from any."""
    pending = outbox.agents_with_pending(workspace.store, root)
    waiting = (state.ref for state in agents.every(workspace.store) if state.id in pending)
    return [agent for agent in waiting if is_reachable(workspace.settings, agent)]


def what_is_left(workspace: Workspace) -> list[Left]:
    states = {state.id: state for state in agents.every(workspace.store)}
    return [
        Left(str(states[agent].ref), pending, parked, _why(workspace, states[agent], reason))
        for agent, pending, parked, reason in outbox.backlogs(workspace.store)
    ]


def _claimable(workspace: Workspace, state: AgentState) -> AgentRef | None:
    ours = state.ref._replace(account=workspace.settings.account)
    is_keyless = state.key_refused or state.ref.account == UNKNOWN_ACCOUNT
    is_claimable = is_keyless and ours != state.ref and is_reachable(workspace.settings, ours)
    return ours if is_claimable else None


def _why(workspace: Workspace, state: AgentState, parked: str) -> str | None:
    store, settings = workspace.store, workspace.settings
    waiting = list(sessions.some(store, outbox.waiting_sessions(store, state.id)))
    if _claimable(workspace, state):
        return None  # they go with their own project's next hook or sync
    if not is_reachable(settings, state.ref):
        return _out_of_reach(state.ref, settings.server)
    for failure in failures.of_agent(store, state.id).values():
        return failure.problem
    if parked:
        return notices.parked(parked)
    if any(legacy_plugin.holds_back(state.ref, session.folder) for session in waiting):
        return legacy_plugin.STILL_ENABLED
    if any(workspace.excludes(session) for session in waiting):
        return "Their project is excluded now. `subcon forget --project DIR` erases them."
    if agents.usage_today(store).turns >= settings.daily_cap:
        return notices.cap_reached(settings.daily_cap)
    return None


def _out_of_reach(agent: AgentRef, server: str | None) -> str:
    if agent.can.borrow_login:
        return f"Only a shell with the same CLAUDE_CONFIG_DIR can reach {agent}."
    if agent.server == server:
        return (
            f"They were meant for another key to {server}. Run `subcon sync` with that key or, if"
            " this one replaces it, `subcon sync --retry --agent ID` in their project."
        )
    return (
        f"This shell has no key for {agent.server}. Run `subcon sync` with that"
        " server's LETTA_BASE_URL and LETTA_API_KEY."
    )
