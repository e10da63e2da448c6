"""Facts that the user has pinned, to one project or to all."""

import zlib
from typing import NamedTuple

from subcon.store.database import Store


class Pin(NamedTuple):
    id: str
    project: str
    text: str
    created: float


def new(project: str, text: str, created: float) -> Pin:
    return Pin(f"{zlib.crc32(ascii((project, text)).encode()):08x}", project, text, created)


def add(store: Store, pin: Pin) -> bool:
    """False if the project has that text already."""
    return bool(store.execute("INSERT OR IGNORE INTO pins VALUES (?, ?, ?, ?)", pin).rowcount)


def read(store: Store, root: str | None) -> list[Pin]:
    """Those that hold in one project, or all there are. Newest first."""
    rows = store.execute(
        "SELECT id, project, text, created FROM pins"
        " WHERE project IN ('', coalesce(?, project)) ORDER BY created DESC",
        (root,),
    )
    return [Pin(*row) for row in rows]


def remove(store: Store, pin: Pin) -> None:
    store.execute("DELETE FROM pins WHERE id = ?", (pin.id,))
