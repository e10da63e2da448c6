"""subcon's entries in Claude Code's settings.json. Everyone else's are left as they are."""

import copy
import json
import os
import re
import shlex
import sys
from pathlib import Path

from subcon.clients.base import OFF_NOTICE, Change
from subcon.errors import SubconError
from subcon.files import back_up, read_json_object, write_json
from subcon.home import LAUNCHER, Home, claude_config_dir
from subcon.invocation import program_off_path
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
_OUR_RULE = re.compile(r"Bash\((.*[/ ])?subcon(\.exe)?'? recall:\*\)")


def settings_file() -> Path:
    return claude_config_dir() / "settings.json"


def hook_arguments(home: Home, event: str) -> list[str]:
    # -I keeps the project's folder and PYTHONPATH out of imports; -S saves a quarter of the start.
    python, launcher, *folders = (p.as_posix() for p in (Path(sys.executable), LAUNCHER, *home))
    return [python, "-I", "-S", "-X", "utf8", launcher, EVENTS[event], "--hook", *folders]


def hook_command(home: Home, event: str) -> str:
    # Python exits 2 if subcon has been removed, and that would block every prompt and tool.
    fallback = _say_why(home) if event in ("SessionStart", "UserPromptSubmit") else "true"
    return f"{shlex.join(hook_arguments(home, event))} || {fallback}"


def _say_why(home: Home) -> str:
    """Shell that tells the user that subcon did not start, and the transcript if it was off."""
    broken = "The hooks cannot start, so nothing is captured. Run `subcon install` again."
    off, on = (
        shlex.quote(json.dumps({"systemMessage": f"subcon: {text}"}))
        for text in (f"{OFF_NOTICE} {broken}", broken)
    )
    is_off = ["grep", "-qisE", '^ *off *$|"mode" *: *"off"', "-", home.config_file.as_posix()]
    return f'{{ echo "$LETTA_MODE" | {shlex.join(is_off)} && echo {off} || echo {on}; }}'


def install(home: Home, *, allow_recall: bool) -> Change:
    # A rule matches a command as it is typed, and PATH may differ wherever Claude Code starts.
    rules = [f"Bash({program} recall:*)" for program in ("subcon", program_off_path())]
    return _rewrite(
        home, {event: hook_command(home, event) for event in EVENTS}, rules * allow_recall
    )


def uninstall(home: Home) -> Change:
    return _rewrite(home, {}, [])


def problem() -> str | None:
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


def _rewrite(home: Home, commands: dict[str, str], rules: list[str]) -> Change:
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
        _set_rules(after, rules)
        if after == before:
            return Change(file, False, None)
        # A backup beside a linked file could be committed with the dotfiles, keys and all.
        is_linked = file != settings_file()
        backup = (
            back_up(file, home.backups if is_linked else file.parent) if file.exists() else None
        )
        write_json(file, after)
    return Change(file, True, backup)


def _set_rules(settings: dict[str, object], rules: list[str]) -> None:
    permissions = settings.get("permissions") or {}
    allowed = permissions.get("allow") or [] if isinstance(permissions, dict) else None
    if not (isinstance(permissions, dict) and isinstance(allowed, list)):
        raise SubconError(
            f'"permissions" in {settings_file()} must hold an "allow" list. Repair it.'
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
