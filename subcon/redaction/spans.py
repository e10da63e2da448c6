"""What every kind of detection reports."""

from typing import NamedTuple

# Texts are scanned together with this between them. Clean text never contains the byte.
BOUNDARY = b"\n\x1e\n"
SECRET_MASK = b"[REDACTED]"
PRIVATE_MASK = b"[private]"


class Span(NamedTuple):
    """Bytes to hide, and what to show in their place."""

    start: int
    end: int
    mask: bytes = SECRET_MASK


def masks_in(text: str) -> int:
    return text.count(SECRET_MASK.decode()) + text.count(PRIVATE_MASK.decode())


def end_of_text(data: bytes, position: int) -> int:
    """Where the text that holds `position` ends."""
    boundary = data.find(BOUNDARY, position)
    return len(data) if boundary < 0 else boundary
