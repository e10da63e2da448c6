"""One-line messages for the user, each given once.

They are files and not rows, since the news may be about the store.
"""

import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from subcon.files import files_in, private_opener, remove, touch, write_atomic
from subcon.home import Home

_POSTED, _TOLD = "notices", "told"
_WORKER_FAILURE, _WORKER_DUE = "worker-failure", "worker-due"
_PATIENCE_SECONDS = 60


class Notice(NamedTuple):
    text: str
    topic: str = ""  # notices on one topic count as one; by default it is the text
    each_session: bool = True  # or else once, to whichever session comes first


def untold(home: Home, session: str, notices: Iterable[Notice]) -> list[str]:
    """The texts that the user has not had yet. From now on they count as told."""
    prefix = f"{home.session_file(_TOLD, session).name}."
    return [
        text
        for text, topic, each_session in notices
        if _create(home.state / _TOLD / (prefix * each_session + _digest(topic or text)))
    ]


def post(home: Home, text: str) -> None:
    """Leave news for the next hook to tell."""
    _write(home.state / _POSTED / f"{time.time_ns()}-{os.getpid()}", text)


def posted(home: Home) -> Iterator[Notice]:
    for file in sorted(files_in(home.state / _POSTED)):
        if text := _read(file):
            yield Notice(text, file.name, each_session=False)


def expect_worker(home: Home) -> None:
    """For one that dies unheard. The mark keeps the time of the first that has not reported."""
    with suppress(OSError):
        touch(home.state / _WORKER_DUE)


def is_worker_overdue(home: Home) -> bool:
    with suppress(OSError):
        return time.time() - (home.state / _WORKER_DUE).stat().st_mtime > _PATIENCE_SECONDS
    return False


def worker_reported(home: Home) -> None:
    with suppress(OSError):
        remove(home.state / _WORKER_DUE)


def set_worker_failure(home: Home, problem: str | None) -> None:
    """Record why the worker failed, or that it no longer does."""
    worker_reported(home)
    if problem:
        _write(home.state / _WORKER_FAILURE, problem)
    else:
        remove(home.state / _WORKER_FAILURE)


def worker_failure(home: Home) -> str | None:
    return _read(home.state / _WORKER_FAILURE)


def adopt_format_1(home: Home) -> None:
    """It kept the destinations that the user had been told of in a folder of their own."""
    for marker in files_in(home.state / "places"):
        _create(home.state / _TOLD / marker.name)
        remove(marker)


def expiring_files(home: Home) -> list[Path]:
    return [*files_in(home.state / _POSTED), *(home.state / _TOLD).glob("*.*")]


def cap_reached(cap: int) -> str:
    return (
        f"Today's cap of {cap} agent turns is used up, so the rest waits."
        " Raise it with `subcon config set daily_cap N`."
    )


def parked(reason: str) -> str:
    return f"A batch is parked; `subcon sync --retry` tries it again. {reason}"


def _write(file: Path, text: str) -> None:
    with suppress(OSError):  # on a full disk, the news must not become the failure
        write_atomic(file, text.encode(errors="replace"), durable=False)


def _read(file: Path) -> str | None:
    try:
        return file.read_text("utf-8", "replace")
    except OSError:
        return None


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):x}"


def _create(marker: Path) -> bool:
    try:
        open(marker, "xb", opener=private_opener).close()
    except OSError:
        return False  # told already, or we cannot remember telling and would nag at every prompt
    return True
