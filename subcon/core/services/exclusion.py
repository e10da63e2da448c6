"""What the `exclude` setting covers."""

from contextlib import suppress
from pathlib import Path

from subcon.core.capture.transcripts import all_transcripts, started_in
from subcon.core.projects import Project
from subcon.core.whereabouts import find_project, known_roots, remember
from subcon.home import Home
from subcon.settings import Settings
from subcon.store import sessions
from subcon.store.database import existing_store


def excluded_projects(home: Home, settings: Settings, here: Project) -> list[str]:
    """The known projects that it matches. Each is remembered, to stay excluded if it moves."""
    folders = {
        here.folder,
        *known_roots(home),
        *filter(lambda glob: Path(glob).is_dir() and Path(glob).is_absolute(), settings.exclude),
    }
    with existing_store(home.journal) as store:
        folders.update(sessions.projects(store).values() if store else ())
    # Where a client keeps each project's transcripts in a folder, one of each says enough.
    samples = {t.path.parent if t.client.files_by_project else t.path: t for t in all_transcripts()}
    for transcript in samples.values():
        with suppress(OSError):
            folders.add(started_in(transcript) or here.folder)
    found = (find_project(home, Path(folder)) for folder in folders)
    excluded = [project for project in found if project.is_excluded(settings.exclude)]
    for project in excluded:
        remember(home, project)
    return sorted({project.root for project in excluded})
