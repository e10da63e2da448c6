from contextlib import closing

import pytest

from subcon.store.database import FORMAT, connect, migrate


@pytest.fixture
def store(tmp_path):
    with closing(connect(tmp_path / "journal.db")) as store:
        store.execute("PRAGMA synchronous = OFF")
        migrate(store, FORMAT)
        yield store
