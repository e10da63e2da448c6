"""The <letta> section that old versions of the plugin wrote into `.claude/CLAUDE.md`."""

import re
from collections.abc import Iterable
from pathlib import Path

from subcon.files import back_up, write_atomic
from subcon.home import Home

# Whole lines only, and never across another opening tag, so that nothing of the user's is taken.
_SECTION = re.compile(
    rb"(?:^|(?<=\A\xef\xbb\xbf))<letta>(?:(?!^<letta>).)*?^</letta>[ \t]*(?:\r?\n|\Z)",
    re.MULTILINE | re.DOTALL,
)


def files_with_section(folders: Iterable[Path]) -> list[Path]:
    real = {(folder / ".claude" / "CLAUDE.md").resolve(): folder.resolve() for folder in folders}
    files = (file for file, folder in real.items() if file.is_relative_to(folder))
    return [file for file in files if file.is_file() and _SECTION.search(file.read_bytes())]


def remove_section(home: Home, file: Path) -> Path:
    """Returns the backup, which is kept out of the project so that it is not committed."""
    backup = back_up(file, home.backups)
    write_atomic(file, _SECTION.sub(b"", file.read_bytes()))
    return backup
