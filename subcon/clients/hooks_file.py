"""subcon's entries in a client's file of hooks. Everyone else's are left as they are."""

import copy
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from subcon.clients.base import OFF_NOTICE, Change, Client, HookPoint, install_command
from subcon.clients.glance import CLAUDE_CODE
from subcon.errors import SubconError
from subcon.files import back_up, read_json_object, write_json
from subcon.home import LAUNCHER, Home
from subcon.locks import locked

_COMMANDS = {
    "SessionStart": "start-session",
    "UserPromptSubmit": "whisper",
    "PreToolUse": "whisper",
}
_TELLING: dict[str, HookPoint] = {"SessionStart": "start", "UserPromptSubmit": "prompt"}
_OURS = re.compile(
    r"""(^|[\s/\\'"])subcon(/__main__\.py|\.exe)?['"]? (start-session|sync|whisper) --hook\b"""
)

Settings = dict[str, object]


def hook_arguments(client: Client, home: Home, event: str) -> list[str]:
    # -I keeps the project's folder and PYTHONPATH out of imports; -S saves a quarter of the start.
    python, launcher, *folders = (p.as_posix() for p in (Path(sys.executable), LAUNCHER, *home))
    named = [] if client.name == CLAUDE_CODE else [client.name]
    command = _COMMANDS.get(event, "sync")
    return [python, "-I", "-S", "-X", "utf8", launcher, command, "--hook", *folders, *named]


def hook_command(client: Client, home: Home, event: str) -> str:
    """Codex stops running a hook whose command has changed, so no release may reword this."""
    # Python exits 2 if subcon has been removed, and that would block every prompt and tool.
    fallback = _say_why(client, home, _TELLING[event]) if event in _TELLING else "true"
    return f"{shlex.join(hook_arguments(client, home, event))} || {fallback}"


def _say_why(client: Client, home: Home, point: HookPoint) -> str:
    """Shell that tells the user that subcon did not start, and the transcript if it was off."""
    broken = f"The hooks cannot start, so nothing is captured. Run {install_command(client)} again."
    off, on = (
        shlex.quote(client.hook_output(point, "", [text]).strip())
        for text in (f"{OFF_NOTICE} {broken}", broken)
    )
    is_off = ["grep", "-qisE", '^ *off *$|"mode" *: *"off"', "-", home.config_file.as_posix()]
    return f'{{ echo "$LETTA_MODE" | {shlex.join(is_off)} && echo {off} || echo {on}; }}'


class Entry(NamedTuple):
    event: str
    group: int
    handler: int
    command: str


class HooksFile(NamedTuple):
    client: Client
    path: Path
    timeouts: Mapping[str, int]  # in seconds, for each event that subcon hooks
    keeps_places: bool = False  # the client knows a hook by its position, so none may shift

    def entries(self) -> Iterator[Entry]:
        """Ours."""
        for event, groups in self._hooks(read_json_object(self.path)).items():
            for number, group in enumerate(groups):
                for place, hook in enumerate(_hooks_in(group)):
                    if isinstance(hook, dict) and _is_ours(hook):
                        yield Entry(event, number, place, hook["command"])

    def problem(self) -> str | None:
        commands = {entry.event: entry.command for entry in self.entries()}
        remedy = install_command(self.client)
        if missing := [event for event in self.timeouts if event not in commands]:
            which = "The hooks are" if not commands else f"The hooks for {', '.join(missing)} are"
            return f"{which} not installed. Run {remedy}."
        for command in commands.values():
            program, *rest = shlex.split(command)
            for path in (program, *(word for word in rest if word.endswith("__main__.py"))):
                if os.path.isabs(path) and not os.path.exists(path):
                    return f"The hooks run {path}, which is gone. Run {remedy} again."
        return None

    def rewrite(
        self, home: Home, *, hooked: bool, also: Callable[[Settings], None] = lambda settings: None
    ) -> Change:
        """Put our entries in or take them out. `also` makes further edits in the same write."""
        file = self.path.resolve()  # it may be a link into a repository of dotfiles
        with locked(home.lock_file("install")):
            before = read_json_object(file)
            after = copy.deepcopy(before)
            hooks = self._hooks(after)
            for event in dict.fromkeys([*hooks, *self.timeouts]):
                self._set_event(hooks, event, self._wanted(home, event) if hooked else [])
            if hooks:
                after["hooks"] = hooks
            elif before.get("hooks"):
                del after["hooks"]
            also(after)
            if after == before:
                return Change(file, False, None)
            # A backup beside a linked file could be committed with the dotfiles, keys and all.
            folder = home.backups if file != self.path else file.parent
            backup = back_up(file, folder) if file.exists() else None
            write_json(file, after)
        return Change(file, True, backup)

    def _wanted(self, home: Home, event: str) -> list[object]:
        if event not in self.timeouts:
            return []
        command = hook_command(self.client, home, event)
        return [{"type": "command", "command": command, "timeout": self.timeouts[event]}]

    def _set_event(self, hooks: dict[str, list[object]], event: str, wanted: list[object]) -> None:
        groups = hooks.get(event, [])
        if [hook for group in groups for hook in _hooks_in(group) if _is_ours(hook)] == wanted:
            return
        kept, vacant = [_without_ours(group) for group in groups], _group([])
        if not self.keeps_places:
            kept = [group for group in kept if group != vacant]
        if wanted:
            place = kept.index(vacant) if vacant in kept else len(kept)
            kept[place : place + 1] = [_group(wanted)]
        while kept and kept[-1] == vacant:
            kept.pop()
        hooks[event] = kept
        if not kept:
            del hooks[event]

    def _hooks(self, settings: Settings) -> dict[str, list[object]]:
        hooks = settings.get("hooks")
        if hooks is None:
            return {}
        if not isinstance(hooks, dict) or not all(
            isinstance(groups, list) for groups in hooks.values()
        ):
            raise SubconError(f'"hooks" in {self.path} must map events to lists. Repair it.')
        return hooks


def _group(hooks: list[object]) -> object:
    return {"hooks": hooks}


def _without_ours(group: object) -> object:
    theirs = [hook for hook in _hooks_in(group) if not _is_ours(hook)]
    if theirs == _hooks_in(group) or not isinstance(group, dict):
        return group
    return group | {"hooks": theirs} if theirs else _group([])


def _hooks_in(group: object) -> list[object]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and _OURS.search(str(hook.get("command"))) is not None
