"""Running a migration's SQL."""

from _sqlite3 import Connection


def run_script(store: Connection, script: str) -> None:
    """Inside the caller's transaction, which `executescript` would commit."""
    for statement in script.split(";\n"):
        store.execute(statement)
