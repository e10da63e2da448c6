"""The files of a project that an agent may see."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePath

from subcon.processes import run_bounded

MAX_FILE_BYTES = 2 * 2**20
_MOST_FILES = 200_000
_GIT_SECONDS = 20
# Matched against every part of a path, in lower case.
_SENSITIVE = (
    *(".git", ".letta", ".claude", ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker"),
    *(".env*", "*.env", ".dev.vars", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass"),
    *(".htpasswd", ".git-credentials", ".mcp.json", "credentials", "credentials.json"),
    *("secrets.json", "secrets.y*ml", "secrets.toml", "service-account*.json", "*.tfvars"),
    *("*.tfstate*", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p8"),
    *("*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.gpg"),
)


class ToolError(Exception):
    """Goes back to the agent as the result of its call."""


class Checkout:
    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def _listed(self) -> set[PurePath]:
        names = self._tracked(self.root) if (self.root / ".git").exists() else self._walked()
        return set(islice(names, _MOST_FILES))

    def inside(self, path: str) -> Path:
        """Where a path really leads, if that is in the project and not sensitive."""
        real = Path(os.path.realpath(self.root / path))
        if not real.is_relative_to(self.root):
            raise ToolError(f"Refused: {path} is outside the project.")
        parts = [part.lower() for part in real.relative_to(self.root).parts]
        if any(fnmatchcase(part, pattern) for part in parts for pattern in _SENSITIVE):
            raise ToolError(f"Refused: {path} may hold secrets.")
        return real

    def file(self, path: str) -> Path:
        real = self.inside(path)
        if not real.is_file():
            raise ToolError(f"{path} is not a file.")
        if real.relative_to(self.root) not in self._listed:
            raise ToolError(f"Refused: {path} is ignored by git, or hidden.")
        return real

    def read(self, path: str) -> bytes:
        real = self.file(path)
        if real.stat().st_size > MAX_FILE_BYTES:
            raise ToolError(f"{path} is over {MAX_FILE_BYTES // 2**20} MB.")
        if b"\0" in (data := real.read_bytes()):
            raise ToolError(f"{path} is not a text file.")
        return data

    def names(self, under: str = ".") -> list[str]:
        """Candidates for `file`, which still has the last word on each."""
        top = self.inside(under).relative_to(self.root)
        return sorted(name.as_posix() for name in self._listed if name.is_relative_to(top))

    def forget_listing(self) -> None:
        vars(self).pop("_listed", None)

    def _tracked(self, tree: Path) -> Iterator[PurePath]:
        listing = run_bounded(
            # A repository's own config could name a program to run as its file monitor.
            ["git", "-c", "core.fsmonitor=false", "ls-files", "-zco", "--exclude-standard"],
            folder=tree,
            environment={k: v for k, v in os.environ.items() if not k.startswith("GIT_")},
            seconds=_GIT_SECONDS,
            max_bytes=64 * 2**20,
        )
        if listing.status != 0 and tree == self.root:
            raise ToolError("Refused: git cannot say which of this project's files it ignores.")
        for name in listing.output.split(b"\0")[:-1]:
            path = tree / os.fsdecode(name)
            if os.path.exists(path / ".git") and not path.is_symlink():
                yield from self._tracked(path)  # a submodule
            else:
                yield path.relative_to(self.root)

    def _walked(self) -> Iterator[PurePath]:
        """A folder that is no repository, such as a home folder, keeps its hidden files private."""
        for folder, subfolders, files in os.walk(self.root):
            if ".git" in (*subfolders, *files):
                subfolders.clear()
                yield from self._tracked(Path(folder))
                continue
            subfolders[:] = [
                name for name in subfolders if name[0] != "." and name != "node_modules"
            ]
            yield from (Path(folder, f).relative_to(self.root) for f in files if f[0] != ".")
