"""How subcon's own commands are spelt on this machine."""

import os
import sys


def program() -> str:
    """For Claude to run: the bare name, unless it is in an environment that PATH lacks."""
    name = "subcon.exe" if sys.platform == "win32" else "subcon"
    if any(os.path.exists(os.path.join(folder, name)) for folder in os.get_exec_path()):
        return "subcon"
    beside_python = os.path.join(os.path.dirname(sys.executable), name)
    if len(beside_python) > 150 or not os.path.exists(beside_python):
        return "subcon"
    return f'"{beside_python}"' if " " in beside_python else beside_python
