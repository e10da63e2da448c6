"""Finding the files to migrate."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from subcon.core import legacy_plugin
from subcon.core.capture.transcripts import all_transcripts, started_in
from subcon.core.letta.conversation_map import FILE_NAME
from subcon.core.migrate import claude_md
from subcon.core.projects import is_excluded
from subcon.settings import Settings

_SKIPPED = {".git", "node_modules", ".venv", "venv"}


class Found(NamedTuple):
    maps: list[Path]
    claude_mds: list[Path]  # those that have the plugin's section


def places_to_search(settings: Settings, here: str, *, all_projects: bool) -> list[Path]:
    """The default: this project or LETTA_HOME, or every project in Claude Code's history."""
    folders = [here]
    if all_projects:
        started = set(filter(None, map(started_in, all_transcripts())))
        folders = sorted(
            f for f in started if os.path.isdir(f) and not is_excluded(settings.exclude, f)
        )
    places = []
    for folder in folders:
        if settings.letta_home:
            places.append(legacy_plugin.state_folder(folder, settings.letta_home))
        if settings.letta_home and not all_projects:
            places.append(Path(folder, ".claude"))  # for its CLAUDE.md
        else:
            # A session that was started in the home folder is no reason to walk all of it.
            is_vast = all_projects and Path.home().is_relative_to(folder)
            places.append(legacy_plugin.state_folder(folder, None) if is_vast else Path(folder))
    return list(dict.fromkeys(places))


def search(places: Iterable[Path]) -> Found:
    maps: list[Path] = []
    projects: list[Path] = []
    for place in map(Path.absolute, places):
        maps += [place] if place.is_file() else []
        for folder, subfolders, files in os.walk(place):
            subfolders[:] = [] if "pyvenv.cfg" in files else sorted(set(subfolders) - _SKIPPED)
            projects += [Path(folder).parent] if os.path.basename(folder) == ".claude" else []
            if FILE_NAME in files and legacy_plugin.is_state_folder(Path(folder)):
                maps.append(Path(folder, FILE_NAME))
    maps = list(dict.fromkeys(map(_resolved, maps)))
    return Found(maps, claude_md.files_with_section([*projects, *map(project_folder, maps)]))


def _resolved(map_file: Path) -> Path:
    """Links above `.letta` only. The others are checked when the map is read."""
    project = project_folder(map_file)
    return project.resolve() / map_file.relative_to(project)


def project_folder(map_file: Path) -> Path:
    """The folder that holds the map's `.letta`."""
    return (
        map_file.parents[2] if legacy_plugin.is_state_folder(map_file.parent) else map_file.parent
    )
