"""What the `exclude` setting covers."""

from pathlib import Path

from subcon.core.capture.transcripts import all_transcripts, folders_of
from subcon.core.projects import Project, is_excluded
from subcon.core.whereabouts import find_project, known_roots, remember
from subcon.home import Home
from subcon.settings import Settings
from subcon.store import sessions
from subcon.store.database import existing_store


def excluded_projects(home: Home, settings: Settings, here: Project) -> list[str]:
    """The known projects, or parts of one, that it matches. They stay excluded if they move."""
    folders = {
        here.folder,
        *known_roots(home),
        *filter(lambda glob: Path(glob).is_dir() and Path(glob).is_absolute(), settings.exclude),
    }
    with existing_store(home.journal) as store:
        folders.update(sessions.projects(store).values() if store else ())
    folders.update(folders_of(all_transcripts()))
    found = (find_project(home, Path(folder)) for folder in folders)
    excluded = [project for project in found if project.is_excluded(settings.exclude)]
    for project in excluded:
        remember(home, project)
    return sorted({p.root if is_excluded(settings.exclude, p.root) else p.folder for p in excluded})
