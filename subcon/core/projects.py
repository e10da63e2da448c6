"""Which project a folder belongs to. Reads git's files, since running git would slow every hook."""

import os
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple


class Project(NamedTuple):
    folder: str  # where a session or a command was started
    root: str

    def is_excluded(self, globs: Sequence[str]) -> bool:
        return is_excluded(globs, *self)


def project_at(folder: Path) -> Project:
    return Project(str(folder), project_of(folder))


def checkout_of(folder: Path) -> Path:
    """The top of the git working tree that holds a folder, or else the folder."""
    folder = Path(os.path.realpath(folder))
    home = Path(os.path.realpath(os.path.expanduser("~")))
    for candidate in (folder, *folder.parents):
        if candidate == home != folder:
            break  # a repository of dotfiles would otherwise swallow every project
        if os.path.exists(candidate / ".git"):
            return candidate
    return folder


def project_of(folder: Path) -> str:
    """A project's identity: the path of its main working tree."""
    checkout = checkout_of(folder)
    try:
        git_folder = checkout / _path_in(checkout / ".git").removeprefix("gitdir: ")
        shared = Path(os.path.realpath(git_folder / _path_in(git_folder / "commondir")))
    except OSError:
        return str(checkout)  # only a linked worktree has both files
    return str(shared.parent if shared.name == ".git" else shared)


def branch_of(folder: Path) -> str:
    """The branch that is checked out there, if any."""
    git = checkout_of(folder) / ".git"
    try:
        git_folder = git if git.is_dir() else git.parent / _path_in(git).removeprefix("gitdir: ")
        return _path_in(git_folder / "HEAD").partition("ref: refs/heads/")[2]
    except OSError:
        return ""


def project_name(root: str) -> str:
    return Path(root).name or root


def is_excluded(globs: Sequence[str], *folders: str) -> bool:
    """Does a glob match one of the folders, or a folder above them?"""
    if not globs:
        return False
    paths = {Path(form) for folder in folders for form in (folder, os.path.realpath(folder))}
    candidates = [str(above) for path in paths for above in (path, *path.parents)]
    return any(
        fnmatch(path, form) for glob in globs for form in _forms(glob) for path in candidates
    )


def _forms(glob: str) -> set[str]:
    glob = os.path.normpath(glob).removesuffix(f"{os.sep}**")
    return {glob, os.path.realpath(glob)} if os.path.isabs(glob) else {f"*{os.sep}{glob}"}


def _path_in(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).strip()
