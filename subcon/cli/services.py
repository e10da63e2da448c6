"""The heavier modules of `core`, each imported when a command first uses it.

Help and shell completion load a command's module only to read its options, and should not pay
for what running it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subcon.core import (
        agent_admin,
        agent_choice,
        agent_memory,
        claude_md,
        forgetting,
        health,
        history,
        inspection,
        letta_setup,
        map_search,
        migration,
        names,
        questions,
        search,
        syncing,
        whispers,
        workspace,
    )

    __all__ = [
        "agent_admin",
        "agent_choice",
        "agent_memory",
        "claude_md",
        "forgetting",
        "health",
        "history",
        "inspection",
        "letta_setup",
        "map_search",
        "migration",
        "names",
        "questions",
        "search",
        "syncing",
        "whispers",
        "workspace",
    ]
else:

    def __getattr__(name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"subcon.core.{name}")
