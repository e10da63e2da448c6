"""Whether each client's hooks are in place, and whether they work."""

from dataclasses import dataclass
from pathlib import Path

from subcon.clients.base import Client
from subcon.clients.glance import TITLES
from subcon.clients.registry import CLIENTS, DEFAULT_CLIENT
from subcon.core.capture.coverage import moment_of
from subcon.core.git import starting_points
from subcon.core.sessions.first_contact import has_fired
from subcon.errors import SubconError
from subcon.home import Home


@dataclass
class HookHealth:
    client: str
    installed: bool
    fired: bool
    problem: str | None


def examine_hooks(home: Home, folder: Path) -> list[HookHealth]:
    """Of the clients on this machine. Having no hooks is a problem only if none has any."""
    present = (c for c in CLIENTS.values() if c is DEFAULT_CLIENT or c.folder().is_dir())
    found = [_examine(home, client, folder) for client in present]
    former = [health for health in found if moment_of(home, CLIENTS[health.client], "installed")]
    wanted = [health for health in found if health.installed] or former or found[:1]
    for health in found:
        if health not in wanted:
            health.problem = None
        elif health.problem and health.client != DEFAULT_CLIENT.name:
            title = TITLES[health.client]
            health.problem = f"{title}: " * (title not in health.problem) + health.problem
    return found


def hook_problem(client: Client, folder: Path) -> str | None:
    return next(filter(None, map(client.installer().problem, starting_points(folder))), None)


def _examine(home: Home, client: Client, folder: Path) -> HookHealth:
    fired = has_fired(home, client.name)
    try:
        problem = hook_problem(client, folder)
        return HookHealth(client.name, client.installer().is_installed(), fired, problem)
    except SubconError as error:  # its settings are damaged, so our hooks may be in there
        was_installed = bool(moment_of(home, client, "installed"))
        return HookHealth(client.name, was_installed, fired, str(error))
