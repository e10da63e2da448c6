"""The Codex process that runs a hook. No variable names it, so it is found among our ancestors."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_MOST_SHELLS = 3


class Process(NamedTuple):
    pid: int = 0
    is_shared: bool = True  # as the daemon is, between terminals. In doubt, it is taken to be


def codex_process() -> Process:
    with suppress(OSError, ValueError, IndexError):  # only Linux shows other processes like this
        pid = os.getpid()
        for _ in range(_MOST_SHELLS + 1):
            pid = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
            program, *arguments = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
            if os.path.basename(program).startswith(b"codex"):
                return Process(pid, b"app-server" in arguments)
    return Process()
