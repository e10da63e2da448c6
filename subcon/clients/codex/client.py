"""Codex CLI: where its hook protocol differs, and where it keeps transcripts."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from subcon.clients.base import OFF_NOTICE, HookEvent, HookPoint
from subcon.clients.codex import rollouts
from subcon.clients.codex.process import codex_process
from subcon.clients.codex.texts import typed
from subcon.clients.glance import CODEX
from subcon.clients.payload import read_event, write_output
from subcon.invocation import program_off_path
from subcon.markup import utf8_length

if TYPE_CHECKING:
    from subcon.clients.installer import Installer
    from subcon.transcript.reader import Cursor, Reader


class Codex:
    name = CODEX
    output_limit = 9900  # past 10,000, it puts the whole text in a file that anyone can read
    first_step = (
        "Codex runs no hook until you approve it. Start `codex` and choose"
        ' "Trust all and continue", or review the hooks with /hooks.'
    )
    files_by_project = False
    keeps_offsets = False
    can_skip_shell = False

    def folder(self) -> Path:
        return rollouts.codex_home()

    def hook_event(self, command: str, payload: bytes) -> HookEvent | None:
        if not (event := read_event(command, payload)):
            return None
        process = codex_process()
        return event._replace(
            prompt=typed(event.prompt),
            pid=process.pid,
            is_shared=process.is_shared,
            parent=_parent_of(event.transcript) if event.is_fork and event.transcript else "",
        )

    def calling_session(self) -> str | None:
        return os.environ.get("CODEX_SESSION_ID")

    def program(self) -> str:
        return program_off_path()  # commands run in a login shell, whose PATH need not be ours

    def resume_command(self, session: str) -> list[str]:
        return ["codex", "resume", session]

    def hook_output(self, point: HookPoint, context: str, notices: Sequence[str]) -> str:
        if any(notice.startswith(OFF_NOTICE) for notice in notices):
            context = OFF_NOTICE  # a transcript records context, and no notice
        # Whatever has been composed, the limit holds.
        context = context.encode(errors="replace")[: self.output_limit].decode(errors="ignore")
        return write_output(point, context, notices)

    def output_size(self, text: str) -> int:
        return utf8_length(text)

    def transcripts(self) -> Iterator[tuple[str, Path]]:
        return rollouts.all_sessions()

    def locate(self, session: str, last_seen: Path | None) -> Path | None:
        return rollouts.find(session, last_seen)

    def open(self, path: Path) -> BinaryIO:
        return rollouts.open_transcript(path)

    def session_in_name(self, path: Path) -> str | None:
        return rollouts.session_of(path)

    def project_variables(self, folder: Path) -> Iterator[tuple[Path, bool, dict[str, str]]]:
        return iter(())  # a project cannot set any for hooks

    def users_variables(self) -> dict[str, str]:
        return dict(os.environ)

    def reader(self, file: BinaryIO, cursor: "Cursor | None" = None) -> "Reader":
        from subcon.clients.codex.parser import RolloutParser
        from subcon.transcript.reader import Reader

        return Reader(file, RolloutParser, cursor)

    def installer(self) -> "Installer":
        from subcon.clients.codex.setup_files import SetupFiles

        return SetupFiles(self)


def _parent_of(fork: Path) -> str:
    with suppress(OSError, ValueError, LookupError, TypeError), fork.open("rb") as file:
        return str(json.loads(file.readline())["payload"]["forked_from_id"])
    return ""
