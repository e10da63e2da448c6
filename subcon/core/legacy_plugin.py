"""What the claude-subconscious plugin left behind, and whether it is still running."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from subcon.agent_ref import AgentRef
from subcon.errors import SubconError
from subcon.files import read_json_object
from subcon.home import claude_config_dir
from subcon.settings import is_agent_id

NAME = "claude-subconscious"
_STATE_FOLDER = (".letta", "claude")
STILL_ENABLED = (
    f"The {NAME} plugin is still enabled, so subcon holds back its sends to Letta: both would"
    f" send each turn. Turn it off with `claude plugin disable {NAME}`."
)


def state_folder(folder: str, letta_home: str | None) -> Path:
    """Where the conversation map of a session started in `folder` lies."""
    return Path(folder, letta_home or "", *_STATE_FOLDER)


def is_state_folder(folder: Path) -> bool:
    return folder.parts[-2:] == _STATE_FOLDER


def confined(file: Path) -> Path:
    """A file of a state folder. A repository can hold links, so none may lead out of `.letta`."""
    if is_state_folder(file.parent):
        top = Path(os.path.realpath(file.parents[2]), _STATE_FOLDER[0])
        if not Path(os.path.realpath(file)).is_relative_to(top):
            raise PermissionError(f"{file} is behind a link that leaves {top}, so it is not used.")
    return file


def saved_agent() -> str | None:
    """The plugin's agent. A damaged file raises, as the alternative is a second agent."""
    agent = read_json_object(Path.home() / ".letta" / NAME / "config.json").get("agentId")
    return agent if isinstance(agent, str) and is_agent_id(agent) else None


def holds_back(agent: AgentRef | None, folder: str) -> bool:
    """Would the plugin send this agent the same turns?"""
    return agent is not None and agent.can.keep_conversations and is_enabled(folder)


def is_enabled(folder: str) -> bool:
    project = Path(folder, ".claude")
    switches: dict[str, object] = {}
    for file in (
        claude_config_dir() / "settings.json",
        project / "settings.json",
        project / "settings.local.json",
    ):
        if isinstance(plugins := _read(file).get("enabledPlugins"), dict):
            switches |= plugins
    return any(on for plugin, on in switches.items() if plugin.partition("@")[0] == NAME)


def cursor(session: str, state_folders: Iterable[Path]) -> int | None:
    """The index of the last line that the plugin sent, or None if it never had this session."""
    if not re.fullmatch(r"[\w-]+", session):
        return None
    states = (_read(folder / f"session-{session}.json") for folder in state_folders)
    indexes = (state.get("lastProcessedIndex") for state in states)
    return max((min(index, 2**53) for index in indexes if type(index) is int), default=None)


def _read(file: Path) -> dict[str, object]:
    try:
        return read_json_object(confined(file))
    except (SubconError, OSError):
        return {}
