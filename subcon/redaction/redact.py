"""Hiding secrets in text. Everything that is stored or sent passes through here first."""

import os
import re
from collections.abc import Iterator, Sequence

from subcon.markup import clean
from subcon.redaction.assignments import assignment_spans
from subcon.redaction.formats import format_spans
from subcon.redaction.private import private_spans
from subcon.redaction.spans import BOUNDARY, Span

# A server password has no shape to know it by, but we hold the value.
OWN_KEYS = ("LETTA_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_SHORTEST_OWN_KEY = 8


def redact(text: str, *, keep_lines: bool = False) -> str:
    return redact_all([text], keep_lines=keep_lines)[0]


def redact_all(texts: Sequence[str], *, keep_lines: bool = False) -> list[str]:
    """Clean and redact texts in one scan. `keep_lines` leaves line numbers as they were."""
    if not texts:
        return []
    # Cleaning comes first, so that a colour code inside a secret cannot disguise it.
    data = BOUNDARY.join([clean(text).encode() for text in texts])
    pieces: list[bytes] = []
    done = 0
    for start, end, mask in sorted(_find_spans(data), key=lambda span: (span.start, -span.end)):
        if end <= done:
            continue
        if start >= done:
            pieces += (data[done:start], mask)
        pieces.append(_structure(data[max(start, done) : end], keep_lines))
        done = end
    pieces.append(data[done:])
    # A span may swallow the newlines of a boundary, but never the byte between them.
    parts = (b"\n" + b"".join(pieces) + b"\n").split(BOUNDARY.strip(b"\n"))
    return [part.removeprefix(b"\n").removesuffix(b"\n").decode(errors="replace") for part in parts]


def _structure(hidden: bytes, keep_lines: bool) -> bytes:
    """What must outlive the hidden bytes: boundaries between texts, and perhaps line ends."""
    return re.sub(rb"[^\x1e\n]+" if keep_lines else rb"[^\x1e]+", b"", hidden)


def _find_spans(data: bytes) -> Iterator[Span]:
    lowered = data.lower()
    yield from private_spans(lowered)
    yield from format_spans(data)
    yield from assignment_spans(data, lowered)
    for variable in OWN_KEYS:
        key = os.fsencode(os.environ.get(variable, "").strip())
        if len(key) >= _SHORTEST_OWN_KEY:
            yield from (Span(*match.span()) for match in re.finditer(re.escape(key), data))
