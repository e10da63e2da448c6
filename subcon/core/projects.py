"""Which project a folder belongs to, and whether it is excluded."""

import os
import unicodedata
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from subcon.core.git import checkout_of, git_folder, shared_folder


class Project(NamedTuple):
    folder: str  # where a session or a command was started
    root: str  # what its history is filed under
    aliases: tuple[str, ...] = ()  # other roots that it has, or may have, gone by

    def is_excluded(self, globs: Sequence[str]) -> bool:
        return is_excluded(globs, self.folder, self.root, *self.aliases)


def project_of(folder: Path) -> str:
    """The path of the main working tree, as the disk shows it now."""
    checkout = checkout_of(folder)
    if not (shared := shared_folder(checkout)):
        return str(checkout)
    # A bare repository's folder stands for it, unless the folder above points to it.
    return str(shared.parent if git_folder(shared.parent) == shared else shared)


def storable(path: str) -> str:
    """With any bytes that are not UTF-8 replaced."""
    return path.encode(errors="surrogateescape").decode(errors="replace")


def project_name(root: str) -> str:
    return Path(root).name or root


def relative_paths(paths: Sequence[str], folder: str) -> list[str]:
    """Those inside the folder, made relative to it, and then the others."""
    inside = os.path.join(folder, "")
    ordered = sorted(paths, key=lambda path: not path.startswith(inside))
    return [path.removeprefix(inside) for path in ordered]


def is_excluded(globs: Sequence[str], *folders: str) -> bool:
    """Does a glob match one of the folders, or a folder above them?

    Some disks ignore letter case and Unicode form, and excluding too much is the safe side.
    """
    if not globs:
        return False
    paths = {
        Path(_folded(form)) for folder in folders for form in (folder, os.path.realpath(folder))
    }
    candidates = {str(above) for path in paths for above in (path, *path.parents)}
    forms = {_folded(form) for glob in globs for form in _forms(glob)}
    forms |= {form.replace("[", "[[]") for form in forms}  # a folder may have brackets in its name
    return any(fnmatchcase(path, form) for form in forms for path in candidates)


def _forms(glob: str) -> set[str]:
    glob = os.path.normpath(glob).removesuffix(f"{os.sep}**")
    return {glob, os.path.realpath(glob)} if os.path.isabs(glob) else {f"*{os.sep}{glob}"}


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", storable(path)).casefold()
