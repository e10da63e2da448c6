"""Making a project's memory follow it to another folder."""

import os
from pathlib import Path

from subcon.core import whereabouts
from subcon.core.capture.ingest import LOCK
from subcon.core.projects import Project, is_excluded, project_of
from subcon.core.services.config import carry_settings
from subcon.core.sessions.state_file import all_states, write_state
from subcon.core.workspace import Workspace
from subcon.errors import SubconError
from subcon.store import pins, refiling, sessions
from subcon.store.database import transaction


def follow_move(workspace: Workspace, project: Project) -> Project:
    """If the project is a repository that has been moved, bring its memory along."""
    if not (new := whereabouts.moved_to(workspace.home, project)):
        return project
    _move(workspace, project.root, new, is_gone=True)
    return whereabouts.find_project(workspace.home, Path(project.folder))


def move(workspace: Workspace, old: Path, new: Path) -> int:
    """Join one project to another at the user's word. Returns how many sessions moved."""
    old_root, new_root = os.path.realpath(old), project_of(new)
    if old_root == new_root:
        raise SubconError(f"{old} and {new} are one project already.")
    is_known = old_root in (
        *sessions.projects(workspace.store).values(),
        *(pin.project for pin in pins.read(workspace.store, None)),
        *workspace.settings.project_agents,
    )
    if not (is_known or old_root in whereabouts.known_roots(workspace.home)):
        raise SubconError(
            f"subcon has nothing under {old_root}. `subcon status` lists the folders that are gone."
        )
    return _move(workspace, old_root, new_root, is_gone=not os.path.exists(old_root))


def _move(workspace: Workspace, old: str, new: str, *, is_gone: bool) -> int:
    """Each step can be repeated, and the one that ends the move comes last."""
    home, globs = workspace.home, workspace.settings.exclude
    with workspace.lock(LOCK):
        carry_settings(
            home, old, new, exclude=is_excluded(globs, old) and not is_excluded(globs, new)
        )
        with transaction(workspace.store):
            moved = refiling.move(workspace.store, old, new, with_paths=is_gone)
        for state in all_states(home):
            if state.root == old:
                folder = refiling.rebased(state.folder, old, new) if is_gone else state.folder
                write_state(home, state._replace(root=new, folder=folder))
        whereabouts.record_move(home, old, new, for_good=not is_gone)
    return moved
