"""What subcon needs in order to put its hooks into a client's settings."""

from pathlib import Path
from typing import NamedTuple, Protocol

from subcon.home import Home


class Change(NamedTuple):
    settings_file: Path
    changed: bool
    backup: Path | None
    rules_file: Path | None = None  # where the rule for `subcon recall` is, or was


class Installer(Protocol):
    """subcon's entries in a client's settings."""

    def install(self, home: Home, *, allow_recall: bool) -> Change:
        """`allow_recall` also lets the model run `subcon recall` without asking."""

    def uninstall(self, home: Home) -> Change: ...

    def is_installed(self) -> bool:
        """Are any of the hooks there, in whatever state?"""

    def problem(self, folder: Path) -> str | None:
        """Why the hooks will not run in a project's folder, if they will not."""
