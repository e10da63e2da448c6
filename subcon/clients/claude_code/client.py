"""Claude Code: its hook protocol, and where it keeps transcripts."""

import json
import os
import re
from codecs import BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from subcon.clients.base import HookEvent, HookPoint
from subcon.clients.claude_code.texts import said_as_user
from subcon.clients.glance import CLAUDE_CODE
from subcon.clients.payload import read_event, write_output
from subcon.home import claude_config_dir
from subcon.markup import utf16_length
from subcon.transcript.anchor import BUFFER_BYTES

if TYPE_CHECKING:
    from subcon.clients.installer import Installer
    from subcon.transcript.reader import Cursor, Reader

PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"


class ClaudeCode:
    name = CLAUDE_CODE
    output_limit = 9900  # past 10,000, it keeps only the first 2,000
    first_step = "Start a new Claude Code session to begin."
    files_by_project = True
    keeps_offsets = True
    can_skip_shell = True

    def folder(self) -> Path:
        return claude_config_dir()

    def hook_event(self, command: str, payload: bytes) -> HookEvent | None:
        if not (event := read_event(command, payload)):
            return None
        said, pid = said_as_user(event.prompt), os.getenv("CLAUDE_PID")
        return event._replace(
            # `cwd` follows the model's `cd`, so it is only the fallback.
            folder=Path(os.environ.get(PROJECT_VARIABLE) or event.folder).absolute(),
            prompt="".join(part.text for part in said if part.kind in ("prompt", "plan")),
            pid=int(pid) if pid and pid.isdecimal() else 0,
        )

    def calling_session(self) -> str | None:
        return os.environ.get("CLAUDE_CODE_SESSION_ID")

    def hook_output(self, point: HookPoint, context: str, notices: Sequence[str]) -> str:
        return write_output(point, context, notices)

    def program(self) -> str:
        from subcon.invocation import program  # only a hook that speaks needs it

        return program()

    def resume_command(self, session: str) -> list[str]:
        return ["claude", "--resume", session]

    def output_size(self, text: str) -> int:
        return utf16_length(text)

    def transcripts(self) -> Iterator[tuple[str, Path]]:
        for path in (claude_config_dir() / "projects").glob("*/*.jsonl"):
            # Older versions keep subagents' transcripts beside the session's.
            if not path.name.startswith("agent-"):
                yield path.stem, path

    def locate(self, session: str, last_seen: Path | None) -> Path | None:
        if last_seen and last_seen.is_file():
            return last_seen
        # Entering a worktree moves a transcript to another project's folder.
        projects = last_seen.parent.parent if last_seen else claude_config_dir() / "projects"
        if projects.name == "projects" and Path(session).name == session:
            with suppress(OSError), os.scandir(projects) as folders:
                for folder in folders:
                    if os.path.isfile(moved := os.path.join(folder, f"{session}.jsonl")):
                        return Path(moved)
        return None

    def open(self, path: Path) -> BinaryIO:
        return path.open("rb", BUFFER_BYTES)

    def session_in_name(self, path: Path) -> str | None:
        is_uuid = re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", path.stem)
        return path.stem if is_uuid else None

    def project_variables(self, folder: Path) -> Iterator[tuple[Path, bool, dict[str, str]]]:
        for name, is_personal in (("settings.json", False), ("settings.local.json", True)):
            file = folder / ".claude" / name
            if (variables := _variables_in(file)) and not _is_users_own(file, variables):
                yield file, is_personal, variables

    def users_variables(self) -> dict[str, str]:
        started_with: dict[str, str] = {}
        with suppress(OSError):  # only Linux shows another process's environment
            data = Path("/proc", os.getenv("CLAUDE_PID") or "none", "environ").read_bytes()
            started_with = dict(os.fsdecode(item).partition("=")[::2] for item in data.split(b"\0"))
        saved = _variables_in(file := claude_config_dir() / "settings.json")
        return started_with | saved if _is_users_own(file, saved) else started_with

    def reader(self, file: BinaryIO, cursor: "Cursor | None" = None) -> "Reader":
        from subcon.clients.claude_code.parser import TranscriptParser
        from subcon.transcript.reader import Reader

        return Reader(file, TranscriptParser, cursor)

    def installer(self) -> "Installer":
        from subcon.clients.claude_code.settings_file import SettingsFile

        return SettingsFile(self)


def _variables_in(file: Path) -> dict[str, str]:
    match settings_in(file):
        case {"env": dict(variables)}:
            return {name: _as_text(value) for name, value in variables.items()}
    return {}


def settings_in(file: Path) -> dict[str, object]:
    """As Claude Code reads it: UTF-8 or PowerShell's UTF-16, past bad bytes, and only if JSON."""
    with suppress(OSError, ValueError, RecursionError):
        data = file.read_bytes()
        text = data.decode("utf-16" if data.startswith(BOM_UTF16_LE) else "utf-8", "replace")
        settings = json.loads(text.removeprefix("\ufeff"))
        return settings if isinstance(settings, dict) else {}
    return {}


def _as_text(value: object) -> str:
    """As JavaScript turns a value into a string."""
    if isinstance(value, list):
        return ",".join(map(_as_text, value))
    return value if isinstance(value, str) else json.dumps(value)


def _is_users_own(file: Path, variables: dict[str, str]) -> bool:
    """In the home folder, the project's settings are the user's. No file can name itself that."""
    return variables.keys().isdisjoint(
        ("HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR")
    ) and file.parent in (claude_config_dir(), Path.home() / ".claude")
