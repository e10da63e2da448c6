"""The user's `claude` command, run apart from their sessions, files and API keys."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from subcon.errors import RefusedError, SubconError
from subcon.files import read_json_object
from subcon.home import claude_config_dir
from subcon.processes import Finished, run_bounded
from subcon.settings import Settings

OLDEST_VERSION = (2, 1, 169)  # the first with every flag that is used here
_QUESTION_SECONDS = 20
# These would tie the child to the session whose hook started us.
_SESSION_VARIABLES = (
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
    "LETTA_",
)
# The client prefers a key in its own settings to the plan. This blanks the key and keeps the rest.
_NO_KEY = json.dumps({"apiKeyHelper": "", "env": {"ANTHROPIC_API_KEY": ""}})
_ALLOW_KEY = "`subcon config set claude_api_key on`"


class _Login(Struct, rename="camel"):
    """What `claude auth status` prints."""

    logged_in: bool = True
    auth_method: str = ""


class Program:
    def __init__(self, settings: Settings, *, as_worker: bool = False) -> None:
        """With `as_worker`, it goes without what Claude Code hides from hooks."""
        self._settings = settings
        hidden = [*_SESSION_VARIABLES]
        if not settings.claude_api_key:
            hidden.append("ANTHROPIC_API_KEY")
        if as_worker:
            hidden.append("CLAUDE_CODE_OAUTH_TOKEN")
        kept = {k: v for k, v in os.environ.items() if not k.startswith(tuple(hidden))}
        # Without this, `@path` in a transcript sends that file to the model.
        self._environment = kept | {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}

    def require_supported(self) -> str:
        """Its version, as far as it will say."""
        output = self._run(["--version"], {}, _QUESTION_SECONDS).output.decode(errors="replace")
        if not (version := re.match(r"(\d+)\.(\d+)\.(\d+)", output)):
            return "of an unknown version"
        if tuple(map(int, version.groups())) < OLDEST_VERSION:
            raise _for_all(
                f"`claude` is version {version[0]}, and the claude agent needs"
                f" {'.'.join(map(str, OLDEST_VERSION))} or later. Run `claude update`."
            )
        return version[0]

    def prompt(self, text: str, system: str, options: Sequence[str], seconds: float) -> Finished:
        # In files, because on Windows `claude.cmd` cuts an argument at its first newline.
        files = self._key_guard | {"--system-prompt-file": system}
        apart = ("-p", "--safe-mode", "--tools", "", "--no-session-persistence")
        return self._run([*apart, *options], files, seconds, text)

    @cached_property
    def _key_guard(self) -> dict[str, str]:
        """What keeps the client from billing an API key. Raises if nothing can."""
        if self._settings.claude_api_key:
            return {}
        guard = {"--settings": _NO_KEY}
        answer = self._run(["--safe-mode"], guard, _QUESTION_SECONDS, command=("auth", "status"))
        try:
            login = msgspec.json.decode(answer.output, type=_Login)
        except ValueError:
            return guard
        if login.auth_method.startswith("api_key"):  # a Console login, or a key in managed settings
            raise _for_all(
                "`claude` would bill an API key and not a plan. Run `claude` and log in to your"
                f" plan, or allow the key with {_ALLOW_KEY}."
            )
        # With a gateway and no login, a key in the same file is how that gateway is reached.
        return {} if not login.logged_in and _names_a_gateway() else guard

    def _run(
        self,
        options: Sequence[str],
        files: Mapping[str, str],
        seconds: float,
        stdin: str = "",
        command: Sequence[str] = (),
    ) -> Finished:
        """`files` gives the text for each option that takes a file."""
        arguments = [self._path(), *options]
        with tempfile.TemporaryDirectory(prefix="subcon-") as scratch:
            for option, text in files.items():
                (file := Path(scratch, option.strip("-"))).write_text(text, "utf-8")
                arguments += [option, str(file)]
            (empty := Path(scratch, "empty")).mkdir()
            return run_bounded(
                [*arguments, *command],
                folder=empty,
                environment=self._environment,
                seconds=seconds,
                max_bytes=4 * 2**20,
                stdin=stdin.encode(),
            )

    def _path(self) -> str:
        if program := shutil.which(self._settings.claude_command):
            return program
        raise _for_all(
            f"Cannot find `{self._settings.claude_command}`. Name the program with"
            " `subcon config set claude_command PATH`."
        )


def not_logged_in() -> RefusedError:
    return _for_all(
        f"`claude` is not logged in. Run `claude` and log in, or allow your API key with"
        f" {_ALLOW_KEY}. Claude Code hides CLAUDE_CODE_OAUTH_TOKEN from hooks, so that token counts"
        f' only under "env" in {claude_config_dir() / "settings.json"}.'
    )


def credential_refused(said: str) -> RefusedError:
    return _for_all(
        f"`claude` was refused: {said} Run `claude` and log in again. If your gateway needs an API"
        f" key, allow that with {_ALLOW_KEY}."
    )


def _for_all(message: str) -> RefusedError:
    return RefusedError(message, lasting=True, account_wide=True)


def _names_a_gateway() -> bool:
    try:
        match read_json_object(claude_config_dir() / "settings.json"):
            case {"env": {"ANTHROPIC_BASE_URL": str(url)}}:
                return urlsplit(url).hostname not in (None, "api.anthropic.com")
    except (SubconError, OSError, ValueError):
        pass
    return False
