"""Every setting: its name, its variable, what it accepts and where its value came from."""

import json
import os
import re
from _blake2 import blake2s  # hashlib's own, without the 3 ms that it takes to load OpenSSL
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from subcon.errors import SubconError
from subcon.files import read_json_object
from subcon.home import Home
from subcon.values import Mode, ToolMode

LETTA_CLOUD = "https://api.letta.com"
AGENT_ID_FORM = "agent-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
# The variable in which a process, and any worker that it starts, finds why a repository's own
# variables have been set aside. It is also the name of that problem.
UNTRUSTED = "_SUBCON_UNTRUSTED"
PROJECT_AGENTS = "project_agents"  # the key under which `agents use --project` saves its choices


def is_agent_id(text: str) -> bool:
    uuid = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    return re.fullmatch(rf"agent-(local-)?{uuid}", text, re.I) is not None


def is_websocket(url: str) -> bool:
    return url.startswith(("ws://", "wss://"))


# A parser takes text from the environment or a JSON value, and says in a ValueError what it wants.


def _text(raw: object) -> str:
    if not isinstance(raw, str):
        raise ValueError("text")
    return raw.strip()


def _one_of(*choices: str) -> Callable[[object], str]:
    def parse(raw: object) -> str:
        if (choice := str(raw).strip().lower()) not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return choice

    return parse


def _switch(raw: object) -> bool:
    word = str(raw).strip().lower()
    if word not in ("on", "true", "yes", "1", "off", "false", "no", "0"):
        raise ValueError("on or off")
    return word in ("on", "true", "yes", "1")


def _at_least(minimum: int) -> Callable[[object], int]:
    def parse(raw: object) -> int:
        digits = str(raw).strip()
        if not digits.isdecimal() or len(digits) > 12 or int(digits) < minimum:
            raise ValueError(f"a whole number, {minimum} or more")
        return int(digits)

    return parse


def _url(raw: object) -> str:
    url = _text(raw).rstrip("/").removesuffix("/v1")
    url = re.sub(r"^(wss?://[^/]+)/ws$", r"\1", url)  # the usual path, so the same server
    # The URL is stored and shown, so it may not carry a password or a query.
    if not re.fullmatch(r"(http|ws)s?://[^\s/@?#]+(/[^\s?#]*)?", url):
        raise ValueError(
            "a URL such as ws://127.0.0.1:4500 or http://localhost:8283, with no password in it"
        )
    return url


def _key(raw: object) -> str:
    if not ((key := _text(raw)).isascii() and key.isprintable()):
        raise ValueError("printable ASCII on one line")
    return key


def _agent_id(raw: object) -> str:
    if not is_agent_id(agent := _text(raw)):
        raise ValueError(f"an id of the form {AGENT_ID_FORM} (`subcon agents list` shows them)")
    return agent.lower()


def _agent_choice(raw: object) -> str:
    if (choice := _text(raw)) not in ("claude", "none") and not is_agent_id(choice):
        raise ValueError(f"claude, none or {AGENT_ID_FORM} (`subcon agents use` also takes a name)")
    return choice.lower()


def _agent_choices(raw: object) -> dict[str, str]:
    if not isinstance(raw, dict):
        raise ValueError("an object that maps project folders to agents")
    return {folder: _agent_choice(choice) for folder, choice in raw.items()}


def _folder(raw: object) -> str:
    folder = re.sub(r"^\$(HOME|\{HOME\})(?=[/\\]|$)", "~", _text(raw))
    return os.path.expanduser(folder)


