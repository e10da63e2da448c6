"""The transcripts that the clients have on disk."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG
from typing import TYPE_CHECKING, NamedTuple

from subcon.clients.base import Client
from subcon.clients.glance import writer_of
from subcon.clients.registry import CLIENTS
from subcon.core.projects import Project
from subcon.core.whereabouts import find_project
from subcon.home import Home
from subcon.markup import one_line

if TYPE_CHECKING:
    from subcon.transcript.reader import Facts


class Transcript(NamedTuple):
    client: Client
    session: str
    path: Path


def all_transcripts(
    clients: Iterable[Client] = CLIENTS.values(), *, since: float = 0, until: float = float("inf")
) -> list[Transcript]:
    """Those last written in that time, least recent first."""
    found = []
    for client in clients:
        for session, path in client.transcripts():
            with suppress(FileNotFoundError):  # a client deletes old transcripts as it starts
                status = path.stat()
                if S_ISREG(status.st_mode) and since <= status.st_mtime <= until:
                    found.append((status.st_mtime, Transcript(client, session, path)))
    return [transcript for _, transcript in sorted(found, key=lambda pair: pair[0])]


def stamp_of(path: Path) -> str:
    """Changes whenever the file does."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"


def first_facts(client: Client, path: Path) -> "Facts":
    """What a transcript has said by the time that it names its folder."""
    with client.open(path) as file:
        reader = client.reader(file)
        while not (reader.facts.folders or reader.at_end):
            for _ in reader.chunks(until=reader.offset + 1):
                pass
    return reader.facts


def started_in(transcript: Transcript) -> str | None:
    return next(iter(first_facts(transcript.client, transcript.path).folders), None)


def project_in(home: Home, transcript: Transcript) -> Project | None:
    """None if it cannot be read, or names no folder."""
    with suppress(OSError):
        if folder := started_in(transcript):
            return find_project(home, Path(folder))
    return None


def folders_of(transcripts: Iterable[Transcript]) -> set[str]:
    """Where they were started. If a client files them by project, one of each says enough."""
    samples = {t.path.parent if t.client.files_by_project else t.path: t for t in transcripts}
    folders = set()
    for transcript in samples.values():
        with suppress(OSError):
            folders.add(started_in(transcript))
    return set(filter(None, folders))


def client_of(path: Path) -> Client:
    """Of a file that the user has named."""
    start = b""
    if path.is_file():  # a pipe can be read only once
        with path.open("rb") as file:
            start = file.readline(1000)
    return CLIENTS[writer_of(path.name, start)]


def identify(path: Path) -> Transcript:
    client = client_of(path)
    return Transcript(client, session_in(client, path), path)


def session_in(client: Client, path: Path, facts: "Facts | None" = None) -> str:
    """A renamed copy still says inside which session it is."""
    session = client.session_in_name(path) or (facts or first_facts(client, path)).session
    return one_line(session or path.stem, 100)
