"""Pinning a fact, which then outranks the history."""

import os
import time
from pathlib import Path

from subcon.core.services.erasure import Erasure
from subcon.core.services.lookup import list_pins
from subcon.core.whereabouts import find_project
from subcon.core.workspace import Workspace
from subcon.errors import SubconError
from subcon.home import Home
from subcon.redaction.redact import redact
from subcon.store import pins
from subcon.store.database import ALL_PROJECTS
from subcon.store.pins import Pin

__all__ = ["Pin", "pin", "unpinning"]

_LONGEST = 500


def pin(workspace: Workspace, text: str, root: str | None) -> Pin:
    """To one project, or to all."""
    text = " ".join(redact(text).split())
    if not 0 < len(text) <= _LONGEST:
        raise SubconError(
            f"A pinned fact has 1 to {_LONGEST} characters, and this has {len(text)}."
        )
    if root and not os.path.isdir(root):
        raise SubconError(f"There is no folder {root}, so nothing was pinned.")
    if root and find_project(workspace.home, Path(root)).is_excluded(workspace.settings.exclude):
        raise SubconError(f"{root} is excluded, so nothing was pinned.")
    pinned = pins.new(root or ALL_PROJECTS, text, time.time())
    pins.add(workspace.store, pinned)
    return pinned


def unpinning(home: Home, id: str) -> tuple[Pin, Erasure]:
    for pinned in list_pins(home, None):
        if pinned.id == id:
            return pinned, Erasure(pins=[id])
    raise SubconError(f"There is no pin {id!r}. `subcon remember --list` shows the ids.")
