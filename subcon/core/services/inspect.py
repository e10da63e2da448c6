"""A session as an agent would get it, read offline and changing nothing."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from subcon.core import legacy_plugin
from subcon.core.capture.tombstones import Tombstones, load_tombstones, off_entries
from subcon.core.capture.transcripts import all_transcripts, identify, session_name
from subcon.core.projects import current_folder, project_name, project_of
from subcon.core.services.lookup import known_sessions, only_match
from subcon.errors import SubconError
from subcon.home import Home
from subcon.redaction.kingfisher import read_ahead
from subcon.redaction.spans import masks_in
from subcon.store import journal, sessions
from subcon.store.database import existing_store
from subcon.transcript import documents, listings
from subcon.transcript.finish import characters_in, finish
from subcon.transcript.reader import BUFFER_BYTES, MAX_LINE_BYTES, Reader
from subcon.values import ASIDES, Message

Format = Literal["xml", "json", "text"]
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
    reader: Reader | None  # None if the transcript is gone and the journal stands in

    def render(self, form: Format) -> Iterator[str]:
        if form == "xml":
            return documents.session_update(self.session, self.project, self.chunks)
        return listings.as_json(self.chunks) if form == "json" else listings.as_text(self.chunks)

    def statistics(self) -> dict[str, object]:
        roles = Counter({"user": 0, "assistant": 0, "system": 0})
        tools: Counter[str] = Counter()
        characters = masks = 0
        for message in chain.from_iterable(self.chunks):
            roles[documents.role_of(message)] += 1
            tools.update([message.tool] * (message.kind == "call"))
            characters += len(documents.text_of(message))
            masks += masks_in(message.text)
        return {
            "session_id": self.session,
            "entries": self.reader.parsed if self.reader else None,
            "damaged_lines": self.reader.damaged if self.reader else None,
            "messages": roles.total(),
            **roles,
            "characters": characters,
            "redactions": masks,
            "tools": dict(tools.most_common()),
        }

    def warnings(self) -> Iterator[str]:
        """Complete only once the chunks have been read."""
        if self.reader is None:
            yield "The transcript is gone, so this is the journal's copy."
            return
        if self.reader.damaged:
            yield f"{self.reader.damaged} damaged line(s); whole records in them were kept."
        if self.reader.oversized:
            yield f"Skipped {self.reader.oversized} line(s) over {MAX_LINE_BYTES // 2**20} MB."


@contextmanager
def inspect(home: Home, target: str | None, selection: Selection) -> Iterator[Inspection]:
    """`target` is a file, the start of a session id, `-`, or None for this project's newest."""
    with ExitStack() as stack:
        source = Path("stdin") if target == "-" else _find(home, target)
        if isinstance(source, Path):
            file = (
                sys.stdin.buffer
                if target == "-"
                else stack.enter_context(source.open("rb", BUFFER_BYTES))
            )
            yield _from_transcript(home, source, file, selection)
        else:
            store = stack.enter_context(existing_store(home.journal))
            if not store or not (session := sessions.named(store, source)):
                raise SubconError(f"Session {source} is no longer in the journal.")
            chunks = journal.read(store, session.id, unsent=selection.pending)
            kept = (_after(selection.since, chunk) for chunk in chunks)
            yield Inspection(session.name, project_name(session.root), kept, None)


def _find(home: Home, target: str | None) -> Path | str:
    """A transcript, or the name of a session that only the journal still has."""
    if target is None:
        return _newest(home, project_of(current_folder()))
    path = Path(target)
    if (
        len(target) > 100
        or path.suffix
        or len(path.parts) > 1
        or (path.exists() and not path.is_dir())
    ):
        return path
    on_disk = {path.stem: path for path in all_transcripts()}
    name = only_match(target, {*on_disk, *known_sessions(home, target)})
    return on_disk.get(name, name)


def _newest(home: Home, root: str) -> Path | str:
    forgotten = load_tombstones(home).sessions
    for path in reversed(all_transcripts()):
        name, folder = identify(path)
        if folder and name not in forgotten and project_of(Path(folder)) == root:
            return path
    with existing_store(home.journal) as store:
        for session in sessions.latest(store, root, 1) if store else ():
            return session.name
    raise SubconError(f"{root} has no sessions yet. Name a transcript file or a session id.")


def _from_transcript(home: Home, path: Path, file: BinaryIO, selection: Selection) -> Inspection:
    reader = Reader(file)
    chunks = reader.chunks()
    first = next(chunks)  # the heading needs what the first records say
    if reader.is_foreign:
        raise SubconError(f"{path} is not a transcript: it holds no JSON lines in UTF-8.")
    session = session_name(path, reader)
    root = project_of(Path(reader.folders[0]) if reader.folders else current_folder())
    tombstones = load_tombstones(home)
    if session in tombstones.sessions:
        raise SubconError(f"Session {session} was forgotten, so no agent would get any of it.")
    tombstones.entries.update(off_entries(home, session, path) if path.is_file() else ())

    screened = _screened(tombstones, chain([first], chunks))
    selected: Chunks = (_after(selection.since, chunk) for chunk in screened)
    if selection.pending:
        folders = (
            legacy_plugin.state_folder(folder, selection.letta_home) for folder in reader.folders
        )
        selected = _unsent(home, session, root, legacy_plugin.cursor(session, folders), selected)
    if selection.redacted:
        selected = read_ahead(selected, characters_in)
    finished = (finish(chunk, redacted=selection.redacted) for chunk in selected)
    return Inspection(session, project_name(root), finished, reader)


def _screened(tombstones: Tombstones, chunks: Chunks) -> Chunks:
    has_hidden = False
    for chunk in chunks:
        kept, has_hidden = tombstones.screen(chunk, has_hidden)
        yield kept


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
