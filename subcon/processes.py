"""Running a child process that may hang, flood its output or leave children behind."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple


class Finished(NamedTuple):
    output: bytes
    status: int | None  # None if it was ended at the deadline
    overflowed: bool


def run_bounded(
    command: Sequence[str],
    *,
    folder: Path,
    environment: Mapping[str, str],
    seconds: float,
    max_bytes: int,
    stdin: bytes = b"",
    with_stderr: bool = False,
) -> Finished:
    """Run a command, keep the start of its output, and end its whole process group afterwards."""
    child = subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if with_stderr else subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    output = bytearray()
    reader = threading.Thread(target=_collect, args=(child.stdout, output, max_bytes), daemon=True)
    reader.start()
    threading.Thread(target=_feed, args=(child.stdin, stdin), daemon=True).start()
    try:
        status = child.wait(seconds)
    except subprocess.TimeoutExpired:
        status = None
    finally:
        _end(child)
    reader.join(1)  # a daemon that left the group may hold the pipe open for ever
    return Finished(bytes(output[:max_bytes]), status, len(output) > max_bytes)


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with contextlib.suppress(OSError), pipe:
        while data:
            data = data[pipe.write(data) :]


def _collect(pipe: IO[bytes], output: bytearray, max_bytes: int) -> None:
    with pipe:
        while data := pipe.read(65536):
            if len(output) <= max_bytes:
                output += data


def _end(child: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def lower_priority() -> None:
    """Of this process, where the system has a call for that."""
    if sys.platform != "win32":
        os.nice(19)
