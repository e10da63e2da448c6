"""Listing the settings, and changing config.json."""

import difflib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from subcon.errors import SubconError
from subcon.files import read_json_object, write_json
from subcon.home import Home
from subcon.locks import locked
from subcon.settings import PROJECT_AGENTS, SETTINGS, Setting, Settings, is_relative_path


class Shown(NamedTuple):
    name: str
    value: object
    origin: str
    variable: str | None
    meaning: str


def show_settings(settings: Settings) -> list[Shown]:
    def shown(setting: Setting) -> Shown:
        value = getattr(settings, setting.name)
        if setting.name == "api_key" and value:
            value = "(set)"
        if setting.name in settings.problems:
            value = "(invalid)"
        origin = settings.origins.get(setting.name, "default")
        return Shown(setting.name, value, origin, setting.variable, setting.meaning)

    return list(map(shown, SETTINGS))


def show_setting(settings: Settings, name: str) -> Shown:
    return show_settings(settings)[SETTINGS.index(_named(name))]


def set_setting(home: Home, name: str, words: Sequence[str], here: Path) -> Setting:
    """`here` is what a path such as `.` is relative to."""
    setting = _named(name)
    if not setting.stored:
        raise SubconError(
            f"{setting.name} is never stored. Set {setting.variable} in the environment."
        )
    if setting.name == PROJECT_AGENTS:
        raise SubconError("Choose a project's agent with `subcon agents use --project`.")
    if len(words) > 1 and setting.name != "exclude":
        raise SubconError(f"{setting.name} takes one value.")
    if setting.name == "exclude":
        # A folder may have the separator in its name.
        globs = (g for w in words for g in ([w] if Path(here, w).is_dir() else w.split(os.pathsep)))
        words = [str(Path(here, g).resolve()) if is_relative_path(g) else g for g in globs]
    if (
        setting.name == "meaning"
        and words[0] not in ("on", "off")
        and Path(here, words[0]).is_dir()
    ):
        words = [str(Path(here, words[0]).resolve())]
    try:
        value = setting.parse(list(words) if setting.name == "exclude" else words[0])
    except ValueError as wanted:
        raise SubconError(f"{setting.name} must be {wanted}.") from None
    if setting.name == "meaning" and value != "off":
        from subcon.embedding.loading import set_up_model

        set_up_model(home, str(value))
    _edit(home, lambda saved: saved.update({setting.name: value}))
    return setting


def unset_setting(home: Home, name: str) -> str:
    """Also removes a name that subcon does not know, so that a typo can be cleared."""
    if name not in read_json_object(home.config_file):
        name = _named(name).name
    _edit(home, lambda saved: saved.pop(name, None))
    return name


def save_agent(home: Home, choice: str | None, root: str | None) -> None:
    """Save, or with None drop, the choice for one project or for all."""

    def change(saved: dict[str, object]) -> None:
        if root is None:
            saved["agent"] = choice
        else:
            old = saved.get(PROJECT_AGENTS)
            choices = (old if isinstance(old, dict) else {}) | {root: choice}
            saved[PROJECT_AGENTS] = {
                folder: agent for folder, agent in choices.items() if agent
            } or None

    _edit(home, change)


def carry_settings(home: Home, old: str, new: str, *, exclude: bool) -> None:
    """Give a project's agent to its new root, unless that has its own, and perhaps exclude it."""

    def change(saved: dict[str, object]) -> None:
        if isinstance(choices := saved.get(PROJECT_AGENTS), dict) and old in choices:
            choices.setdefault(new, choices.pop(old))
        if exclude:
            globs = saved.get("exclude") or []
            saved["exclude"] = [*(globs if isinstance(globs, list) else [globs]), new]

    if exclude or home.config_file.exists():
        _edit(home, change)


def _edit(home: Home, change: Callable[[dict[str, object]], object]) -> None:
    with locked(home.lock_file("config")):
        saved = read_json_object(home.config_file)
        change(saved)
        kept = {name: value for name, value in saved.items() if value is not None}
        write_json(home.config_file.resolve(), kept)


def _named(name: str) -> Setting:
    names = {
        spelling.lower(): setting
        for setting in SETTINGS
        for spelling in (setting.name, setting.variable)
        if spelling
    }
    if setting := names.get(name.lower().replace("-", "_")):
        return setting
    nearest = difflib.get_close_matches(name.lower(), names, n=1)
    hint = f"Did you mean {names[nearest[0]].name}?" if nearest else "`subcon config` lists them."
    raise SubconError(f"There is no setting {name!r}. {hint}")
