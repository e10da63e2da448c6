"""subcon's hooks in Codex's hooks.json, and its file of rules.

config.toml is only read. It records which hooks the user has approved, and that is theirs to say.
"""

import json
import re
import shlex
import tomllib
from pathlib import Path

import msgspec
from msgspec import Struct

from subcon.clients.base import Client
from subcon.clients.hooks_file import Hook, HooksFile
from subcon.clients.installer import Change
from subcon.files import remove, write_atomic
from subcon.home import Home
from subcon.invocation import spellings

# A changed timeout would have to be approved again. Codex allows the last two no more than this.
_TIMEOUTS = {
    **dict.fromkeys(("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop", "PreCompact"), 10),
    **dict.fromkeys(("Interrupt", "SessionEnd"), 3),
}
_RULES_HEADING = "# Written by `subcon install`. The sandbox would keep recall from its store.\n"


class _Review(Struct):
    trusted_hash: str = ""
    enabled: bool = True


class _Hooks(Struct):
    state: dict[str, _Review] = {}


class _Features(Struct):
    hooks: bool = True
    codex_hooks: bool = True  # its former name


class _Config(Struct):
    hooks: _Hooks = msgspec.field(default_factory=_Hooks)
    features: _Features = msgspec.field(default_factory=_Features)


class _Handler(Struct):
    timeout: int | None = None


class _Group(Struct):
    hooks: list[_Handler] = []
    matcher: str | None = None


class _HooksJson(Struct, forbid_unknown_fields=True):
    """Codex ignores the whole file unless it is like this, and in plain UTF-8."""

    hooks: dict[str, list[_Group]]
    description: str | None = None


class SetupFiles:
    def __init__(self, client: Client) -> None:
        folder = client.folder()
        self._hooks = HooksFile(client, folder / "hooks.json", _TIMEOUTS, keeps_places=True)
        self._rules, self._config = folder / "rules" / "subcon.rules", folder / "config.toml"

    def install(self, home: Home, *, allow_recall: bool) -> Change:
        change = self._hooks.rewrite(home, hooked=True)
        if not allow_recall:
            remove(self._rules)
            return change
        patterns = (
            json.dumps([*shlex.split(p), "recall"], ensure_ascii=False) for p in spellings()
        )
        rules = "".join(f'prefix_rule(pattern={p}, decision="allow")\n' for p in patterns)
        write_atomic(self._rules, (_RULES_HEADING + rules).encode())
        return change._replace(rules_file=self._rules)

    def uninstall(self, home: Home) -> Change:
        change = self._hooks.rewrite(home, hooked=False)
        remove(self._rules)
        return change

    def is_installed(self) -> bool:
        return any(self._hooks.ours())

    def problem(self, folder: Path) -> str | None:
        if problem := self._hooks.problem():
            return problem
        try:
            msgspec.json.decode(self._hooks.path.read_bytes(), type=_HooksJson)
        except msgspec.ValidationError as error:
            return f"Codex refuses {self._hooks.path}, so no hook runs: {error}. Repair it."
        except ValueError:
            return f"Codex cannot read {self._hooks.path}. Save it as UTF-8 with no BOM."
        try:
            text = self._config.read_text("utf-8-sig") if self._config.exists() else ""
            config = msgspec.convert(tomllib.loads(text), _Config)
        except ValueError as error:
            return f"Cannot tell from {self._config} whether the hooks are approved: {error}."
        for name, is_on in msgspec.structs.asdict(config.features).items():
            if not is_on:
                return f"{name} = false is set in {self._config}, so no hook runs. Remove it."
        if not all(self._is_approved(hook, config) for hook in self._hooks.ours()):
            return self._hooks.client.first_step
        return None

    def _is_approved(self, hook: Hook, config: _Config) -> bool:
        """Whether the hash still fits the hook, only Codex can tell."""
        event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()
        place = f":{event}:{hook.group}:{hook.handler}"
        return any(
            review.trusted_hash and review.enabled
            for key, review in config.hooks.state.items()
            if Path(key.removesuffix(place)).resolve() == self._hooks.path.resolve()
        )
