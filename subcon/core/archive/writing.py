"""The store's contents as the records of an export."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from subcon.core.agent_choice import claude_agent
from subcon.core.archive.format import (
    VERSION,
    BlockRecord,
    Forgotten,
    Header,
    MessageRecord,
    PinRecord,
    Record,
    SessionRecord,
)
from subcon.core.capture.tombstones import load_tombstones
from subcon.core.workspace import Workspace
from subcon.store import agents, blocks, journal, outbox, pins, sessions
from subcon.store.sessions import Session

_ENTRIES_ON_A_LINE = 10_000


def records_of(workspace: Workspace, chosen: list[Session], root: str | None) -> Iterator[Record]:
    """The chosen sessions, with the pins and blocks of one project or of all."""
    store, tombstones = workspace.store, load_tombstones(workspace.home)
    yield Header(VERSION, str(Path.home()))
    yield Forgotten(tombstones.sessions, strikes=tombstones.strikes, lines=tombstones.lines)
    entries = sorted(tombstones.entries)
    for start in range(0, len(entries), _ENTRIES_ON_A_LINE):
        yield Forgotten(entries=set(entries[start : start + _ENTRIES_ON_A_LINE]))
    for session in chosen:
        yield SessionRecord(
            session_id=session.name,
            client=session.client,
            project=session.root,
            folder=session.folder,
            title=session.title,
            title_rank=session.title_rank,
            attended=bool(session.attended),
            has_hidden=bool(session.has_hidden),
            parent=sessions.get(store, session.parent).name if session.parent else None,
        )
        messages = chain.from_iterable(journal.read(store, session.id))
        for message, delivery in zip(messages, outbox.deliveries(store, session.id), strict=True):
            yield MessageRecord(*message, sent=bool(delivery.sent))
    # What holds for all projects is not one project's to give away.
    for pin in reversed(pins.read(store, root)):
        if root in (None, pin.project):
            yield PinRecord(pin.project, pin.text, pin.created)
    if agent := agents.find(store, claude_agent()):
        for project, block in blocks.every(store, agent.id):
            if root in (None, project):
                yield BlockRecord(project, *block)
