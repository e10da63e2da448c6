"""subcon's entries in Claude Code's settings.json. Everyone else's are left as they are."""

import copy
import os
import re
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from subcon.core.sessions.start_worker import LAUNCHER
from subcon.errors import SubconError
from subcon.files import back_up, read_json_object, write_json
from subcon.home import Home, claude_config_dir
from subcon.locks import locked

EVENTS = {
    "SessionStart": "start-session",
    "UserPromptSubmit": "whisper",
    "PreToolUse": "whisper",
    "Stop": "sync",
    "StopFailure": "sync",
    "PreCompact": "sync",
    "SessionEnd": "sync",
}
_TIMEOUT_SECONDS = 10
_OURS = re.compile(
    r"""(^|[\s/\\'"])subcon(/__main__\.py|\.exe)?['"]? (start-session|sync|whisper) --hook\b"""
)


class Change(NamedTuple):
    settings_file: Path
    changed: bool
    backup: Path | None


def settings_file() -> Path:
    return claude_config_dir() / "settings.json"


def hook_arguments(home: Home, event: str) -> list[str]:
    # -I keeps the project's folder and PYTHONPATH out of imports; -S saves a quarter of the start.
    python, launcher, *folders = (p.as_posix() for p in (Path(sys.executable), LAUNCHER, *home))
    return [python, "-I", "-S", "-X", "utf8", launcher, EVENTS[event], "--hook", *folders]


def hook_command(home: Home, event: str) -> str:
    # Python exits 2 if subcon has been removed, and that would block every prompt and tool.
    return f"{shlex.join(hook_arguments(home, event))} || true"


def install_hooks(home: Home) -> Change:
    return _rewrite(home, {event: hook_command(home, event) for event in EVENTS})


def uninstall_hooks(home: Home) -> Change:
    return _rewrite(home, {})


def hook_problem() -> str | None:
    """Why the hooks will not run, if they will not."""
    settings = read_json_object(settings_file())
    commands = {
        event: hook["command"]
        for event, groups in _hooks(settings).items()
        for group in groups
        for hook in _hooks_in(group)
        if isinstance(hook, dict) and _is_ours(hook)
    }
    if missing := [event for event in EVENTS if event not in commands]:
        which = "The hooks are" if not commands else f"The hooks for {', '.join(missing)} are"
        return f"{which} not installed. Run `subcon install`."
    for command in commands.values():
        program, *rest = shlex.split(command)
        for path in (program, *(word for word in rest if word.endswith("__main__.py"))):
            if os.path.isabs(path) and not os.path.exists(path):
                return f"The hooks run {path}, which is gone. Run `subcon install` again."
    if settings.get("disableAllHooks"):
        return f"disableAllHooks is set in {settings_file()}, so no hook runs. Remove it."
    return None


def _rewrite(home: Home, commands: dict[str, str]) -> Change:
    file = settings_file().resolve()  # it may be a link into a repository of dotfiles
    with locked(home.lock_file("install")):
        before = read_json_object(file)
        after = copy.deepcopy(before)
        hooks = _hooks(after)
        for event in dict.fromkeys([*hooks, *commands]):
            _set_event(hooks, event, commands.get(event))
        if hooks:
            after["hooks"] = hooks
        elif before.get("hooks"):
            del after["hooks"]
        if after == before:
            return Change(file, False, None)
        backup = back_up(file) if file.exists() else None
        write_json(file, after)
    return Change(file, True, backup)


def _set_event(hooks: dict[str, list[object]], event: str, command: str | None) -> None:
    groups = hooks.get(event, [])
    wanted = (
        [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}] if command else []
    )
    if [hook for group in groups for hook in _hooks_in(group) if _is_ours(hook)] == wanted:
        return
    kept = []
    for group in groups:
        theirs = [hook for hook in _hooks_in(group) if not _is_ours(hook)]
        if theirs == _hooks_in(group):
            kept.append(group)
        elif theirs and isinstance(group, dict):
            kept.append(group | {"hooks": theirs})
    hooks[event] = [*kept, {"hooks": wanted}] if wanted else kept
    if not hooks[event]:
        del hooks[event]


def _hooks(settings: dict[str, object]) -> dict[str, list[object]]:
    hooks = settings.get("hooks")
    if hooks is None:
        return {}
    if not isinstance(hooks, dict) or not all(
        isinstance(groups, list) for groups in hooks.values()
    ):
        raise SubconError(f'"hooks" in {settings_file()} must map events to lists. Repair it.')
    return hooks


def _hooks_in(group: object) -> list[object]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and _OURS.search(str(hook.get("command"))) is not None
