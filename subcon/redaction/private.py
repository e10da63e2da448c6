"""Text that its author put between <private> tags."""

import re
from collections.abc import Iterator

from subcon.redaction.spans import PRIVATE_MASK, Span, end_of_text

_TAG = re.compile(rb"<(/?)private(?:[ \t][^<>\n]{0,200})?>")


def private_spans(lowered: bytes) -> Iterator[Span]:
    """Tags nest, and one that is never closed hides the rest of its text."""
    depth = start = limit = 0
    for tag in _TAG.finditer(lowered):
        if depth and tag.start() > limit:
            yield Span(start, limit, PRIVATE_MASK)
            depth = 0
        if not tag[1]:
            if not depth:
                start = tag.start()
                limit = limit if start < limit else end_of_text(lowered, start)
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield Span(start, tag.end(), PRIVATE_MASK)
    if depth:
        yield Span(start, limit, PRIVATE_MASK)
