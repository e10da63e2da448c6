"""Checking that a saved offset still means what it did. Hooks use this too, so it stays light."""

import zlib
from pathlib import Path
from typing import BinaryIO, NamedTuple

BUFFER_BYTES = 2**18  # lines are long, and the default buffer would piece each one together
_WINDOW = 65536


class Anchor(NamedTuple):
    """A byte offset, with a checksum of the bytes that lead up to it."""

    offset: int = 0
    checksum: int = 0

    def holds_in(self, file: BinaryIO) -> bool:
        return anchor_at(file, self.offset) == self


def anchor_at(file: BinaryIO, offset: int) -> Anchor:
    start = file.seek(max(0, offset - _WINDOW))
    return Anchor(offset, zlib.crc32(file.read(offset - start)))


def anchor_at_end(path: Path | None) -> Anchor:
    """The end of a transcript. One that is not written yet ends at 0."""
    if not (path and path.is_file()):
        return Anchor()
    with path.open("rb") as file:
        return anchor_at(file, file.seek(0, 2))


def fingerprint(text: str) -> int:
    """Lets the worker recognise a reply that a hook saw, without the hook keeping its text."""
    return zlib.crc32(text.strip().encode(errors="replace"))