def _meaning(raw: object) -> str:
    with suppress(ValueError):
        return "on" if _switch(raw) else "off"
    if not (os.path.isabs(choice := _folder(raw)) or re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", choice)):
        raise ValueError("on, off, a model's folder, or its name on the Hugging Face Hub")
    return choice


def _globs(raw: object) -> tuple[str, ...]:
    globs = raw.split(os.pathsep) if isinstance(raw, str) else raw
    if not isinstance(globs, list) or not all(isinstance(glob, str) for glob in globs):
        raise ValueError("a list of globs")
    globs = [_folder(glob) for glob in globs if glob.strip()]
    if any(map(is_relative_path, globs)):
        raise ValueError(
            "names or absolute paths, since . and .. would mean another folder each time"
        )
    return tuple(globs)


def is_relative_path(glob: str) -> bool:
    return re.match(r"\.\.?([/\\]|$)", glob) is not None


class Setting(NamedTuple):
    name: str
    variable: str | None
    parse: Callable[[object], object]
    meaning: str
    stored: bool = True  # may it stand in config.json?


SETTINGS = (
    Setting("mode", "LETTA_MODE", _one_of("whisper", "full", "off"), "What hooks inject"),
    Setting("recall", "SUBCON_RECALL", _switch, "Recall earlier sessions at a prompt"),
    Setting("meaning", None, _meaning, "Recall by meaning too, with a local model"),
    Setting("briefing", "SUBCON_BRIEFING", _switch, "Brief Claude when a session starts"),
    Setting("exclude", "SUBCON_EXCLUDE", _globs, "Projects that subcon leaves alone"),
    Setting("background", "SUBCON_BACKGROUND", _switch, "Let hooks start the worker"),
    Setting("agent", None, _agent_choice, "The agent for all projects"),
    Setting(PROJECT_AGENTS, None, _agent_choices, "The agents of single projects"),
    Setting("agent_id", "LETTA_AGENT_ID", _agent_id, "A Letta agent that overrides both", False),
    Setting("daily_cap", "SUBCON_DAILY_CAP", _at_least(0), "Most agent turns in a day"),
    Setting("api_key", "LETTA_API_KEY", _key, "The Letta key or server token", False),
    Setting("base_url", "LETTA_BASE_URL", _url, "The Letta server"),
    Setting("model", "LETTA_MODEL", _text, "The Letta agent's model"),
    Setting("context_window", "LETTA_CONTEXT_WINDOW", _at_least(1), "Its window, in tokens"),
    Setting("tools", "LETTA_SDK_TOOLS", _one_of("read-only", "full", "off"), "What it may do here"),
    Setting("letta_home", "LETTA_HOME", _folder, "Where .letta/claude goes"),
    Setting("claude_model", "SUBCON_CLAUDE_MODEL", _text, "The claude agent's model"),
    Setting("claude_command", "SUBCON_CLAUDE_COMMAND", _folder, "The program that it runs"),
    Setting("claude_api_key", "SUBCON_CLAUDE_API_KEY", _switch, "Let it bill an API key"),
)


class Settings(NamedTuple):
    origins: Mapping[str, str]  # for each setting that was given: its variable, or "config.json"
    problems: Mapping[str, str]  # for each setting that was given wrongly: what to tell the user
    unreadable: str | None = None  # why it is unknown which projects are excluded
    mode: Mode = "whisper"
    recall: bool = True
    meaning: str = "off"  # or "on", or a model's folder or name
    briefing: bool = True
    exclude: tuple[str, ...] = ()
    background: bool = True
    agent: str | None = None
    project_agents: Mapping[str, str] = {}
    agent_id: str | None = None
    daily_cap: int = 200
    api_key: str | None = None
    base_url: str | None = None
    model: str | None = None
    context_window: int | None = None
    tools: ToolMode = "read-only"
    letta_home: str | None = None
    claude_model: str = "haiku"
    claude_command: str = "claude"
    claude_api_key: bool = False

    @property
    def server(self) -> str | None:
        """The Letta server, if Letta is on. A mistyped URL never falls back to Letta Cloud."""
        if "base_url" in self.problems or UNTRUSTED in self.problems:
            return None
        return self.base_url or (LETTA_CLOUD if self.api_key else None)

    @property
    def account(self) -> str:
        """Tells one key from another. Four bytes of its hash are too few to give it away."""
        return blake2s(self.api_key.encode(), digest_size=4).hexdigest() if self.api_key else ""

    def require_valid(self) -> None:
        for problem in self.problems.values():
            raise SubconError(problem)


def load_settings(home: Home) -> Settings:
    """The settings, for anything that captures or sends, which must know what is excluded."""
    settings = read_settings(home)
    if settings.unreadable:
        raise SubconError(settings.unreadable)
    return settings


def read_settings(home: Home) -> Settings:
    """Read the environment over config.json. Nothing raises, so that a hook can go on."""
    try:
        saved, unreadable = read_json_object(home.config_file), None
    except (SubconError, OSError) as error:
        saved, unreadable = _still_off(home.config_file), str(error)
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    storable = {setting.name for setting in SETTINGS if setting.stored}
    problems = {name: _unknown(name, home.config_file) for name in saved.keys() - storable}
    for setting in SETTINGS:
        raw: object
        if setting.variable and (raw := os.environ.get(setting.variable, "").strip()):
            origins[setting.name] = source = setting.variable
        elif setting.stored and (raw := saved.get(setting.name)) is not None:
            origins[setting.name] = "config.json"
            source = f"{setting.name} in {home.config_file}"
        else:
            continue
        try:
            values[setting.name] = setting.parse(raw)
        except ValueError as wanted:
            problems[setting.name] = f"{source} must be {wanted}."
    if reason := os.environ.get(UNTRUSTED):
        problems[UNTRUSTED] = reason
    if "tools" in problems:
        values["tools"] = "off"
    return Settings(origins, problems, unreadable or problems.get("exclude"), **values)


def _still_off(damaged: Path) -> dict[str, object]:
    """A slip elsewhere in the file must not turn subcon on."""
    with suppress(OSError):
        data = damaged.read_bytes()
        if re.search(r"(?i)\bmode\W+off\b", data.decode(json.detect_encoding(data), "replace")):
            return {"mode": "off"}
    return {}


def _unknown(name: str, config_file: Path) -> str:
    return f"{config_file} cannot hold {name!r}. Remove it with `subcon config unset`."
