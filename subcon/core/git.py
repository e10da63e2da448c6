"""Reading a repository's own files, since running git would slow every hook."""

import os
import zlib
from contextlib import suppress
from pathlib import Path


def checkout_of(folder: Path) -> Path:
    """The top of the working tree that holds a folder, or else the folder."""
    folder = Path(os.path.realpath(folder))
    home = Path(os.path.realpath(os.path.expanduser("~")))
    for candidate in (folder, *folder.parents):
        if candidate == home != folder:
            break  # a repository of dotfiles would otherwise swallow every project
        if os.path.exists(candidate / ".git"):
            return candidate
    return folder


def starting_points(folder: Path) -> list[Path]:
    """Where a client may have been started, for a command that is run in this folder."""
    return list(dict.fromkeys([checkout_of(folder), folder]))


def git_folder(checkout: Path) -> Path:
    """`.git`, or where that points if it is a file."""
    try:
        return Path(os.path.realpath(checkout / _text(checkout / ".git").removeprefix("gitdir: ")))
    except OSError:
        return checkout / ".git"


def shared_folder(checkout: Path) -> Path | None:
    """The git folder that a linked worktree shares with the others."""
    own = git_folder(checkout)
    try:
        return Path(os.path.realpath(own / _text(own / "commondir")))
    except OSError:  # if the repository has moved, its worktrees still point to where it was
        return own.parent.parent if own.parent.name == "worktrees" and not own.exists() else None


def branch_of(folder: Path) -> str:
    """The branch that is checked out there, if any."""
    try:
        return _text(git_folder(checkout_of(folder)) / "HEAD").partition("ref: refs/heads/")[2]
    except OSError:
        return ""


def has_branch(root: Path, branch: str) -> bool:
    """Now, on a remote, or earlier by the log of what was checked out and merged."""
    git = git_folder(root)
    if any(os.path.isfile(git / refs / branch) for refs in ("refs/heads", "refs/remotes/origin")):
        return True
    mentions = (f"/heads/{branch}\n", f"/origin/{branch}\n", f" to {branch}\n", f"merge {branch}:")
    for name in ("packed-refs", "logs/HEAD"):
        with suppress(OSError):
            text = _text(git / name) + "\n"
            if any(mention in text for mention in mentions):
                return True
    return False


def worktrees_of(root: Path) -> list[Path]:
    """As git last knew them, so also those that were deleted without telling it."""
    records = (git_folder(root) / "worktrees").glob("*/gitdir")
    return [Path(os.path.normpath(record.parent / _text(record))).parent for record in records]


def fingerprint_of(root: Path) -> str | None:
    """What one clone keeps when it is moved, and no other clone has.

    git writes `description` once, so its time is the moment of cloning. An inode would be reused.
    """
    git = git_folder(root)
    with suppress(OSError):
        if (made := (git / "description").stat().st_mtime_ns) % 10**9:  # an archive rounds it
            return f"{made:x}"
    with suppress(OSError), (git / "logs" / "HEAD").open("rb") as log:
        return f"{zlib.crc32(first):x}" if (first := log.readline()) else None
    return None


def may_be_tracked(file: Path) -> bool:
    """True unless the index shows that it is not."""
    real = Path(os.path.realpath(file))
    checkout = checkout_of(real.parent)
    git = git_folder(checkout)
    try:
        index = (git / "index").read_bytes()
    except FileNotFoundError:
        return False
    if index[4:8] in (b"\0\0\0\2", b"\0\0\0\3") and not any(git.glob("sharedindex.*")):
        return os.fsencode(real.relative_to(checkout).as_posix()).lower() + b"\0" in index.lower()
    import subprocess  # slow, and only these rare indexes hold no whole names

    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "--", str(real)]
    try:
        return bool(subprocess.check_output(command, cwd=checkout, env={"PATH": os.defpath}))
    except (OSError, subprocess.CalledProcessError):
        return True


def _text(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).strip()
