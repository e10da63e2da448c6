"""Pinning a fact, which then outranks the history."""

import os
import time

from subcon.core.projects import Project
from subcon.core.services.erasure import Erasure
from subcon.core.services.lookup import list_pins
from subcon.core.workspace import Workspace
from subcon.errors import SubconError
from subcon.home import Home
from subcon.redaction.redact import redact
from subcon.store import pins
from subcon.store.database import ALL_PROJECTS
from subcon.store.pins import Pin

__all__ = ["Pin", "pin", "unpinning"]

_LONGEST = 500


def pin(workspace: Workspace, text: str, project: Project | None) -> Pin:
    """To one project, or to all."""
    text = " ".join(redact(text).split())
    if not 0 < len(text) <= _LONGEST:
        raise SubconError(
            f"A pinned fact has 1 to {_LONGEST} characters, and this has {len(text)}."
        )
    if project and not os.path.isdir(project.root):
        raise SubconError(f"There is no folder {project.root}, so nothing was pinned.")
    if project and project.is_excluded(workspace.settings.exclude):
        raise SubconError(f"{project.folder} is excluded, so nothing was pinned.")
    pinned = pins.new(project.root if project else ALL_PROJECTS, text, time.time())
    pins.add(workspace.store, pinned)
    return pinned


def unpinning(home: Home, id: str) -> tuple[Pin, Erasure]:
    for pinned in list_pins(home, None):
        if pinned.id == id:
            return pinned, Erasure(pins=[id])
    raise SubconError(f"There is no pin {id!r}. `subcon remember --list` shows the ids.")
