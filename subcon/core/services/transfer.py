"""Backing a history up, and carrying it to another machine."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from subcon.clients.registry import CLIENTS
from subcon.core.archive.format import (
    Forgotten,
    Header,
    MessageRecord,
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
from subcon.core.capture.tombstones import add_tombstones, load_tombstones
from subcon.core.services.erasure import Erasure, memory_to_cut, record_erasure
from subcon.core.services.maintenance import maintain
from subcon.core.workspace import Workspace
from subcon.errors import SubconError
from subcon.files import replacing
from subcon.redaction.redact import redact_all
from subcon.store import journal, pins, sessions
from subcon.store.database import snapshot


@dataclass
class _Survey:
    home: str = ""
    roots: set[str] = field(default_factory=set)
    sessions: set[str] = field(default_factory=set)  # forgotten
    entries: set[str] = field(default_factory=set)  # likewise
    struck: dict[str, list[str]] = field(default_factory=dict)  # what is left of some of those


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
        chosen = [s for s in sessions.matching(workspace.store, root=root) if s.messages]
        if root and not (chosen or pins.read(workspace.store, root)):
            raise SubconError(f"subcon has nothing under {root}.")
        write_records(target, records_of(workspace, sorted(chosen), root))
    return len(chosen)


def import_file(
    workspace: Workspace, path: Path, into: str | None, on_progress: OnProgress
) -> Merged:
    """`into` is the project here for a file of one project."""
    merged = Merged()
    with path.open("rb") as file:
        survey = _survey(read_records(file, path))
        roots = survey.roots
        if into and len(roots) > 1:
            raise SubconError(f"{path} holds {len(roots)} projects, so --project cannot take it.")
        catch_up(workspace)  # or a turn that is due to an agent could come in as history
        tombstones = load_tombstones(workspace.home)
        merged.erased = _forget_too(workspace, survey)
        place: Callable[[str], str] = (
            (lambda root: into) if into else placer(workspace, survey.home)
        )
        size = path.stat().st_size

        def reported() -> Iterator[Record]:
            for record in read_records(file, path):
                if isinstance(record, SessionRecord):
                    on_progress(file.tell(), size)
                yield record

        Merger(workspace, tombstones, place, merged).merge(reported())
    return merged


def _survey(records: Iterator[Record]) -> _Survey:
    """Read the whole file, before anything is changed."""
    survey = _Survey()
    for record in records:
        match record:
            case Header():
                survey.home = record.home
            case Forgotten():
                survey.sessions.update(record.sessions)
                survey.entries.update(record.entries)
            case SessionRecord() if record.client not in CLIENTS:
                raise SubconError(f"This subcon does not know {record.client!r}. Upgrade it.")
            case SessionRecord():
                survey.roots.add(record.project)
            case MessageRecord() if record.entry in survey.entries:
                survey.struck.setdefault(record.entry, []).append(record.text)
    return survey


def _forget_too(workspace: Workspace, theirs: _Survey) -> int:
    """Returns how many stored sessions that erases."""
    home, store = workspace.home, workspace.store
    ours = load_tombstones(home)
    erasure = Erasure(list(theirs.sessions - ours.sessions.keys()), theirs.entries - ours.entries)
    for entry in journal.entries_held(store, erasure.entries):
        erasure.rewrites[entry] = redact_all(theirs.struck.get(entry, []))
    stored = [name for name in erasure.sessions if sessions.named(store, name)]
    if stored or erasure.rewrites or memory_to_cut(store, erasure):
        record_erasure(home, erasure)
        maintain(home, workspace.settings)
    else:
        add_tombstones(home, erasure.sessions, erasure.entries)
    return len(stored)
