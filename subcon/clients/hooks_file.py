"""subcon's hooks in a client's file of hooks. Everyone else's are left as they are."""

import copy
import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from subcon.clients.base import Client, install_command
from subcon.clients.hook_commands import handler, our_command
from subcon.clients.installer import Change
from subcon.errors import SubconError
from subcon.files import back_up, read_json_object, write_json
from subcon.home import Home
from subcon.locks import locked

Document = dict[str, object]


class Hook(NamedTuple):
    event: str
    group: int
    handler: int
    command: str


class HooksFile(NamedTuple):
    client: Client
    path: Path
    timeouts: Mapping[str, int]  # in seconds, for each event that subcon hooks
    keeps_places: bool = False  # the client knows a hook by its position, so none may shift

    def ours(self) -> Iterator[Hook]:
        for event, groups in self._hooks(read_json_object(self.path)).items():
            for number, group in enumerate(groups):
                for place, hook in enumerate(_hooks_in(group)):
                    if command := our_command(hook):
                        yield Hook(event, number, place, command)

    def problem(self) -> str | None:
        commands = {hook.event: hook.command for hook in self.ours()}
        remedy = install_command(self.client)
        if missing := [event for event in self.timeouts if event not in commands]:
            which = "The hooks are" if not commands else f"The hooks for {', '.join(missing)} are"
            return f"{which} not installed. Run {remedy}."
        for command in commands.values():
            words = list(takewhile(lambda word: word != "--hook", shlex.split(command)))
            for path in words:
                if os.path.isabs(path) and not os.path.exists(path):
                    return f"The hooks run {path}, which is gone. Run {remedy} again."
            if os.path.isabs(words[0]) and not os.access(words[0], os.X_OK):
                return f"The hooks run {words[0]}, which is not executable. Run {remedy} again."
        return None

    def rewrite(
        self, home: Home, *, hooked: bool, also: Callable[[Document], None] = lambda settings: None
    ) -> Change:
        """Put ours in or take them out. `also` makes further edits in the same write."""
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
        command = handler(self.client, home, event)
        return [{"type": "command", **command, "timeout": self.timeouts[event]}]

    def _set_event(self, hooks: dict[str, list[object]], event: str, wanted: list[object]) -> None:
        groups = hooks.get(event, [])
        if [hook for group in groups for hook in _hooks_in(group) if our_command(hook)] == wanted:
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

    def _hooks(self, settings: Document) -> dict[str, list[object]]:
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
    theirs = [hook for hook in _hooks_in(group) if not our_command(hook)]
    if theirs == _hooks_in(group) or not isinstance(group, dict):
        return group
    return group | {"hooks": theirs} if theirs else _group([])


def _hooks_in(group: object) -> list[object]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []
