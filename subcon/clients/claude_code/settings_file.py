"""subcon's hooks and rules in Claude Code's settings.json."""

import re
import sys
from functools import partial
from pathlib import Path

from subcon.clients.base import Client
from subcon.clients.claude_code.client import settings_in
from subcon.clients.claude_code.hook_switches import why_no_hook_runs
from subcon.clients.hooks_file import Document, HooksFile
from subcon.clients.installer import Change
from subcon.errors import SubconError
from subcon.home import Home
from subcon.invocation import spellings

_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "Stop",
    "StopFailure",
    "PreCompact",
    "SessionEnd",
)
_TIMEOUT_SECONDS = 10
_SHELLS = ("Bash", "PowerShell") if sys.platform == "win32" else ("Bash",)
_OUR_RULE = re.compile(r"(Bash|PowerShell)\((.*[/ ])?subcon(\.exe)?'? recall:\*\)")


class SettingsFile:
    def __init__(self, client: Client) -> None:
        self._path = client.folder() / "settings.json"
        self._hooks = HooksFile(client, self._path, dict.fromkeys(_EVENTS, _TIMEOUT_SECONDS))

    def install(self, home: Home, *, allow_recall: bool) -> Change:
        rules = [f"{shell}({p} recall:*)" for shell in _SHELLS for p in spellings() if allow_recall]
        change = self._hooks.rewrite(home, hooked=True, also=partial(self._set_rules, rules))
        return change._replace(rules_file=change.settings_file if rules else None)

    def uninstall(self, home: Home) -> Change:
        return self._hooks.rewrite(home, hooked=False, also=partial(self._set_rules, []))

    def is_installed(self) -> bool:
        return any(self._hooks.ours())

    def problem(self, folder: Path) -> str | None:
        if self.is_installed() and not settings_in(self._path):
            return f"Claude Code cannot read {self._path}, so no hook runs. Save it as UTF-8."
        return self._hooks.problem() or why_no_hook_runs(folder)

    def _set_rules(self, rules: list[str], settings: Document) -> None:
        permissions = settings.get("permissions") or {}
        allowed = permissions.get("allow") or [] if isinstance(permissions, dict) else None
        if not (isinstance(permissions, dict) and isinstance(allowed, list)):
            raise SubconError(
                f'"permissions" in {self._path} must hold an "allow" list. Repair it.'
            )
        ours = [rule for rule in allowed if _OUR_RULE.fullmatch(str(rule))]
        if ours == rules:
            return
        permissions["allow"] = [rule for rule in allowed if rule not in ours] + rules
        settings["permissions"] = permissions
        if not permissions["allow"]:
            del permissions["allow"]
        if not permissions:
            del settings["permissions"]
