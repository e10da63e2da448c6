"""Secrets in HTTP headers."""

import re
from collections.abc import Iterator

from subcon.redaction.looks import is_placeholder, reads_as_words
from subcon.redaction.spans import Span
from subcon.redaction.triggers import matches

_AUTHORIZATIONS = (
    rb"""authorization\\?["'`]?\]?[ \t]{0,9}[:=,][ \t]{0,9}\\?["'`]?"""
    rb"([a-z][a-z-]{1,15}[ ]{1,9})?+([\w.~+/=:-]{6,}+)",
    rb"bearer( )([\w.~+/=-]{20,}+)",
)
_COOKIE_HEADER = rb"""cookie["']?: ["']?([^\n"']++)"""
_COOKIE = re.compile(rb"=([^\s;]{16,}+)")


def header_spans(data: bytes, lowered: bytes) -> Iterator[Span]:
    for pattern in _AUTHORIZATIONS:
        for _, header in matches(pattern, lowered):
            token = data[header.start(2) : header.end(2)]
            # After a scheme, only a plain word is prose. Without one, any words are.
            is_word = token.isalpha() and token[1:].islower()
            is_prose = reads_as_words(token) and (is_word or not header[1])
            if not is_prose and not is_placeholder(token):
                yield Span(*header.span(2))
    for _, header in matches(_COOKIE_HEADER, lowered):
        yield from (Span(*cookie.span(1)) for cookie in _COOKIE.finditer(data, *header.span(1)))
