"""Backing a history up, and carrying it to another machine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import BinaryIO

from subcon.clients.registry import CLIENTS
from subcon.core.archive.format import (
    Forgotten,
    Header,
    Record,
    SessionRecord,
    is_export,
    read_records,
    write_records,
)
from subcon.core.archive.merging import Merged, Merger, placer
from subcon.core.archive.writing import records_of
from subcon.core.capture.history import OnProgress
from subcon.core.capture.live import catch_up
from subcon.core.capture.tombstones import Tombstones, add_tombstones, load_tombstones
from subcon.core.services.erasure import Erasure, memory_to_cut, record_erasure
from subcon.core.services.maintenance import maintain
from subcon.core.workspace import Workspace
from subcon.errors import SubconError
from subcon.files import replacing
from subcon.store import journal, pins, sessions
from subcon.store.database import snapshot


@dataclass
class _Survey:
    home: str = ""
    roots: set[str] = field(default_factory=set)
    tombstones: Tombstones = field(default_factory=Tombstones)


def export(workspace: Workspace, target: Path | BinaryIO, root: str | None) -> int:
    """One project, or all. Returns how many sessions were written."""
    if isinstance(target, Path):
        if target.exists() and not (target.is_file() and is_export(target)):
            raise SubconError(f"{target} exists and is no export, so it was left as it is.")
        if not target.parent.is_dir():
            raise SubconError(f"There is no folder {target.parent}.")
        with replacing(target) as file:
            return export(workspace, file, root)
    catch_up(workspace)
    with snapshot(workspace.store):
        chosen = [s for s in sessions.oldest_first(workspace.store, root=root) if s.messages]
        if root and not (chosen or pins.read(workspace.store, root)):
            raise SubconError(f"subcon has nothing under {root}.")
        write_records(target, records_of(workspace, sorted(chosen), root))
    return len(chosen)


def import_file(
    workspace: Workspace, source: BinaryIO, into: str | None, on_progress: OnProgress
) -> Merged:
    """`into` is the project here for a file of one project."""
    merged, name = Merged(), source.name
    with _seekable(source) as file:
        survey = _survey(read_records(file, name))
        roots, size = survey.roots, file.tell()
        if into and len(roots) > 1:
            raise SubconError(f"{name} holds {len(roots)} projects, so --project cannot take it.")
        catch_up(workspace)  # or a turn that is due to an agent could come in as history
        _forget_too(workspace, survey.tombstones, merged)
        place: Callable[[str], str] = (
            (lambda root: into) if into else placer(workspace, survey.home)
        )

        def reported() -> Iterator[Record]:
            for record in read_records(file, name):
                if isinstance(record, SessionRecord):
                    on_progress(file.tell(), size)
                yield record

        Merger(workspace, load_tombstones(workspace.home), place, merged).merge(reported(), size)
    return merged


@contextmanager
def _seekable(source: BinaryIO) -> Iterator[BinaryIO]:
    """An export is read twice, which a pipe cannot be."""
    if source.seekable():
        yield source
        return
    with TemporaryFile() as copy:
        copyfileobj(source, copy)
        yield copy


def _survey(records: Iterator[Record]) -> _Survey:
    """Read the whole file, before anything is changed."""
    survey = _Survey()
    for record in records:
        match record:
            case Header():
                survey.home = record.home
            case Forgotten():
                survey.tombstones.update(
                    Tombstones(record.sessions, record.entries, record.strikes, record.lines)
                )
            case SessionRecord() if record.client not in CLIENTS:
                raise SubconError(f"This subcon does not know {record.client!r}. Upgrade it.")
            case SessionRecord():
                survey.roots.add(record.project)
    return survey


def _forget_too(workspace: Workspace, theirs: Tombstones, merged: Merged) -> None:
    home, store = workspace.home, workspace.store
    news = theirs.beyond(load_tombstones(home))
    memory = memory_to_cut(store, Erasure(news))
    merged.erased = sum(sessions.named(store, name) is not None for name in news.sessions)
    merged.unpinned = sum(item.table == "pins" for item in memory)
    if merged.erased or memory or journal.sessions_holding(store, (s.entry for s in news.strikes)):
        record_erasure(home, Erasure(news))
        maintain(home, workspace.settings)
    else:
        add_tombstones(home, news)
