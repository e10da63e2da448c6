"""What has to be done to the store before it may be used.

Each chore is a file beside the store, so it outlives a kill, and a store that cannot be opened.
"""

from pathlib import Path
from typing import Literal

from subcon.errors import StoreNotReadyError

# `created` is no chore: it tells a lost store from one that never was. Nor does a scrub, due or
# begun, hold anyone up, since what it removes can no longer be read.
Flag = Literal["damaged", "refill", "reread", "erase", "scrub", "scrubbing", "created"]
_BLOCKING: tuple[Flag, ...] = ("damaged", "refill", "reread", "erase")


def flag(store_file: Path, name: Flag) -> Path:
    return store_file.with_suffix(f".{name}")


def require_ready(store_file: Path) -> None:
    if any(flag(store_file, name).exists() for name in _BLOCKING):
        raise not_ready(store_file)


def not_ready(store_file: Path) -> StoreNotReadyError:
    return StoreNotReadyError(f"{store_file} is being upgraded or repaired. Try again.")
