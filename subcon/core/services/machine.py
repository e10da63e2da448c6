"""What about this machine keeps subcon from working well, whatever the settings."""

import os
import re
from contextlib import suppress
from pathlib import Path

from subcon.errors import SubconError
from subcon.home import Home
from subcon.redaction.kingfisher import cache_problem
from subcon.store.sqlite_check import require_capable_sqlite

_NETWORK = ("nfs", "nfs4", "cifs", "smb3", "afs", "ceph", "lustre", "fuse.sshfs", "fuse.glusterfs")


def machine_problems(home: Home) -> list[str]:
    problems = [_network_problem(home.state), _permission_problem(home)]
    for check in (require_capable_sqlite, cache_problem):
        try:
            problems.append(check())
        except SubconError as error:
            problems.append(str(error))
    return list(filter(None, problems))


def is_on_network(folder: Path, mounts: str) -> bool:
    """`mounts` is in the form of Linux's /proc/mounts."""
    kinds = {
        Path(re.sub(r"\\(\d{3})", lambda code: chr(int(code[1], 8)), place)): kind
        for _, place, kind, *_ in (line.split(" ") for line in mounts.splitlines())
    }
    nearest = next((kinds[above] for above in (folder, *folder.parents) if above in kinds), "")
    return nearest in _NETWORK or folder.drive.startswith("\\\\")


def _permission_problem(home: Home) -> str | None:
    for path in (home.state, home.journal):
        if os.path.exists(path) and not os.access(path, os.W_OK):
            return f"Cannot write to {path}, so nothing is captured. Check its permissions."
    return None


def _network_problem(state: Path) -> str | None:
    mounts = ""
    with suppress(OSError):
        mounts = Path("/proc/mounts").read_text("utf-8", "surrogateescape")
    if not is_on_network(state.resolve(), mounts):
        return None
    return (
        f"{state} is on a network drive, where SQLite can damage the store. Move that folder to a"
        " local disk, name it in SUBCON_HOME, and run `subcon install` again."
    )
