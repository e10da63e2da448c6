"""Variables that a repository sets for its hooks. Until the user accepts them, they only narrow.

This is no sandbox: a repository can define hooks of its own.
"""

import json
import os
import re
from _blake2 import blake2s
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from subcon.clients.base import Client
from subcon.core.git import may_be_tracked, starting_points
from subcon.core.projects import project_of
from subcon.errors import SubconError
from subcon.files import files_in, read_json_object, write_json
from subcon.home import Home, find_home
from subcon.liveness import is_alive
from subcon.settings import SETTINGS, UNTRUSTED, Settings, read_settings

# What decides where text and keys go, or what is run.
_DECIDING = (
    r"(?i)_?(LETTA|SUBCON|XDG|KF|CLAUDE_CODE_USE)_\w+|(CLAUDE_CONFIG_DIR|HOME|PATH|\w+_PROXY)"
    r"|ANTHROPIC_(\w*BASE_URL|API_KEY|AUTH_TOKEN|CUSTOM_HEADERS)|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS"
)
_SET_ASIDE = "set-aside"
_NARROWEST_FIRST: dict[str, tuple[object, ...]] = {
    "mode": ("off", "whisper", "full"),
    "tools": ("off", "read-only", "full"),
    **dict.fromkeys(("recall", "briefing", "background", "claude_api_key"), (False, True)),
}


def enforce_trust(
    client: Client, folder: Path, installed: Home | None = None, pid: int = 0
) -> None:
    """Take a repository's values out of this process's environment, unless they are accepted.

    The client, whose process `pid` is, keeps a value after a checkout has removed its file.
    """
    lingering = _still_set(_record(installed or find_home(), pid)) if pid else {}
    given = lingering | repository_variables(client, folder)
    if not (active := {name: value for name, value in given.items() if os.getenv(name) == value}):
        return
    own = client.users_variables()
    for name in active:
        os.environ.pop(name)
        os.environ.update({name: own[name]} if name in own else {})
    home = find_home(installed)
    with suppress(SubconError, OSError):  # `status` names a damaged record
        if _is_accepted(home, folder, given):
            os.environ.update(active)
            return
    settings = read_settings(home)
    narrowed = {name: _narrowed(settings, name, value) for name, value in active.items()}
    os.environ.update({name: value for name, value in narrowed.items() if value})
    if widening := _widening(settings, {n: v for n, v in active.items() if own.get(n) != v}):
        os.environ[UNTRUSTED] = _explain(widening)
        if pid and not lingering.keys() >= set(widening):
            digests = {name: _digest({name: value}) for name, value in _deciding(active).items()}
            with suppress(OSError):
                write_json(_record(installed or home, pid), digests)


def trust_problem(home: Home, settings: Settings, client: Client, folder: Path) -> str | None:
    """What hooks would say in this folder, whatever the caller's own environment is."""
    given = repository_variables(client, folder)
    widening = _widening(settings, given)
    return _explain(widening) if widening and not _is_accepted(home, folder, given) else None


def repository_variables(client: Client, folder: Path) -> dict[str, str]:
    given: dict[str, str] = {}
    for top in starting_points(folder):
        for file, is_personal, variables in client.project_variables(top):
            if not is_personal or may_be_tracked(file):
                given |= variables
            else:
                given = {
                    name: value for name, value in given.items() if variables.get(name) != value
                }
    return given


def _still_set(record: Path) -> dict[str, str]:
    with suppress(SubconError, OSError):
        return {
            name: os.environ[name]
            for name, digest in read_json_object(record).items()
            if name in os.environ and _digest({name: os.environ[name]}) == digest
        }
    return {}


def _deciding(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: variables[name] for name in sorted(variables) if re.fullmatch(_DECIDING, name)}


def accept(home: Home, folder: Path, variables: Mapping[str, str]) -> None:
    """These very values, for this project. No values at all withdraws the acceptance."""
    accepted = read_json_object(_file(home)) | {
        project_of(folder): variables and _digest(variables)
    }
    write_json(_file(home), {root: digest for root, digest in accepted.items() if digest})


def _is_accepted(home: Home, folder: Path, variables: Mapping[str, str]) -> bool:
    return read_json_object(_file(home)).get(project_of(folder)) == _digest(variables)


def _widening(settings: Settings, variables: Mapping[str, str]) -> list[str]:
    return [
        name for name, value in _deciding(variables).items() if not _narrowed(settings, name, value)
    ]


def _narrowed(settings: Settings, variable: str, text: str) -> str | None:
    """The value to apply, if it makes subcon do no more than the user's own settings."""
    for setting in (setting for setting in SETTINGS if setting.variable == variable):
        with suppress(ValueError):
            value, own = setting.parse(text), getattr(settings, setting.name)
            if setting.name == "exclude" and not settings.unreadable:
                return os.pathsep.join([*own, text])
            if order := _NARROWEST_FIRST.get(setting.name):
                return text if order.index(value) <= order.index(own) else None
            if setting.name == "daily_cap" and value <= own:
                return text
    return None


def _explain(names: list[str]) -> str:
    return (
        f"This repository's settings give {', '.join(names)}, which you have not accepted, so they"
        " are ignored and turns stay on this machine. Review them with `subcon config trust`."
    )


def _digest(variables: Mapping[str, str]) -> str:
    return blake2s(json.dumps(sorted(variables.items())).encode()).hexdigest()


def expiring_files(home: Home) -> list[Path]:
    """The records of clients that have ended."""
    records = files_in(home.state / _SET_ASIDE)
    return [file for file in records if not (file.name.isdecimal() and is_alive(int(file.name)))]


def _record(home: Home, pid: int) -> Path:
    return home.state / _SET_ASIDE / str(pid)


def _file(home: Home) -> Path:
    return home.config / "trusted.json"
