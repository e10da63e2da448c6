"""Where Kingfisher's compiled rules are kept. With no such place, each load takes seconds."""

import os
import tempfile
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_PROBE = Path(__file__).with_name("probe.yml")


@cache
def cache_folder() -> Path | None:
    """Kingfisher passes over one that anyone else could write to, even through a folder above."""
    from kingfisher_sdk import Rules

    for folder in _candidates():
        if Rules([_PROBE], builtins=False, cache_dir=folder).cache_status != "bypassed":
            return folder
    return None


def _candidates() -> Iterator[Path]:
    if chosen := os.environ.get("KF_RULE_CACHE_DIR"):
        yield Path(chosen).absolute()
    import platformdirs

    yield platformdirs.user_cache_path("subcon", appauthor=False)
    yield Path(tempfile.gettempdir(), f"subcon-rules-{zlib.crc32(os.fsencode(Path.home())):x}")
