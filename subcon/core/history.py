"""Importing the sessions that Claude Code already has on disk."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from subcon.core.capture import LOCK, Captured, Source, capture
from subcon.core.notes import all_notes, read_note
from subcon.core.transcripts import all_transcripts, locate, stamp_of
from subcon.core.workspace import Workspace
from subcon.store import attachments, inbox, sessions
from subcon.store.database import refill_flag, transaction

_BYTES_PER_LOCK = 32 * 2**20

log = logging.getLogger(__name__)

OnProgress = Callable[[int, int], None]  # bytes done, bytes in all


def import_history(workspace: Workspace, captured: Captured, on_progress: OnProgress) -> None:
    """Capture the transcripts that no hook has seen. Those that one has are `catch_up`'s."""
    sizes = dict(_changed(workspace))
    total, done = sum(sizes.values()), 0

    def on_read(size: int) -> None:
        nonlocal done
        done += size
        on_progress(done, total)

    for paths in _groups(sizes):
        with workspace.lock(LOCK):  # released between groups, so that live sessions get their turn
            unseen = (path for path in paths if not _is_hooked(workspace, path))
            capture(workspace, (Source(path.stem, path) for path in unseen), captured, on_read)


def refill_if_new(workspace: Workspace) -> None:
    """Fill a store that replaces a lost one. The caller holds the capture lock.

    What was sent is no longer known, so all of it becomes history and none is sent again.
    """
    flag = refill_flag(workspace.home.journal)
    if not flag.exists():
        return
    notes = all_notes(workspace.home)
    sources = {path.stem: Source(path.stem, path) for path in all_transcripts()}
    for note in notes:
        if path := locate(Path(note.transcript)):
            sources[note.session] = Source(note.session, path, note.folder)
    captured = Captured()
    capture(workspace, sources.values(), captured)
    news = (
        f"The store was damaged or missing, so it was rebuilt from {len(captured.sessions)}"
        " transcripts. Turns that were still unsent can be sent with `subcon sync FILE`."
    )
    with transaction(workspace.store):
        for note in notes:
            if session := sessions.named(workspace.store, note.session):
                attachments.mark_handed_over(workspace.store, session.id)
        inbox.post(workspace.store, "notice", [news])
    log.warning("%s", news)
    flag.unlink()


def _is_hooked(workspace: Workspace, path: Path) -> bool:
    return read_note(workspace.home, path.stem) is not None


def _changed(workspace: Workspace) -> Iterator[tuple[Path, int]]:
    stamps = sessions.stamps(workspace.store)
    for path in all_transcripts():
        with suppress(FileNotFoundError):  # Claude Code deletes old transcripts as it starts
            if stamps.get(path.stem) != stamp_of(path):
                yield path, path.stat().st_size


def _groups(sizes: dict[Path, int]) -> Iterator[list[Path]]:
    group: list[Path] = []
    total = 0
    for path, size in sizes.items():
        group.append(path)
        total += size
        if total >= _BYTES_PER_LOCK:
            yield group
            group, total = [], 0
    if group:
        yield group
