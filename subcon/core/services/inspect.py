"""A session as an agent would get it, read offline and changing nothing."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

from subcon.clients.base import Client
from subcon.clients.glance import writer_of
from subcon.clients.registry import CLIENTS
from subcon.core import legacy_plugin
from subcon.core.capture.pauses import entries_while_paused
from subcon.core.capture.tombstones import (
    Tombstones,
    has_private,
    load_tombstones,
    without_retellings,
)
from subcon.core.capture.transcripts import (
    all_transcripts,
    client_of,
    project_in,
    session_in,
)
from subcon.core.projects import Project, project_name
from subcon.core.recall.references import is_reference, only_match, place_of
from subcon.core.services.lookup import known_sessions
from subcon.core.whereabouts import exclusion_test, find_project
from subcon.errors import SubconError
from subcon.home import Home
from subcon.redaction.spans import masks_in
from subcon.settings import read_settings
from subcon.store import journal, sessions
from subcon.store.database import Store, existing_store
from subcon.store.maintenance import require_ready
from subcon.transcript import documents
from subcon.transcript.finish import finish
from subcon.transcript.reader import Reader
from subcon.transcript.strikes import struck
from subcon.values import ASIDES, Message

Chunks = Iterable[list[Message]]


class Selection(NamedTuple):
    since: int = -1
    pending: bool = False
    redacted: bool = True
    letta_home: str | None = None


class Inspection(NamedTuple):
    session: str
    project: str
    chunks: Chunks
    reader: Reader | None  # None if it comes from the journal
    remark: str | None = None

    def statistics(self) -> dict[str, object]:
        roles = Counter({"user": 0, "assistant": 0, "system": 0})
        tools: Counter[str] = Counter()
        characters = masks = 0
        for message in chain.from_iterable(self.chunks):
            roles[documents.role_of(message)] += 1
            tools.update([message.tool] * (message.kind in ("call", "edit")))
            characters += len(documents.text_of(message))
            masks += masks_in(message.text)
        return {
            "session_id": self.session,
            "entries": self.reader.parsed if self.reader else None,
            "damaged_lines": self.reader.facts.unread if self.reader else None,
            "messages": roles.total(),
            **roles,
            "characters": characters,
            "redactions": masks,
            "tools": dict(tools.most_common()),
        }

    def warnings(self) -> Iterator[str]:
        """Complete only once the chunks have been read."""
        if self.reader is None:
            yield from filter(None, [self.remark])
            return
        if self.reader.facts.unread:
            yield f"{self.reader.facts.unread} damaged line(s); what could be read was kept."
        yield from self.reader.problems("it")


@contextmanager
def inspect(
    home: Home, project: Project, target: str | BinaryIO | None, selection: Selection
) -> Iterator[Inspection]:
    """`target` is a file, a session id's start, a reference, a stream, or None for the newest."""
    require_ready(home.journal)
    with ExitStack() as stack:
        if isinstance(target, str) and is_reference(target) and not os.path.exists(target):
            yield _from_journal(
                stack.enter_context(existing_store(home.journal)), target, selection
            )
            return
        source = _find(home, project.root, target) if isinstance(target, str | None) else target
        if isinstance(source, Path):
            client = client_of(source)
            file = stack.enter_context(client.open(source))
            yield _from_transcript(home, project, client, source, file, selection)
        elif not isinstance(source, str):
            start = source.peek() if isinstance(source, BufferedReader) else b""
            client = CLIENTS[writer_of("", start)]
            yield _from_transcript(home, project, client, Path("stdin"), source, selection)
        else:
            yield _from_journal(
                stack.enter_context(existing_store(home.journal)), source, selection
            )


def _from_journal(store: Store | None, target: str, selection: Selection) -> Inspection:
    """A whole session, or from the turn that holds a reference."""
    if not store:
        raise SubconError("No session is stored yet.")
    session, message, _ = place_of(store, target)
    start = journal.turn_start(store, session.id, message)
    chunks = journal.read(store, session.id, unsent=selection.pending, start=start)
    kept = (_after(selection.since, chunk) for chunk in chunks)
    remark = (
        None if is_reference(target) else "The transcript is gone, so this is the journal's copy."
    )
    return Inspection(session.name, project_name(session.root), kept, None, remark)


def _find(home: Home, root: str, target: str | None) -> Path | str:
    """A transcript, or the name of a session that only the journal still has."""
    if target is None:
        return _newest(home, root)
    path = Path(target)
    if (
        len(target) > 100
        or path.suffix
        or len(path.parts) > 1
        or (path.exists() and not path.is_dir())
    ):
        return path
    on_disk = {transcript.session: transcript.path for transcript in all_transcripts()}
    name = only_match(target, {*on_disk, *known_sessions(home, target)})
    return on_disk.get(name, name)


def _newest(home: Home, root: str) -> Path | str:
    forgotten = load_tombstones(home).sessions
    for transcript in reversed(all_transcripts()):
        project = transcript.session not in forgotten and project_in(home, transcript)
        if project and project.root == root:
            return transcript.path
    with existing_store(home.journal) as store:
        for session in sessions.latest(store, root, 1) if store else ():
            return session.name
    raise SubconError(f"{root} has no sessions yet. Name a transcript file or a session id.")


def _from_transcript(
    home: Home, project: Project, client: Client, path: Path, file: BinaryIO, selection: Selection
) -> Inspection:
    reader = client.reader(file)
    is_excluded = exclusion_test(home, read_settings(home).exclude)
    chunks, folders = reader.chunks(is_excluded=is_excluded), reader.facts.folders
    first = next(chunks)  # the heading needs what the first records say
    if reader.is_foreign:
        raise SubconError(" ".join(reader.problems(path)))
    session = session_in(client, path, reader.facts)
    root = find_project(home, Path(folders[0])).root if folders else project.root
    tombstones = load_tombstones(home)
    if session in tombstones.sessions:
        raise SubconError(f"Session {session} was forgotten, so no agent would get any of it.")
    tombstones.entries.update(entries_while_paused(home, session, path) if path.is_file() else ())

    screened = _screened(tombstones, chain([first], chunks), selection.redacted)
    selected: Chunks = (_after(selection.since, chunk) for chunk in screened)
    if selection.pending:
        states = (legacy_plugin.state_folder(folder, selection.letta_home) for folder in folders)
        selected = _unsent(home, session, root, legacy_plugin.cursor(session, states), selected)
    return Inspection(session, project_name(root), selected, reader)


def _screened(tombstones: Tombstones, chunks: Chunks, redacted: bool) -> Chunks:
    has_hidden = False
    for chunk in chunks:
        whole = finish(tombstones.spare(chunk), redacted=redacted)
        kept = struck(whole, tombstones.strikes)
        has_hidden = has_hidden or len(kept) < len(chunk) or kept != whole or has_private(kept)
        yield without_retellings(kept) if has_hidden else kept


def _unsent(home: Home, name: str, root: str, plugin_cursor: int | None, chunks: Chunks) -> Chunks:
    with existing_store(home.journal) as store:
        session = sessions.named(store, name) if store else None
        for chunk in chunks:
            entries = [message.entry for message in chunk]
            sent = (
                journal.sent_entries(store, session.root if session else root, entries)
                if store
                else set()
            )
            rest = [message for message in chunk if message.entry not in sent]
            yield rest if plugin_cursor is None else _after(plugin_cursor, rest)


def _after(position: int, messages: list[Message]) -> list[Message]:
    return [m for m in messages if m.position > position and m.kind not in ASIDES]
