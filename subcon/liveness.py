"""Whether another process is still running."""

import os
import sys


def is_alive(pid: int) -> bool:
    """False if that is unknown. On Windows, signal 0 is not a question but a Ctrl-C."""
    if pid <= 0 or sys.platform == "win32":
        return False
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True
