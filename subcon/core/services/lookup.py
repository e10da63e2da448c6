"""The names by which a user can refer to sessions and agents, from local state."""

from collections.abc import Iterable

from subcon.agent_ref import CLAUDE
from subcon.errors import SubconError
from subcon.home import Home
from subcon.store import agents, sessions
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


def only_match(prefix: str, names: Iterable[str]) -> str:
    matches = sorted({name for name in names if prefix and name.startswith(prefix)})
    if prefix in matches:
        return prefix
    if not matches:
        raise SubconError(f"No session starts with {prefix!r}. `subcon search` shows session ids.")
    if len(matches) > 1:
        raise SubconError(f"{prefix!r} could mean {', '.join(matches[:5])}. Give more of the id.")
    return matches[0]
