"""Secrets that are known by where they stand: `DB_PASSWORD=…`, `"token": "…"`, a header, a URL.

Each pattern starts with a literal, which lets the regex engine skip ahead at memory speed, and is
matched against a lower-case copy of the text.
"""

import re
from collections.abc import Iterator

from subcon.redaction.judgement import (
    fits_name,
    is_code,
    is_placeholder,
    is_variable_setting,
    reads_as_words,
)
from subcon.redaction.spans import Span

_SUFFIX = rb"[\w-]{0,30}+"
_OPERATOR = (
    rb"""(?:\\?["'`]?\]?(?:: ?[\w\[\]|]{1,30}+(?= ?= ?["']))?[ \t]{0,40}(?:=>|:=|=(?!=)|:(?!:))"""
    rb"""|["']?\n[^\n\x1e]{0,40}?\bvalue:"""  # as Kubernetes lists variables
    rb"|>(?=[^<>\s]{1,200}</))[ \t]{0,40}"
)
_WORDS = (b"pass", b"pwd", b"secret", b"token", b"key", b"credential")
_NAMES = (
    *(re.compile(word + _SUFFIX + _OPERATOR) for word in _WORDS),
    re.compile(rb"--(?:[a-z]{1,20}-){0,2}(?:password|secret|token|api-key) (?!-)"),
)
_NAME_BACKWARDS = re.compile(rb"[A-Za-z0-9_-]*")
_VALUE = re.compile(
    rb"""\\"(?P<escaped>[^"\\\n]++)
      | [bru]?(?:"{3}|'{3})\s*+(?P<triple>[^"'\n\x1e]++)
      | [bru]?"(?P<double>(?:[^"\\\n]|\\.)*+)
      | [bru]?'(?P<single>[^'\n]*+)
      | `(?P<ticked>[^`\n]++)`
      | [|>][+-]?\n(?:[ ]*+[0-9]++(?:\t|\xe2\x86\x92))?[ ]++(?P<block>\S++)
      | (?P<bare>(?:[^\s"'`\\<\x1e]|\\(?![n"])|<(?!/))++)""",
    re.VERBOSE,
)
_NEXT_ARGUMENT = re.compile(rb"[&;,][\w-]{1,40}=")
_MORE_WORDS = re.compile(rb"(?: [\w!@$%^&*+-]+){1,4}(?=[ \t]*(?:#|\n|\Z))")
_REST_OF_LINE = re.compile(rb"[^\n#]{0,200}")

_HEADERS = (
    re.compile(
        rb"""authorization\\?["'`]?\]?[ \t]{0,9}[:=,][ \t]{0,9}\\?["'`]?"""
        rb"([a-z][a-z-]{1,15}[ ]{1,9})?+([\w.~+/=:-]{6,}+)"
    ),
    re.compile(rb"(bearer )([\w.~+/=-]{20,}+)"),
)
_URL_LOGIN = re.compile(rb"""://[^\s/:@"'<>]{0,100}+:([^\s/"'<>]{1,200})@[\w\[]""")
_COOKIE_HEADER = re.compile(rb"""cookie["']?: ["']?([^\n"']++)""")
_COOKIE = re.compile(rb"=([^\s;]{16,}+)")


def assignment_spans(data: bytes, lowered: bytes) -> Iterator[Span]:
    for pattern in _NAMES:
        yield from _named_values(data, pattern.finditer(lowered))
    for pattern in _HEADERS:
        for header in pattern.finditer(lowered):
            token = data[header.start(2) : header.end(2)]
            # After a scheme, only a plain word is prose. Without one, any words are.
            is_word = token.isalpha() and token[1:].islower()
            is_prose = reads_as_words(token) and (is_word or not header[1])
            if not is_prose and not is_placeholder(token):
                yield Span(*header.span(2))
    for login in _URL_LOGIN.finditer(data):
        if not is_placeholder(login[1]):
            yield Span(*login.span(1))
    for header in _COOKIE_HEADER.finditer(lowered):
        yield from (Span(*cookie.span(1)) for cookie in _COOKIE.finditer(data, *header.span(1)))


def _named_values(data: bytes, names: Iterator[re.Match[bytes]]) -> Iterator[Span]:
    covered = 0
    for name in names:
        if name.start() < covered or not (value := _VALUE.match(data, name.end())):
            continue
        before = _NAME_BACKWARDS.findall(data[max(0, name.start() - 60) : name.start()][::-1])[0]
        if data.endswith(b":param ", 0, name.start() - len(before)):
            continue
        if span := _secret_in(data, before[::-1] + data[name.start() : name.end()], value):
            covered = span.end
            yield span
        elif len(value[0]) > 500:
            covered = value.end()  # reading it again for each name in it would be quadratic


def _secret_in(data: bytes, label: bytes, found: re.Match[bytes]) -> Span | None:
    form = found.lastgroup or 0
    value, start = found[form], found.start(form)
    if form == "bare":
        if not is_variable_setting(label):
            value = _NEXT_ARGUMENT.split(value, maxsplit=1)[0]
        value = value.rstrip(b",;")
    if is_placeholder(value) or not fits_name(label, value):
        return None
    end = start + len(value)
    if form == "bare":
        rest = _REST_OF_LINE.match(data, end)
        if not label.endswith(b">") and is_code(label, value, rest[0] if rest else b""):
            return None
        words = _MORE_WORDS.match(data, end) if label.endswith(b": ") else None
        if words and fits_name(label, value + words[0]):
            end = words.end()  # an unquoted passphrase
    return Span(start, end)
