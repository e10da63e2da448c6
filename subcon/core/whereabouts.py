"""Finding a folder's project when things have moved: a renamed repository, a removed worktree.

What is known is kept in files, since a hook needs it before it may even open the store.
"""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from subcon.core import git
from subcon.core.projects import Project, project_of, storable
from subcon.errors import SubconError
from subcon.files import files_in, read_json_object, write_json
from subcon.home import Home

_REPOSITORIES = "repositories"
_COMMON_BRANCHES = ("", "main", "master", "trunk", "develop", "dev", "staging")


def find_project(home: Home, folder: Path, branch: str = "") -> Project:
    """A repository that has moved keeps its former root until the move has been followed.

    `branch` is that of a past session, and may show whose worktree a vanished folder was.
    """
    project = _identify(home, folder, branch)
    aliases = (*project.aliases, *_former_paths(home, folder))
    return Project(storable(project.folder), storable(project.root), aliases)


def exclusion_test(home: Home, globs: Sequence[str]) -> Callable[[str], bool] | None:
    """For the folders that a session changes into. Of one that is gone, only the path counts."""

    @cache
    def is_excluded(folder: str) -> bool:
        is_there = os.path.isdir(folder)
        project = find_project(home, Path(folder)) if is_there else Project(folder, folder)
        return bool(folder) and project.is_excluded(globs)

    return is_excluded if globs else None


def _identify(home: Home, folder: Path, branch: str) -> Project:
    root = project_of(folder)
    if joined := joined_to(home, root):
        return Project(str(folder), joined, (root,))
    if not os.path.isdir(root):
        return Project(str(folder), root) if folder.is_dir() else _of_vanished(home, folder, branch)
    shared = git.git_folder(Path(root))
    aliases = [str(shared)] if shared.parent == Path(root) and shared.name != ".git" else []
    left = _places_left(home, root)
    if len(left) == 1 and not os.path.exists(Path(left[0], ".git")):
        return Project(str(folder), left[0], (root, *aliases))
    return Project(str(folder), root, (*aliases, *left))


def _places_left(home: Home, root: str) -> list[str]:
    """Where a clone that is new here was before. Where it still is, this is a copy of it."""
    fingerprint = git.fingerprint_of(Path(root))
    seen = _seen(home, fingerprint) if fingerprint else []
    if root in seen:
        return []
    return [former for former in seen if git.fingerprint_of(Path(former)) != fingerprint]


def _former_paths(home: Home, folder: Path) -> list[str]:
    """What a folder was called before a repository around it moved. It may be excluded so."""
    real = Path(os.path.realpath(folder))
    moves = [(old, str(move["to"])) for old, move in _moves(home).items() if not move["for_good"]]
    for top in map(str, real.parents):
        if os.path.exists(os.path.join(top, ".git")):
            moves += [(old, top) for old in _places_left(home, top)]
    return [str(old / real.relative_to(new)) for old, new in moves if Path(new) in real.parents]


def moved_to(home: Home, project: Project) -> str | None:
    """The root that a project's history has yet to be moved to."""
    root = project_of(Path(project.folder))
    return root if root in project.aliases and not joined_to(home, root) else None


def remember(home: Home, project: Project) -> None:
    """Record where a repository is, so that it can be known again elsewhere."""
    if not project.aliases or project.root == project_of(Path(project.folder)):
        fingerprint = git.fingerprint_of(Path(project.root))
        seen = _seen(home, fingerprint) if fingerprint else [project.root]
        if project.root not in seen and not set(seen) & set(project.aliases):
            write_json(_record(home, str(fingerprint)), {"roots": [*seen, project.root]})


def record_move(home: Home, old: str, new: str, *, for_good: bool) -> None:
    """From now on `old` stands for `new`: for good, or else while there is no such folder."""
    moves = {
        former: move | {"to": new} if move["to"] == old else move
        for former, move in _moves(home).items()
        if former != new
    }
    write_json(_moves_file(home), moves | {old: {"to": new, "for_good": for_good}})
    _drop_root(home, old)
    remember(home, Project(new, new))


def drop_traces(home: Home, root: str) -> None:
    _drop_root(home, root)
    if moves := _moves(home):
        write_json(_moves_file(home), {k: v for k, v in moves.items() if root not in (k, v["to"])})


def known_roots(home: Home) -> set[str]:
    return {
        root for file in files_in(home.state / _REPOSITORIES) for root in _seen(home, file.name)
    }


@cache
def _of_vanished(home: Home, folder: Path, branch: str) -> Project:
    """It was a repository's worktree if git still lists it, or if its name and branch say so."""
    known = known_roots(home)
    for top in map(str, (folder, *folder.parents)):
        if top in known and not os.path.isdir(top):
            return Project(str(folder), top)  # it was a repository itself
    beside = Path(os.path.realpath(folder.parent)).glob("*/.git")
    siblings = {project_of(dot_git.parent) for dot_git in beside}
    proven, suspected = [], []
    for root in sorted(siblings | known):
        repository = Path(root)
        is_namesake = re.search(rf"[/\\]{re.escape(repository.name)}[-_./\\]", str(folder))
        shares_branch = _is_own_branch(repository, branch)
        is_named_after_it = _letters(folder.name.removeprefix(repository.name)) in _letters(branch)
        if (
            any(map(folder.is_relative_to, git.worktrees_of(repository)))
            or (is_namesake and _is_own_branch(repository, folder.name))
            or ((is_namesake or root in siblings) and shares_branch and is_named_after_it)
        ):
            proven.append(root)
        elif is_namesake or shares_branch:
            suspected.append(root)
    root = proven[0] if len(proven) == 1 else project_of(folder)
    return Project(str(folder), root, (*proven, *suspected))


def _is_own_branch(repository: Path, branch: str) -> bool:
    return branch not in _COMMON_BRANCHES and git.has_branch(repository, branch)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def joined_to(home: Home, root: str) -> str | None:
    """The project that a root has been moved to, if any."""
    moves = _moves(home)
    if root in moves and (moves[root]["for_good"] or not os.path.exists(root)):
        return str(moves[root]["to"])
    # Below a repository that is gone, no `.git` is left to show that it was one project.
    above = (moves[str(parent)] for parent in Path(root).parents if str(parent) in moves)
    return next((str(move["to"]) for move in above), None) if not os.path.exists(root) else None


def _moves(home: Home) -> dict[str, dict[str, object]]:
    saved = read_json_object(_moves_file(home))
    return {old: move for old, move in saved.items() if isinstance(move, dict)}


def _seen(home: Home, fingerprint: str) -> list[str]:
    with suppress(SubconError, OSError):
        if isinstance(roots := read_json_object(_record(home, fingerprint)).get("roots"), list):
            return roots
    return []


def _drop_root(home: Home, root: str) -> None:
    for file in files_in(home.state / _REPOSITORIES):
        if root in (seen := _seen(home, file.name)):
            write_json(file, {"roots": [other for other in seen if other != root]})


def _record(home: Home, fingerprint: str) -> Path:
    return home.state / _REPOSITORIES / fingerprint


def _moves_file(home: Home) -> Path:
    return home.state / "moves.json"
