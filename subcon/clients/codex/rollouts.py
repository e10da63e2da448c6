"""Codex's session files: where they are, and how several of them make one transcript.

A rewind leaves a session's file as it is and begins another. So a transcript is all of a session's
files end to end, and goes by the path of the last. Archiving and compression move no byte of it.
"""

import errno
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from subcon.transcript.anchor import BUFFER_BYTES

_ARCHIVE = "archived_sessions"
_FOLDERS = ("sessions/*/*/*", _ARCHIVE)
_NAME = r"rollout-[\dT-]{19}-([0-9a-f-]{36})(?:_([0-9a-f-]{36}))?\.jsonl(\.zst)?"
_BYTES_IN_MEMORY = 32 * 2**20


class _Name(NamedTuple):
    session: str
    part: str  # empty for the first. These ids begin with the time, so they sort by it
    is_compressed: bool


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()


def session_of(path: Path) -> str | None:
    name = _parse(path)
    return name and name.session


def all_sessions() -> Iterator[tuple[str, Path]]:
    for session, parts in _parts(codex_home()).items():
        yield session, parts[max(parts)]


def find(session: str, last_seen: Path | None) -> Path | None:
    home = _home_of(last_seen)
    # A search reads every folder of sessions, so the likely places are tried first.
    places = (last_seen, home / _ARCHIVE / last_seen.name) if last_seen else ()
    for file in (Path(f"{place}{suffix}") for place in places for suffix in ("", ".zst")):
        if file.is_file():
            return file
    parts = _parts(home, session).get(session)
    return parts[max(parts)] if parts else None


def open_transcript(path: Path) -> BinaryIO:
    files = [*_earlier_parts(path), path]
    if len(files) == 1 and path.suffix != ".zst":
        return path.open("rb", BUFFER_BYTES)
    # Reading seeks back and forth, and a compressed stream would start over each time.
    import shutil
    import tempfile

    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    whole = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 - the caller closes it
    for file in files:
        try:
            with zstd.open(file) if file.suffix == ".zst" else file.open("rb") as part:
                shutil.copyfileobj(part, whole)
        except (zstd.ZstdError, EOFError):
            whole.close()
            raise OSError(errno.EIO, "It cannot be decompressed", str(file)) from None
    whole.seek(0)
    return cast(BinaryIO, whole)


def _earlier_parts(path: Path) -> list[Path]:
    if not ((name := _parse(path)) and name.part):
        return []
    parts = _parts(_home_of(path), name.session).get(name.session, {})
    return [parts[part] for part in sorted(parts) if part < name.part]


def _parts(home: Path, session: str | None = None) -> dict[str, dict[str, Path]]:
    """By session and part. While a file is being compressed, the plain one counts."""
    found: dict[str, dict[str, Path]] = {}
    pattern = f"rollout-*{session}*" if session and session.replace("-", "").isalnum() else "*"
    for path in (path for folder in _FOLDERS for path in home.glob(f"{folder}/{pattern}")):
        if name := _parse(path):
            parts = found.setdefault(name.session, {})
            if name.part not in parts or not name.is_compressed:
                parts[name.part] = path
    return found


def _home_of(path: Path | None) -> Path:
    """A worker that another client started may not know CODEX_HOME."""
    above = (p.parent for p in (path.parents if path else ()) if p.name.endswith("sessions"))
    return next(above, codex_home())


def _parse(path: Path) -> _Name | None:
    match = re.fullmatch(_NAME, path.name)
    return match and _Name(match[1], match[2] or "", bool(match[3]))
