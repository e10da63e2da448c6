"""Starting the worker so that it outlives the hook, and the client too."""

import os
import sys
from pathlib import Path

from subcon.core.notices import expect_worker
from subcon.home import LAUNCHER, Home


def start_worker(home: Home, project_folder: str) -> None:
    expect_worker(home)
    # -E and -P keep PYTHONPATH and the current folder, and so the user's project, out of imports.
    command = [sys.executable, "-E", "-P", "-X", "utf8", str(LAUNCHER), "--worker"]
    _detach([*command, str(home.state), str(home.config), project_folder], home.state)


if sys.platform == "win32":
    import subprocess

    def _detach(command: list[str], folder: Path) -> None:
        subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            creationflags=subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP,
        )

else:

    def _detach(command: list[str], folder: Path) -> None:
        # Claude Code ends a late hook's children, but not those that have been orphaned.
        if child := os.fork():
            os.waitpid(child, 0)
            return
        try:
            os.setsid()
            if not os.fork():
                os.chdir(folder)
                null = os.open(os.devnull, os.O_RDWR)
                for stream in (0, 1, 2):
                    os.dup2(null, stream)  # or Claude Code would wait for the hook's output to end
                os.execv(command[0], command)
        finally:
            os._exit(0)
