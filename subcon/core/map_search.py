"""Finding the conversation maps to migrate."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from subcon.core import plugin
from subcon.core.conversation_map import FILE_NAME
from subcon.core.projects import current_folder, is_excluded
from subcon.core.transcripts import all_transcripts, identify
from subcon.settings import Settings

_SKIPPED = {".git", "node_modules", ".venv", "venv"}


def places_to_search(settings: Settings, *, all_projects: bool) -> list[Path]:
    """The default: this project or LETTA_HOME, or every project in Claude Code's history."""
    folders = [str(current_folder())]
    if all_projects:
        started = {folder for path in all_transcripts() if (folder := identify(path)[1])}
        folders = sorted(
            f for f in started if os.path.isdir(f) and not is_excluded(settings.exclude, f)
        )
    places = []
    for folder in folders:
        if settings.letta_home:
            places.append(plugin.state_folder(folder, settings.letta_home))
        if all_projects or not settings.letta_home:
            # A session that was started in the home folder is no reason to walk all of it.
            is_vast = all_projects and Path.home().is_relative_to(folder)
            places.append(plugin.state_folder(folder, None) if is_vast else Path(folder))
    return list(dict.fromkeys(places))


def find_maps(places: Iterable[Path]) -> list[Path]:
    found = (path.resolve() for place in places for path in _maps_in(place.absolute()))
    return list(dict.fromkeys(found))


def project_folder(map_file: Path) -> Path:
    """The folder that holds the map's `.letta`."""
    is_in_place = map_file.parts[-3:-1] == (".letta", "claude")
    return map_file.parents[2] if is_in_place else map_file.parent


def _maps_in(place: Path) -> Iterator[Path]:
    if place.is_file():
        yield place
    for folder, subfolders, files in os.walk(place):
        subfolders[:] = [] if "pyvenv.cfg" in files else sorted(set(subfolders) - _SKIPPED)
        if FILE_NAME in files and Path(folder).parts[-2:] == (".letta", "claude"):
            yield Path(folder, FILE_NAME)
