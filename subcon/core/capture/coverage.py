"""Which transcripts the store is meant to hold. The record is outside it, to outlive its loss."""

import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Literal

from subcon.clients.base import Client
from subcon.clients.registry import CLIENTS, DEFAULT_CLIENT
from subcon.core.capture.tombstones import load_tombstones
from subcon.core.capture.transcripts import Transcript, all_transcripts, project_in
from subcon.core.sessions.paused_ranges import paused_sessions
from subcon.core.sessions.state_file import read_state
from subcon.files import write_atomic
from subcon.home import Home
from subcon.settings import Settings

# The user asked for all that was written before the one, and for all since the other.
Milestone = Literal["imported", "installed"]


def record(home: Home, client: Client, milestone: Milestone, moment: float) -> None:
    write_atomic(_file(home, client, milestone), str(moment).encode())


def moment_of(home: Home, client: Client, milestone: Milestone) -> float:
    with suppress(OSError, ValueError):
        return float(_file(home, client, milestone).read_bytes())
    return 0


def clients_in_use(home: Home) -> list[Client]:
    """Those that subcon has been installed in, whose history the user therefore wants."""
    installed = [client for client in CLIENTS.values() if moment_of(home, client, "installed")]
    return list(dict.fromkeys([DEFAULT_CLIENT, *installed]))


def imported_transcripts(home: Home) -> list[Transcript]:
    return [
        transcript
        for client in CLIENTS.values()
        for transcript in all_transcripts([client], until=moment_of(home, client, "imported"))
    ]


def uncaptured(
    home: Home, settings: Settings, client: Client, stored: Collection[str]
) -> list[Transcript]:
    """Sessions that have run since the hooks were installed, and that no hook recorded."""
    if not (installed := moment_of(home, client, "installed")):
        return []
    since = max(installed, moment_of(home, client, "imported"))
    return _unknown(home, settings, all_transcripts([client], since=since), stored)


def infer(home: Home, settings: Settings, stored: Collection[str]) -> None:
    """For a store of format 1, which kept no record: all up to the first that it lacks."""
    if not moment_of(home, DEFAULT_CLIENT, "installed"):
        unknown = _unknown(home, settings, all_transcripts([DEFAULT_CLIENT]), stored)
        lacking = [transcript.path.stat().st_mtime - 1 for transcript in unknown]
        record(home, DEFAULT_CLIENT, "imported", min(lacking, default=time.time()))
        record(home, DEFAULT_CLIENT, "installed", time.time())


def _file(home: Home, client: Client, milestone: Milestone) -> Path:
    return home.state / (milestone if client is DEFAULT_CLIENT else f"{milestone}-{client.name}")


def _unknown(
    home: Home, settings: Settings, transcripts: list[Transcript], stored: Collection[str]
) -> list[Transcript]:
    lacking = (t for t in transcripts if t.session not in stored)
    if not (unseen := [t for t in lacking if not read_state(home, t.session)]):
        return []
    left_out = {*paused_sessions(home), *load_tombstones(home).sessions}
    kept = (t for t in unseen if t.session not in left_out)
    return [t for t in kept if (p := project_in(home, t)) and not p.is_excluded(settings.exclude)]
