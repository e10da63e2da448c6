"""Finding Claude Code's transcripts on disk."""

import os
import re
from contextlib import suppress
from pathlib import Path

from subcon.home import claude_config_dir
from subcon.markup import one_line
from subcon.transcript.reader import Reader


def all_transcripts() -> list[Path]:
    """Every main session's transcript, least recently written first."""
    found = (claude_config_dir() / "projects").glob("*/*.jsonl")
    # Older versions keep subagents' transcripts beside the session's.
    mains = (path for path in found if not path.name.startswith("agent-") and path.is_file())
    return sorted(mains, key=os.path.getmtime)


def locate(path: Path) -> Path | None:
    """A transcript, where it was or where Claude Code has moved it on entering a worktree."""
    if path.is_file():
        return path
    if path.suffix != ".jsonl" or path.parent.parent.name != "projects":
        return None
    with suppress(OSError), os.scandir(path.parent.parent) as folders:
        for folder in folders:
            if os.path.isfile(moved := os.path.join(folder, path.name)):
                return Path(moved)
    return None


def stamp_of(path: Path) -> str:
    """Changes whenever the file does."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def identify(path: Path) -> tuple[str, str | None]:
    """A transcript's session, and the folder in which that was started."""
    with path.open("rb") as file:
        reader = Reader(file)
        while not (reader.folders or reader.at_end):
            for _ in reader.chunks(until=reader.offset + 1):
                pass
    return session_name(path, reader), next(iter(reader.folders), None)


def session_name(path: Path, reader: Reader) -> str:
    """Claude Code names a file for its session. A renamed copy still says so inside."""
    is_original = re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", path.stem)
    return one_line(path.stem if is_original else reader.session or path.stem, 100)
