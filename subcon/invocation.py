"""How subcon's own commands are spelt on this machine."""

import os
import sys
from pathlib import Path

_NAME = "subcon.exe" if sys.platform == "win32" else "subcon"


def program() -> str:
    """For a model to run: the bare name, unless it is in an environment that PATH lacks."""
    is_on_path = any(os.path.exists(os.path.join(path, _NAME)) for path in os.get_exec_path())
    return "subcon" if is_on_path else program_off_path()


def spellings() -> tuple[str, str]:
    """For a rule, which matches a command as it is typed. PATH may differ where a client starts."""
    return "subcon", program_off_path()


def program_off_path() -> str:
    python = Path(sys.executable)
    if (script := python.with_name(_NAME)).exists():
        return _quoted(script)
    return f"{_quoted(python)} -P -m subcon"  # -P keeps the project's own files out of imports


def _quoted(path: Path) -> str:
    text = path.as_posix()
    is_plain = all(char.isalnum() or char in "/._-:@+" for char in text)
    return text if is_plain else "'" + text.replace("'", "'\\''") + "'"
