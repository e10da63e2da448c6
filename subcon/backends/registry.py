"""The back end for each kind of agent. Each is imported here, as most workers send nothing."""

from subcon.backends.base import Backend
from subcon.settings import Settings
from subcon.store.agents import AgentState
from subcon.store.database import Store


def open_backend(store: Store, settings: Settings, agent: AgentState) -> Backend:
    match agent.ref.kind:
        case "letta":
            from subcon.backends.letta.agent import LettaAgent

            return LettaAgent(settings, agent.ref)
        case "claude":
            from subcon.backends.claude.agent import ClaudeAgent

            return ClaudeAgent(store, settings, agent.id)
