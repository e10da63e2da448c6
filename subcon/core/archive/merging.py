"""Adding the records of an export to the store. What is there already stays as it is."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from subcon.core.agent_choice import claude_agent
from subcon.core.archive.format import BlockRecord, MessageRecord, PinRecord, Record, SessionRecord
from subcon.core.archive.parts import Part, finished
from subcon.core.capture.ingest import LOCK
from subcon.core.capture.titles import offer_titles
from subcon.core.capture.tombstones import Tombstones, tombstones_of, without_retellings
from subcon.core.projects import Project
from subcon.core.whereabouts import joined_to
from subcon.core.workspace import Workspace
from subcon.markup import one_line
from subcon.redaction.redact import redact
from subcon.store import agents, blocks, index, intake, outbox, pins, sessions
from subcon.store.analysis import Analysis, Content
from subcon.store.blocks import Block
from subcon.store.database import transaction
from subcon.store.refiling import rebased
from subcon.transcript.strikes import struck
from subcon.values import Message

_MESSAGES_PER_PART = 2000
_FIELDS = attrgetter(*Message._fields)


@dataclass
class Merged:
    sessions: set[str] = field(default_factory=set)
    messages: int = 0
    pins: int = 0
    blocks: int = 0
    erased: int = 0  # sessions that the other side had forgotten
    unpinned: int = 0  # likewise
    missing_folders: set[str] = field(default_factory=set)
    excluded: set[str] = field(default_factory=set)  # folders


@dataclass
class Merger:
    workspace: Workspace
    tombstones: Tombstones  # for pins and blocks
    place: Callable[[str], str]  # from a project's root there to its root here
    merged: Merged

    def merge(self, records: Iterable[Record], size: int) -> None:
        """`size` is their file's."""
        with closing(finished(self._parts(records), size)) as ready:
            for parts, analyses in ready:
                with self.workspace.lock(LOCK):
                    self._add_parts(parts, analyses)

    def _parts(self, records: Iterable[Record]) -> Iterator[Part]:
        """Pins and blocks are added on the way."""
        session = None
        for is_message, group in groupby(records, lambda record: isinstance(record, MessageRecord)):
            if is_message and session:
                yield from self._parts_of(session, group)
            for record in () if is_message else group:
                if isinstance(record, SessionRecord):
                    session = record
                elif isinstance(record, PinRecord | BlockRecord):
                    self._add_memory(record)

    def _parts_of(self, record: SessionRecord, messages: Iterable[Record]) -> Iterator[Part]:
        if project := self._project(record.project, record.folder):
            for chunk in _chunks(messages):
                given = [_message(item, record.project, project.root) for item in chunk]
                yield Part(record, project, given, {item.entry for item in chunk if item.sent})

    def _project(self, root: str, folder: str) -> Project | None:
        """None if it is excluded here."""
        here = self.place(root)
        project = Project(rebased(folder, root, here), here, (root,))
        if project.is_excluded(self.workspace.settings.exclude):
            self.merged.excluded.add(project.folder)
            return None
        return project

    def _add_parts(self, parts: list[Part], analyses: Mapping[Content, Analysis]) -> None:
        # They are read now, since something may have been forgotten while the import ran.
        tombstones = tombstones_of(
            self.workspace,
            [part.record.session_id for part in parts],
            [message for part in parts for message in part.messages],
        )
        kept = [part for part in parts if part.record.session_id not in tombstones.sessions]
        with transaction(store := self.workspace.store):
            index.update(store, [self._add_part(part, tombstones) for part in kept], analyses)

    def _add_part(self, part: Part, tombstones: Tombstones) -> int:
        """Returns its session's id."""
        store, (record, project, whole, sent) = self.workspace.store, part
        messages = struck(tombstones.spare(whole), tombstones.strikes)
        is_cut = messages != whole
        session = sessions.ensure(
            store, record.session_id, record.client, project.root, project.folder
        )
        is_hidden_here = session.has_hidden or is_cut
        if is_hidden_here or record.has_hidden:
            sessions.mark_hidden(store, session.id)
        # What the other side has hidden, it has kept out of titles and summaries itself.
        retells = is_hidden_here and not record.has_hidden
        added = intake.append(store, session, without_retellings(messages) if retells else messages)
        outbox.mark_entries_sent(store, session.id, sent)
        if not (is_cut or retells):
            title = one_line(redact(record.title))
            sessions.offer_title(store, session.id, title, record.title_rank, replaces=False)
        else:
            offer_titles(store, session, added)
        sessions.set_attended(store, session.id, session.attended or record.attended)
        if parent := record.parent and sessions.named(store, record.parent):
            sessions.set_parent(store, session.id, parent.id)
        if added:
            self.merged.sessions.add(session.name)
            self.merged.messages += len(added)
            if not os.path.isdir(session.root):
                self.merged.missing_folders.add(session.root)
        return session.id

    def _add_memory(self, record: PinRecord | BlockRecord) -> None:
        store, project = (
            self.workspace.store,
            record.project and self._project(record.project, record.project),
        )
        if project is None:
            return
        root = project.root if project else ""
        text = record.text if isinstance(record, PinRecord) else record.value
        text, created = redact(text), record.created if isinstance(record, PinRecord) else 0
        for place in (record.project, root):
            text = self.tombstones.spare_lines(text, place, created)
        if not text.strip():
            return
        with transaction(store):
            if isinstance(record, PinRecord):
                self.merged.pins += pins.add(store, pins.new(root, text, record.created))
                return
            agent = agents.ensure(store, claude_agent()).id
            if not dict(blocks.read(store, agent, root)).get(record.label):
                blocks.edit(store, agent, root, Block(record.label, text))
                self.merged.blocks += 1


def placer(workspace: Workspace, their_home: str) -> Callable[[str], str]:
    """A project that is not here is looked for at the same place below this user's home folder."""

    @cache
    def place(root: str) -> str:
        at_home = rebased(root, their_home, str(Path.home())) if their_home else root
        here = at_home if not os.path.isdir(root) and os.path.isdir(at_home) else root
        return joined_to(workspace.home, here) or here

    return place


def _chunks(records: Iterable[Record]) -> Iterator[list[MessageRecord]]:
    """An entry is stored whole or not at all, so no chunk ends inside one."""
    chunk: list[MessageRecord] = []
    for record in records:
        if isinstance(record, MessageRecord):
            if len(chunk) >= _MESSAGES_PER_PART and record.entry != chunk[-1].entry:
                yield chunk
                chunk = []
            chunk.append(record)
    yield chunk


def _message(record: MessageRecord, their_root: str, root: str) -> Message:
    message = Message(*_FIELDS(record))
    if not message.files:
        return message
    return message._replace(files=tuple(rebased(path, their_root, root) for path in message.files))
