"""Filing a project's history under another root."""

import os

from subcon.store import index, pins, sessions
from subcon.store.database import Store
from subcon.store.sessions import Session


def move(store: Store, old: str, new: str, *, with_paths: bool) -> int:
    """Join `old` to `new`. Returns how many sessions moved.

    `with_paths` also rewrites the folders and files that its sessions name.
    """
    moving = sessions.oldest_first(store, root=old)
    for session in moving:
        refile(
            store, session, new, rebased(session.folder, old, new) if with_paths else session.folder
        )
        if with_paths:
            store.execute(
                "UPDATE messages SET files = replace(files, ?, ?)"
                " WHERE session = ? AND files != ''",
                (old + os.sep, new + os.sep, session.id),
            )
    store.execute("DELETE FROM projects WHERE root = ?", (old,))
    store.execute(
        "INSERT INTO blocks SELECT agent, ?2, label, value FROM blocks WHERE project = ?1"
        " ON CONFLICT (agent, project, label)"
        " DO UPDATE SET value = excluded.value || char(10) || value",
        (old, new),
    )
    store.execute("DELETE FROM blocks WHERE project = ?", (old,))
    for table in ("block_history", "inbox", "injections"):
        store.execute(f"UPDATE {table} SET project = ? WHERE project = ?", (new, old))
    for pin in pins.read(store, old):
        if pin.project == old:
            pins.remove(store, pin)
            pins.add(store, pins.new(new, pin.text, pin.created))
    return sum(1 for session in moving if session.messages)


def refile(store: Store, session: Session, root: str, folder: str) -> None:
    """Record that a session now runs elsewhere, as when its project has been renamed."""
    project = sessions.ensure_project(store, root)
    with index.editing(store, [session.id] if project != session.project else []):
        store.execute(
            "UPDATE sessions SET project = ?, folder = ? WHERE id = ?",
            (project, folder, session.id),
        )


def rebased(path: str, old: str, new: str) -> str:
    return new + path[len(old) :] if (path + os.sep).startswith(old + os.sep) else path
