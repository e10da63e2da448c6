"""Hiding secrets in text. Everything that is stored or sent passes through here first."""

import os
import re
from collections.abc import Iterator, Sequence

from subcon.markup import clean
from subcon.redaction.assignments import assignment_spans
from subcon.redaction.columns import column_spans
from subcon.redaction.formats import format_spans
from subcon.redaction.forms.search import named_spans, triggered_spans
from subcon.redaction.headers import header_spans
from subcon.redaction.names import find_names
from subcon.redaction.private import private_spans
from subcon.redaction.spans import BOUNDARY, Span

# A server password has no shape to know it by, but we hold the value.
OWN_KEYS = ("LETTA_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_SHORTEST_OWN_KEY = 8
_MOST_PASSES = 5


def redact(text: str, *, keep_lines: bool = False) -> str:
    return redact_all([text], keep_lines=keep_lines)[0]


def redact_all(texts: Sequence[str], *, keep_lines: bool = False) -> list[str]:
    """Clean and redact texts in one scan. `keep_lines` leaves line numbers as they were."""
    # Cleaning comes first, so that a colour code inside a secret cannot disguise it.
    results = [clean(text) for text in texts]
    # A mask can bring a name and a value together, so what changed is read again until it
    # settles. That way, redacting a stored text once more changes nothing.
    unsettled = list(range(len(results)))
    for _ in range(_MOST_PASSES):
        if not unsettled:
            break
        masked = _mask([results[index] for index in unsettled], keep_lines)
        changes = {i: text for i, text in zip(unsettled, masked, strict=True) if text != results[i]}
        for index, text in changes.items():
            results[index] = text
        unsettled = list(changes)
    return results


def _mask(texts: list[str], keep_lines: bool) -> list[str]:
    data = BOUNDARY.join([text.encode() for text in texts])
    spans = sorted(_find_spans(data), key=lambda span: (span.start, -span.end))
    if not spans:
        return texts
    pieces: list[bytes] = []
    done = 0
    for start, end, mask in spans:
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
    yield from header_spans(data, lowered)
    yield from triggered_spans(data, lowered)
    names = list(find_names(data, lowered))
    yield from assignment_spans(data, names)
    yield from named_spans(data, names)
    yield from column_spans(data, names)
    for variable in OWN_KEYS:
        key = os.fsencode(os.environ.get(variable, "").strip())
        if len(key) >= _SHORTEST_OWN_KEY:
            yield from (Span(*match.span()) for match in re.finditer(re.escape(key), data))
