"""Where subcon keeps its own files."""

import os
from pathlib import Path
from typing import NamedTuple

LAUNCHER = Path(__file__).absolute().with_name("__main__.py")


class Home(NamedTuple):
    state: Path
    config: Path

    @property
    def config_file(self) -> Path:
        return self.config / "config.json"

    @property
    def journal(self) -> Path:
        return self.state / "journal.db"

    @property
    def log(self) -> Path:
        return self.state / "subcon.log"

    @property
    def backups(self) -> Path:
        return self.state / "backups"

    def lock_file(self, name: str) -> Path:
        return self.state / "locks" / name

    def session_file(self, folder: str, session: str) -> Path:
        """A file named for a session. The id is hex-encoded, so it can never act as a path."""
        return self.state / folder / session.encode().hex()

    def session_files(self, folder: str) -> dict[str, Path]:
        files = (self.state / folder).glob("[0-9a-f]*")
        return {bytes.fromhex(file.name).decode(): file for file in files if file.name.isalnum()}


def find_home(installed: Home | None = None) -> Home:
    """SUBCON_HOME, else the folders that `install` wrote into the hook, else the platform's."""
    if override := os.environ.get("SUBCON_HOME"):
        folder = Path(override).expanduser().absolute()
        return Home(folder, folder)
    if installed:
        return installed
    import platformdirs  # costs more than a whole hook, which is why `install` resolves it

    return Home(
        platformdirs.user_data_path("subcon", appauthor=False),
        platformdirs.user_config_path("subcon", appauthor=False),
    )


def claude_config_dir() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()
