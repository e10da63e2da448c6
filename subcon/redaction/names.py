"""Names that a secret may stand under: `DB_PASSWORD`, `apiKey`, "access token"."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from subcon.redaction.looks import Look, words_in

# Each costs a pass over all text, so words share one where they share letters to start from.
_STEMS = tuple(
    re.compile(stem + rb"[\w-]{0,30}+")
    for stem in (
        rb"p(?:ass(?!e[ds]|ing)(?<!--- pass)(?<!/etc/pass)|w|sk)",
        rb"cre(?:t(?<=secret)|d)",
        rb"ke(?:n(?<=token)(?!s\b|iz|_?usage)|y(?!word|board))",
        rb"uth(?<=auth)(?:tok|(?![a-z]))",
    )
)
# Read from right to left: the start of the name, then the word before it.
_BACKWARDS = re.compile(rb"([\w-]*+)(?:[ .]([A-Za-z]++))?")
_LONGEST_START = 60

_PASSWORDS = (b"password", b"passwort", b"passwd", b"passphrase")
_SHORT_FOR_PASSWORD = {b"pass", b"pw", b"pwd"}
_PASSWORD_SETTINGS = set(
    b"psk requirepass masterauth rootpw bindpw storepass keypass srcstorepass deststorepass"
    b" sshpass dbpass dbpw dbpwd".split()
)
_RUN_TOGETHER = set(
    b"apikey authtok secretkey accesskey privatekey authkey authtoken accesstoken apitoken".split()
)
_VAGUE = set(b"key keys token auth credential credentials creds".split())
_SECRET_WORDS = _SHORT_FOR_PASSWORD | _PASSWORD_SETTINGS | _RUN_TOGETHER | _VAGUE

# Words that make a vague name a credential's, and words that suggest otherwise.
_SECRET_KINDS = set(
    b"api access secret private auth signing encryption master license app client service refresh"
    b" bearer bot account db admin root smtp mysql jwt deploy webhook preshared shared wifi".split()
)
_PLAIN_KINDS = set(
    b"primary foreign sort cache partition idempotency page next eos bos pad unk cls sep mask max"
    b" is has get fetch find load read delete existing proxy fastcgi uwsgi grpc".split()
)
_PUBLIC = {b"public", b"pub"}
# In prose, these belong to the name that they precede.
_KINDS = _SECRET_KINDS | _PUBLIC | {b"cache", b"primary"}
# `forgotPassword` more often names a message or a route than a password.
_ACTIONS = set(
    b"forgot reset change enter show hide invalid wrong weak missing update toggle repeat".split()
)
_QUALIFIERS = set(
    b"prod production staging dev test live local old new value confirm base hex b v data".split()
)
# A name that ends in one of these is about a secret, and does not hold it.
_PROPERTIES = set(
    b"id ids name file path dir url uri endpoint length len size type kind format algorithm alg"
    b" header field label prefix pattern ttl expiry expires expiration timeout count limit policy"
    b" var env ref arn version enabled required error message prompt class method stdin usage"
    b" encryption encoder regex".split()
)


class Name(NamedTuple):
    start: int
    end: int
    needs: Look  # the least that a value under this name must look like
    is_explicit: bool  # unlike "key" or "pass", it means a credential wherever it is written

    @property
    def needs_in_prose(self) -> Look:
        if self.is_explicit:
            return self.needs
        # "Pass" and "key" are followed by commit ids often enough.
        return Look.DIGEST if self.needs < Look.ODD else Look.NOISE


def find_names(data: bytes, lowered: bytes) -> Iterator[Name]:
    stems = {found.end(): found.start() for stem in _STEMS for found in stem.finditer(lowered)}
    for end, stem_start in sorted(stems.items()):
        before = data[max(0, stem_start - _LONGEST_START) : stem_start]
        head, previous = _BACKWARDS.findall(before[::-1])[0]
        start = stem_start - len(head)
        is_variable = data.startswith(b"=", end) and data[start:end].isupper()
        kind = previous[::-1].lower()
        if weight := _weigh(data[start:end], kind if kind in _KINDS else None, is_variable):
            yield Name(start, end, *weight)


def is_secret_word(word: bytes) -> bool:
    return word in _SECRET_WORDS or word.endswith((*_PASSWORDS, b"secret", b"token"))


@functools.lru_cache(maxsize=4096)
def _weigh(name: bytes, kind: bytes | None, is_variable: bool) -> tuple[Look, bool] | None:
    """The vaguer the name, the more the value itself has to look like a secret."""
    in_order = [word for word in words_in(name) if word not in _QUALIFIERS]
    if not any(map(is_secret_word, in_order)) or in_order[-1] in _PROPERTIES:
        return None
    words = set(in_order)
    if len(words) == 1 and kind:
        words.add(kind)
    is_password = any(word.endswith(_PASSWORDS) or word in _PASSWORD_SETTINGS for word in words)
    if not (is_secret_word(in_order[-1]) or is_variable):
        # As in `passwordAdmin` or `key_events`, the name may be about something else altogether.
        return (Look.ODD if is_password else Look.NOISE), False
    if is_password:
        return (Look.ODD if words & (_ACTIONS | _PLAIN_KINDS) else Look.PHRASE), True
    if words & _PUBLIC:
        return None
    if words & _PLAIN_KINDS:
        return (Look.DIGEST, False) if is_variable or b"access" in words else None
    return _weigh_vague(words, in_order[-1], is_variable)


def _weigh_vague(words: set[bytes], last: bytes, is_variable: bool) -> tuple[Look, bool]:
    has_kind = bool((words - {last}) & _SECRET_KINDS or words & _RUN_TOGETHER)
    if last == b"auth" or words & _ACTIONS:
        return Look.ODD, False
    if last in _SHORT_FOR_PASSWORD:
        if has_kind or (is_variable and len(words) > 1):
            return Look.PHRASE, True
        return (Look.WORD if is_variable else Look.ODD), last != b"pass"
    if last.endswith(b"secret"):
        return Look.PHRASE, has_kind or len(words) > 1
    if has_kind:
        return Look.WORD, True
    if words & {b"key", b"keys"}:
        return (Look.ODD if is_variable else Look.NOISE), False
    return (Look.WORD if is_variable else Look.COMPOUND), len(words) > 1
