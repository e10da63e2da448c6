"""Private, atomic file writes, and JSON files that people may have edited."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from subcon.errors import SubconError

T = TypeVar("T")


def _patiently(action: Callable[[], T], seconds: float = 2) -> T:
    """Windows refuses to replace or remove a file that is open, or to open one meanwhile."""
    deadline = time.monotonic() + seconds
    while os.name == "nt" and time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(0.003)
    return action()


def read_bytes(path: Path) -> bytes:
    """Of a file that another process may be replacing."""
    return _patiently(path.read_bytes, 0.25)


def remove(path: Path) -> None:
    _patiently(lambda: path.unlink(missing_ok=True))


def rename(old: Path, new: Path) -> None:
    _patiently(lambda: old.replace(new))


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)


def private_opener(path: str, flags: int) -> int:
    """An `opener` for `open` that creates the file, and its folders, for the owner alone."""
    make_private_folder(Path(path).parent)
    return os.open(path, flags, 0o600)


def files_in(folder: Path) -> list[Path]:
    """None if it is missing, and no draft of a file that is being written."""
    try:
        return [folder / name for name in os.listdir(folder) if not name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError):
        return []


def touch(path: Path) -> None:
    open(path, "ab", opener=private_opener).close()


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that replaces another in one step, keeping its permissions, if the block succeeds.

    `durable` also survives a power cut.
    """
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb", opener=private_opener) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode & 0o777)
        rename(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def write_atomic(path: Path, data: bytes, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as file:
        file.write(data)


def dated_name(path: Path, label: str) -> Path:
    """An unused name beside `path`, such as `settings.json.backup-20270102-093000`."""
    stem = f"{path.name}.{label}-{time.strftime('%Y%m%d-%H%M%S')}"
    candidate, number = path.with_name(stem), 1
    while candidate.exists():
        number += 1
        candidate = path.with_name(f"{stem}-{number}")
    return candidate


def back_up(path: Path, folder: Path) -> Path:
    backup = dated_name(folder / path.name, "backup")
    write_atomic(backup, path.read_bytes())
    return backup


def read_json_object(path: Path) -> dict[str, object]:
    """The object in a JSON file. A missing or blank file is an empty object."""
    try:
        data = read_bytes(path)
    except (FileNotFoundError, NotADirectoryError):
        for link in (path, *path.parents):
            if os.path.islink(link) and not link.exists():
                raise SubconError(f"{link} links to something that is gone. Repair it.") from None
        return {}
    try:
        # Given bytes, json itself reads a BOM and UTF-16.
        value = json.loads(data) if data.strip() else {}
    except json.JSONDecodeError as error:
        raise SubconError(
            f"{path} is not valid JSON at line {error.lineno}: {error.msg}. Repair it."
        ) from None
    except UnicodeDecodeError:
        raise SubconError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (RecursionError, ValueError):
        raise SubconError(f"{path} holds JSON that is too large to read. Repair it.") from None
    if not isinstance(value, dict):
        raise SubconError(f"{path} must hold a JSON object, starting at line 1. Repair it.")
    return value


def write_json(path: Path, value: object) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    write_atomic(path, text.encode(errors="backslashreplace"))
