"""Secrets that are known by the name they are given: `DB_PASSWORD=…`, `"token": "…"`.

Transcripts are full of code that only talks about secrets, so a value is hidden when the name
promises a secret and the value is neither code nor a placeholder.
"""

import re
from collections.abc import Iterator

from subcon.redaction.spans import Span

_SUFFIX = rb"(?:[_-]?(?:base|value|hex|b64|base64|prod|dev|test|old|new|[0-9]{1,2}))?"
_OPERATOR = rb"""\\?["'`]?\]?(?:: ?str)?[ \t]{0,40}(?:=>|:=|=(?!=)|:(?!:))[ \t]{0,40}"""
# One pattern a word, because a pattern that starts with a literal is many times faster.
_NAMES = tuple(
    re.compile(word + _SUFFIX + _OPERATOR)
    for word in (
        rb"pass(?:word|wd|phrase)?",
        rb"pwd",
        rb"secret",
        rb"token",
        rb"key",
        rb"credentials?",
    )
)
_FLAGS = re.compile(rb"--(?:[a-z]{1,20}-){0,2}(?:password|secret|token|api-key)[ ](?!-)")
_HEADERS = re.compile(
    rb"""authorization\\?["'`]?\]?[ \t]{0,9}[:=,][ \t]{0,9}\\?["'`]?"""
    rb"(?:(?:bearer|basic|token|digest|apikey|bot|negotiate)[ ]{1,9})?+"
)
_BEARER = re.compile(rb"bearer (?=[\w.~+/=-]{20})")
_URL_PASSWORD = re.compile(rb"""://[^\s/:@"'<>]{0,100}+:([^\s/"'<>]{1,200})@[\w\[]""")

