"""How much a value looks like a secret, wherever it stands."""

import re
from enum import IntEnum


class Look(IntEnum):
    """From least to most like a secret. The weaker its context, the higher a value must rank."""

    NOTHING = 0  # $TOKEN, <password>, Password is required
    PHRASE = 1  # correct horse battery, root
    WORD = 2  # swordfish, 123456
    COMPOUND = 3  # blue_horse, base64-encoded
    ODD = 4  # hunter2, p@ssword
    DIGEST = 5  # a UUID, or as many hex digits as a commit id has
    NOISE = 6  # sixteen or more random characters


_WORD = re.compile(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PLACEHOLDER = re.compile(
    rb"""\$[({] | \$[\w:]*(?:pass|pw|secret|token|key)\w*\Z | \$(?-i:[A-Z_][A-Z0-9_]*|[a-z_]+)\Z
      | %\(?\w*\)?[sqv]\Z | %\w+% | <%  | \#\{ | !(?:vault|ref|sub|secret)\Z
      | \{\{ | \{[\w.\[\]'"()]*\}?(?<![0-9])\Z | <[\w :|/-]+>?\Z | \[(?:redacted|private)
      | (?:your|my)[_ -] .* here\Z | (?:[a-z]+[_-])?your[_ -] | [*x.\#_-]*\Z | [a-z_-]+x{4,}\Z
      | .*(?:\.\.\.|\xe2\x80\xa6) | \#[0-9a-f]{6}\Z | [,)][ ] | \[[a-z _-]+\]\Z
      | (?:[\d.]+:)?\d+:\d+(?:/tcp|/udp)?\Z | __\w+__\Z | :?\*{3} | \{\w*\}:\{\w*\}\Z
      | .*(?: \\[wd][*+\\\]] | \[[^\[\]]{0,40}(?:a-z|0-9) | \(\?[P:] )
      | (?:[a-z]+[_-])?(?:test|development|example|fake|dummy|mock|sample)(?:[_-][a-z]+)?
        [_-](?:key|token)\Z
      | (?-i:[A-Z_]*(?:PASSWORD|SECRET|TOKEN|_KEY|_PASS)[A-Z_]*)\Z
      | (?:true|false|null|none|nil|undefined|yes|no|on|off|required|optional|string|str|bytes
         |int|number|bool|boolean|any|text|include|omit|same-origin|write|read|await|new|lambda
         |function|pass|password|secret|token|value|redacted|hidden|masked|empty|unset|set|n/a
         |missing|invalid|incorrect|wrong|expired|unchanged|hashed|encrypted|enabled|disabled
         |inherit|prompt|todo|tbd)\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_LOCATION = re.compile(
    rb"(?:~|\.{0,2})/[\w.-]{1,30}(?:/[\w.-]{1,30})+\Z|(?:https?|op|vault|file)://[^@?]*\Z|arn:aws"
)
# What an interface calls the field, in the languages whose word for it is plain ASCII.
_LABEL = re.compile(
    rb"passwor[dt]|kennwort|wachtwoord|senha|palavra-passe|passord|adgangskode|salasana|heslo"
    rb"|parol[ae]|lozinka|contrasenya|sandi|geheim(?:nis)?|se[cg]re[td]o",
    re.IGNORECASE,
)
_SENTENCE_WORD = re.compile(
    rb"\b(?:the|an?|is|are|was|be|must|should|can|cannot|not|no|to|too|of|for|from|in|with|and|or"
    rb"|your?|see|same|use|used|at|de|if|only|required|optional|characters|chars|passwords?)\b",
    re.IGNORECASE,
)
_DIGEST = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{40}|[0-9a-f]{64}")
# Digits and symbols are what set a password apart from prose, but these have them too.
_NOTATION = re.compile(
    rb"""[\w./@-]+\.(?:[a-z]{1,4}|proto|local|internal)(?:[:\#]L?[\d:-]+)?  # a file, host or email
      | [\w.:&*@]+(?:\(.*\)|\[.*\]|<.*>|[(\[][\w.]*)                        # a call or a type
      | (?:[A-Za-z_.-]+\d{0,2}/)+[A-Za-z_.*-]*                             # a path
      | [\^~<>=v]*\d+[.:-]\d+(?:[.:/+TZ-][\w.:/+-]*)?                      # a version, time or port
      | [A-Z]{2,8}-[\d-]+ | [A-Za-z]*\#\d{1,5} | [@\#][a-z_/-]+            # a ticket or a handle
      | (?:[a-z_.-]{4,}|[A-Z_]{4,})=[\w./:-]+                              # a setting
      | [\^\[(].*[$\])}*+]                                                 # a pattern""",
    re.VERBOSE,
)
_TERM = re.compile(
    rb"""(?<![a-z0-9])(?:
        (?:base|sha|md|utf|aes|rsa|[hrep]s|pkcs|pbkdf|oauth|u?int|float|ipv|tls|http|fido|wpa|rfc)
            -?\d{1,4}(?:url)?
      | argon2i?d? | ed25519 | x\.?509 | v\d+ | 2fa | i18n | k8s | s3 | ec2 | e2e | auth0
      | 1password | \d+\+?-?(?:[smhdkx]|ms|[kmg]i?b|px|st|nd|rd|th|(?:bit|byte|char|character|digit
                                |second|min|minute|hour|day|word)s?)
    )(?![a-z0-9])""",
    re.VERBOSE | re.IGNORECASE,
)
_ODDITY = re.compile(rb"[0-9]|[!@#$%^&*+?~][A-Za-z]")
# Enough to judge by, and it keeps the patterns above cheap on a value of any length.
_SAMPLE = 200


def look_of(value: bytes) -> Look:
    value = value[:_SAMPLE]
    if is_placeholder(value) or _is_message(value):
        return Look.NOTHING
    if b" " in value or len(value) < 6:
        return Look.PHRASE
    if value.isdigit():
        return Look.WORD
    if _DIGEST.fullmatch(value):
        return Look.DIGEST
    if _NOTATION.fullmatch(value):
        return Look.COMPOUND
    rest = _TERM.sub(b"", value)
    if len(rest) >= 16 and rest.isascii() and not reads_as_words(rest):
        return Look.NOISE
    if _is_odd(rest):
        return Look.ODD
    return Look.WORD if value.isalpha() and len(value) < 12 else Look.COMPOUND


def is_placeholder(value: bytes) -> bool:
    """A reference, an example or a path, which stands where a secret would."""
    return len(value) < 3 or bool(_PLACEHOLDER.match(value) or _LOCATION.match(value))


def reads_as_words(value: bytes) -> bool:
    """Is it like `user-profile-v2` or `getAuthToken`, and not like noise?"""
    value = value[:_SAMPLE]
    in_words = sum(len(word) for word in _WORD.findall(value) if len(word) >= 2)
    runs = re.findall(rb"[0-9]+|[A-Z]+[a-z]*|[a-z]+", value)
    characters = sum(map(len, runs))
    return in_words >= 0.75 * characters and characters >= 3.3 * len(runs)


def words_in(text: bytes) -> list[bytes]:
    return [word.lower() for word in _WORD.findall(text)]


def _is_message(value: bytes) -> bool:
    """Is it written for a person to read, as a label or an error is?"""
    if not value.isascii() and not _ODDITY.search(value):
        return True
    if b" " not in value:
        return bool(_LABEL.fullmatch(value))
    is_passphrase = _ODDITY.search(value) or (value.istitle() and value.count(b" ") > 1)
    is_capitalised = value[:1].isupper() and not is_passphrase
    is_sentence = value.count(b" ") > 5 or value.rstrip().endswith((b":", b".", b"?"))
    return is_capitalised or is_sentence or bool(_SENTENCE_WORD.search(value))


def _is_odd(value: bytes) -> bool:
    if not _WORD.search(value):
        return False
    if not value.isalpha() or len(value) < 10:
        return bool(_ODDITY.search(value))
    vowels = len(value) - len(value.translate(None, b"aeiouAEIOU"))
    return not reads_as_words(value) or (vowels < len(value) / 5 and not value[1:].islower())
