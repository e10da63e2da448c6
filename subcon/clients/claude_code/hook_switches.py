"""The settings by which Claude Code runs no hook of the user's."""

import sys
from pathlib import Path

from subcon.clients.claude_code.client import settings_in
from subcon.home import claude_config_dir

_MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}.get(sys.platform, "/etc/claude-code")


def why_no_hook_runs(folder: Path) -> str | None:
    """Policy that comes from a server, the registry or a device manager cannot be seen."""
    project = folder / ".claude"
    own = [claude_config_dir() / "settings.json", project / "settings.json"]
    own.append(project / "settings.local.json")
    policy = Path(_MANAGED)
    managed = [policy / "managed-settings.json"]
    managed += sorted((policy / "managed-settings.d").glob("*.json"))
    for name, files in (
        ("allowManagedHooksOnly", managed),
        ("strictPluginOnlyCustomization", managed),
        ("disableAllHooks", [*own, *managed]),
    ):
        given = [
            (file, value) for file in files if (value := settings_in(file).get(name)) is not None
        ]
        for file, value in given[-1:]:  # the last file that gives it wins
            if value is True or (isinstance(value, list) and "hooks" in value):
                remedy = (
                    "Only an administrator can change that." if file in managed else "Remove it."
                )
                return f"{name} is set in {file}, so subcon's hooks do not run. {remedy}"
    return None