_NAME_START = re.compile(rb"[A-Za-z0-9_.-]{0,60}")
_WORDS = re.compile(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_VALUE = re.compile(
    rb"""\\"(?P<escaped>[^"\\\n]++)
      | [bru]?"(?P<double>(?:[^"\\\n]|\\.)*+)
      | [bru]?'(?P<single>[^'\n]*+)
      | `(?P<ticked>[^`\n]++)`
      | [|>][+-]?\n[ ]++(?P<block>\S++)
      | (?P<bare>(?:[^\s"'`\\\x1e]|\\(?![n"]))++)""",
    re.VERBOSE,
)
_TOKEN = re.compile(rb"[\w.~+/=:-]{8,}")
_NEXT_ARGUMENT = re.compile(rb"[&;,][\w-]{1,40}=")

_PLACEHOLDER = re.compile(
    rb"""\$[({]|\$[A-Za-z_]+[0-9]?\Z|\$[A-Z_][A-Z0-9_]*\Z|\{\{|\{[\w.\[\]'"()]*\}|<[^>]*>|%\(?\w*\)?s\Z|%\w+%
      | \[(?:redacted|private) | (?:your|my)[_ -] .* (?:key|token|secret|password|here)\Z
      | [*x.\#_-]*\Z | .*\.\.\.\Z
      | (?:true|false|null|none|nil|undefined|yes|no|on|off|required|optional|string|str|bytes
         |int|number|bool|boolean|any|text|include|omit|same-origin|write|read|await|new
         |password|secret|token)\Z""",
    re.VERBOSE | re.IGNORECASE,
)
# A call, a subscript, an attribute, a collection or a generic type.
_CODE = re.compile(
    rb"[(\[{]|[!&*@]?[A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*+)*+"
    rb"""(?:[(\[<](?:\Z|.{0,200}[)\]>,]|[A-Za-z_.]*\Z)|(?<=[a-z_])!?\Z(?<![0-9]))"""
)
_PATH = re.compile(rb"(?:~|\.{0,2})/[\w.-]{1,30}(?:/[\w.-]{1,30})+\Z|https?://[^@?]*\Z")
_DIGEST = re.compile(
    rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\Z|[0-9a-f]{40}\Z|[0-9a-f]{64}\Z"
)

_PASSWORDS = {b"password", b"passwd", b"passphrase", b"secret"}
# Words that make a `key`, `token` or `pass` a credential, and words that rule that out.
_SECRET_KINDS = {
    *(b"api", b"access", b"secret", b"private", b"auth", b"signing", b"encryption", b"master"),
    *(b"license", b"app", b"client", b"service", b"refresh", b"bearer", b"bot", b"account"),
    *(b"db", b"admin", b"user", b"root", b"smtp", b"mysql", b"jwt", b"deploy", b"webhook"),
}
_PUBLIC_KINDS = {
    *(b"public", b"pub", b"primary", b"foreign", b"sort", b"cache", b"partition", b"idempotency"),
    *(
        b"page",
        b"next",
        b"eos",
        b"bos",
        b"pad",
        b"unk",
        b"cls",
        b"sep",
        b"mask",
        b"max",
        b"is",
        b"has",
    ),
}
_JOINED = {b"apikey", b"secretkey", b"accesskey", b"privatekey", b"authtoken", b"accesstoken"}


def assignment_spans(data: bytes, lowered: bytes) -> Iterator[Span]:
    for pattern in (*_NAMES, _FLAGS):
        covered = 0
        for name in pattern.finditer(lowered):
            # Reading a value again for each name inside it would take quadratic time.
            if name.start() >= covered and (value := _VALUE.match(data, name.end())):
                span = _secret_value(data, name, value)
                if span:
                    yield span
                if span or len(value[0]) > 500:
                    covered = span.end if span else value.end()
    for pattern in (_HEADERS, _BEARER):
        for header in pattern.finditer(lowered):
            token = _TOKEN.match(data, header.end(), header.end() + 8000)
            if token and not _PLACEHOLDER.match(token[0]) and not _is_words(token[0]):
                yield Span(*token.span())
    for url in _URL_PASSWORD.finditer(data):
        if not _PLACEHOLDER.match(url[1]):
            yield Span(*url.span(1))


def _secret_value(data: bytes, name: re.Match[bytes], found: re.Match[bytes]) -> Span | None:
    form = found.lastgroup or 0
    value, start = found[form], found.start(form)
    if form == "bare":
        value = _NEXT_ARGUMENT.split(value, maxsplit=1)[0].rstrip(b",;")
    if len(value) < 3 or _PLACEHOLDER.match(value) or _PATH.match(value):
        return None
    before = _NAME_START.match(data[max(0, name.start() - 60) : name.start()][::-1])
    label = (before[0][::-1] if before else b"") + data[name.start() : name.end()]
    # In `NAME=value`, and in a YAML line, a bare word is the value itself and not a variable.
    is_setting = label.isupper() and label.endswith(b"=") and b" " not in label
    if form == "bare" and not is_setting:
        value = value.rstrip(b")]}") if value[:1].isalnum() and b"(" not in value else value
        if _CODE.match(value) and not _is_plain_setting(data, label, value, found.end()):
            return None
    return Span(start, start + len(value)) if _fits_name(label, value, is_setting) else None


def _is_plain_setting(data: bytes, label: bytes, value: bytes, end: int) -> bool:
    """Is this a lone word that ends its line, as in `password: swordfish`?"""
    return (
        value.isalpha()
        and (value.islower() or not _is_words(value))
        and value.lower() not in label.lower()
        and b" = " not in label
        and data[end - 1 : end].isalpha()
        and data[end : end + 1] in (b"", b"\n")
    ) or (len(value) >= 20 and value.isalnum() and not _is_words(value))


def _fits_name(label: bytes, value: bytes, is_setting: bool) -> bool:
    """The vaguer the name, the more the value itself has to look like a secret."""
    words = {word.lower() for word in _WORDS.findall(label)}
    if any(word.endswith(tuple(_PASSWORDS)) for word in words):
        return value.count(b" ") < 6 and not value.endswith((b": ", b":"))
    if words & _PUBLIC_KINDS or b" " in value:
        return False
    if words & _JOINED or (words & _SECRET_KINDS and words & {b"key", b"token", b"pass", b"pwd"}):
        return len(value) >= 6 or b"pass" in words
    if words & {b"token", b"credential", b"credentials"} or (
        is_setting and words & {b"key", b"pass"}
    ):
        return len(value) >= 8 and (is_setting or not _is_words(value)) and not value.isdigit()
    if words & {b"key", b"pass", b"pwd"}:
        return len(value) >= 16 and not _is_words(value) and not _DIGEST.match(value)
    return False


def _is_words(value: bytes) -> bool:
    """Does it read as words, like `user-profile-v2` or `getAuthToken`, and not as noise?"""
    in_words = sum(len(word) for word in _WORDS.findall(value[:200]) if len(word) >= 3)
    runs = len(re.findall(rb"[0-9]+|[A-Z]+[a-z]*|[a-z]+", value[:200]))
    letters_and_digits = len(re.findall(rb"[A-Za-z0-9]", value[:200]))
    return in_words >= 0.75 * letters_and_digits and letters_and_digits >= 3.3 * runs
