"""The first half of capture: from a transcript to redacted messages. It needs no store."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import NamedTuple

import msgspec

from subcon.agent_ref import Destination
from subcon.core.capture.transcripts import Transcript, stamp_of
from subcon.core.projects import Project
from subcon.core.whereabouts import exclusion_test, find_project, remember
from subcon.home import Home
from subcon.store.analysis import Analysis, Content, analyses_of
from subcon.store.cursors import Bookmark
from subcon.transcript.finish import finish
from subcon.transcript.reader import Cursor, Reader
from subcon.values import ABOUT, Message

_UNWATCHED = (
    "Left out a session that ran while the hooks could not start, as it may have been off."
    " To capture it, run `subcon sync {}`."
)


class Source(NamedTuple):
    transcript: Transcript
    folder: str | None = None  # where the session was started, if a hook has said
    destination: Destination | None = None  # None makes it history
    hold_from: int | None = None  # a turn that starts here or later is still running
    vouched: float = 0  # until when a hook, or the user, has said that it may be stored
    opened: float = inf  # when a hook saw it start or resume
    has_stopped: bool = False  # a whole turn of its own has been captured


class Piece(NamedTuple):
    source: Source
    project: Project
    messages: list[Message]
    analyses: dict[Content, Analysis]
    bookmark: Bookmark
    size: int  # in the transcript
    is_attended: bool
    parent: str | None
    may_repeat: bool  # another session's turns, as a summary or the start of a fork does


class Problem(NamedTuple):
    text: str
    is_failure: bool = True  # or else it is only worth saying


Job = tuple[Source, Cursor]


@dataclass
class Reading:
    home: Home
    exclude: Sequence[str]
    is_dry_run: bool
    _projects: dict[tuple[str, str], Project] = field(default_factory=dict)

    def each(self, jobs: Sequence[Job]) -> Iterator[Piece | Problem]:
        is_excluded = exclusion_test(self.home, self.exclude)
        for source, cursor in jobs:
            try:
                yield from self._pieces(source, cursor, is_excluded)
            except OSError as error:
                yield Problem(f"Cannot read {source.transcript.path}: {error.strerror}.")

    def all(self, jobs: Sequence[Job]) -> list[Piece | Problem]:
        return list(self.each(jobs))

    def _pieces(
        self, source: Source, cursor: Cursor, is_excluded: Callable[[str], bool] | None
    ) -> Iterator[Piece | Problem]:
        client, _, path = source.transcript
        stamp = stamp_of(path)  # before reading, so that a later append changes it
        with client.open(path) as file:
            reader = client.reader(file, cursor)
            facts, project, offset = reader.facts, None, reader.offset
            vouched = max(source.vouched, facts.unwatched)
            is_early = not (offset and source.has_stopped)
            for raw in reader.chunks(hold_from=source.hold_from, is_excluded=is_excluded):
                folder = source.folder or next(iter(facts.folders), None)
                if not (folder or raw):
                    continue
                project = project or self._project(folder or str(path.parent), raw)
                if project.is_excluded(self.exclude):
                    return
                if facts.unwatched > vouched:
                    yield Problem(_UNWATCHED.format(path), is_failure=False)
                    return
                messages = finish(raw)
                is_copy = is_early and (facts.parent or _predate(raw, source.opened))
                yield Piece(
                    source,
                    project,
                    messages,
                    analyses_of(messages),
                    bookmark_of(reader, path, stamp if reader.at_end else ""),
                    reader.offset - offset,
                    facts.is_attended,
                    facts.parent,
                    may_repeat=bool(is_copy) or any(ABOUT in message.entry for message in raw),
                )
                offset = reader.offset
        yield from map(Problem, reader.problems(path))

    def _project(self, folder: str, messages: list[Message]) -> Project:
        branch = next((message.branch for message in messages if message.branch), "")
        if not (project := self._projects.get((folder, branch))):
            project = self._projects[folder, branch] = find_project(self.home, Path(folder), branch)
            if not self.is_dry_run:
                remember(self.home, project)
        return project


def bookmark_of(reader: Reader, path: Path, stamp: str) -> Bookmark:
    return Bookmark(str(path), stamp, msgspec.json.encode(reader.cursor()), reader.facts.unread)


def _predate(messages: list[Message], moment: float) -> bool:
    """A copied entry keeps its time. A title has none, and is no turn."""
    return any(m.time < moment and m.kind not in ("title", "name") for m in messages)
