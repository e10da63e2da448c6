"""The names by which a user can refer to sessions, agents and pins, from local state."""

from subcon.agent_ref import CLAUDE
from subcon.home import Home
from subcon.store import agents, pins, sessions
from subcon.store.database import existing_store

_MOST_LISTED = 50


def known_sessions(home: Home, prefix: str) -> dict[str, str]:
    """Titles by id, newest first."""
    with existing_store(home.journal) as store:
        found = sessions.starting_with(store, prefix, _MOST_LISTED) if store else []
    return {session.name: session.title for session in found}


def known_agents(home: Home) -> dict[str, str]:
    """The names, by id, of the Letta agents that subcon has come across."""
    with existing_store(home.journal) as store:
        states = agents.every(store) if store else []
    return {state.ref.id: state.name for state in states if state.name and state.ref.id != CLAUDE}


def list_pins(home: Home, root: str | None) -> list[pins.Pin]:
    with existing_store(home.journal) as store:
        return pins.read(store, root) if store else []
