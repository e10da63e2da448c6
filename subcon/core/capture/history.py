"""Importing the sessions that Claude Code already has on disk."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from subcon.core.capture.ingest import LOCK, Captured, Source, capture
from subcon.core.capture.live import catch_up
from subcon.core.capture.tombstones import load_tombstones
from subcon.core.capture.transcripts import all_transcripts, stamp_of
from subcon.core.sessions.state_file import read_state
from subcon.core.workspace import Workspace
from subcon.store import sessions

_BYTES_PER_LOCK = 128 * 2**20


OnProgress = Callable[[int, int], None]  # bytes done, bytes in all


def import_all(
    workspace: Workspace, on_progress: OnProgress = lambda done, total: None
) -> Captured:
    """Capture every transcript: as history, unless a hook has tied its session to an agent."""
    # Hooks' sessions come first, or a fork could take for history what its parent still owes.
    captured = catch_up(workspace)
    sizes = dict(_changed(workspace))
    total, done = sum(sizes.values()), 0

    def on_stored(size: int) -> None:
        nonlocal done
        done += size
        on_progress(done, total)

    for paths in _groups(sizes):
        with workspace.lock(LOCK):  # released between groups, so that live sessions get their turn
            unseen = (path for path in paths if not _is_hooked(workspace, path))
            capture(workspace, (Source(path.stem, path) for path in unseen), captured, on_stored)
    return captured


def _is_hooked(workspace: Workspace, path: Path) -> bool:
    return read_state(workspace.home, path.stem) is not None


def _changed(workspace: Workspace) -> Iterator[tuple[Path, int]]:
    stamps, forgotten = sessions.stamps(workspace.store), load_tombstones(workspace.home).sessions
    for path in all_transcripts():
        with suppress(FileNotFoundError):  # Claude Code deletes old transcripts as it starts
            if path.stem not in forgotten and stamps.get(path.stem) != stamp_of(path):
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
