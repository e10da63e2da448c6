"""Telling a secret from code that only talks about one.

`password = getpass()` and `password: swordfish` have the same shape. When in doubt, a value is
taken for a secret: a needless mask costs a word, and a missed one costs the password.
"""

import re

_WORD = re.compile(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PLACEHOLDER = re.compile(
    rb"""\$[({] | \$\w*(?:pass|pw|secret|token|key)\w*\Z | \$(?-i:[A-Z_][A-Z0-9_]*)\Z
      | %\(?\w*\)?s\Z | %\w+%
      | \{\{ | \{[\w.\[\]'"()]*\} | <[\w -]+>?\Z | \[(?:redacted|private)
      | (?:your|my)[_ -] .* here\Z | your[_ -] | [*x.\#_-]*\Z | .*\.\.\.\Z
      | \#[0-9a-f]{6}\Z | [,)][ ]
      | (?:true|false|null|none|nil|undefined|yes|no|on|off|required|optional|string|str|bytes
         |int|number|bool|boolean|any|text|include|omit|same-origin|write|read|await|new|lambda
         |function|password|secret|token)\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_LOCATION = re.compile(rb"(?:~|\.{0,2})/[\w.-]{1,30}(?:/[\w.-]{1,30})+\Z|https?://[^@?]*\Z")
_IDENTIFIER = re.compile(rb"[!&*@]{0,2}[A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*+)*+")
_RECEIVER = re.compile(rb"(?:self|this|process|os|env|config|settings|options|args|req|var)\.")
_HASH_OR_UUID = re.compile(
    rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{40}|[0-9a-f]{64}"
)

_PASSWORDS = (b"password", b"passwd", b"passphrase", b"secret")
_VAGUE = {b"key", b"keys", b"token", b"pass", b"pwd", b"credential", b"credentials"}
_RUN_TOGETHER = {b"apikey", b"secretkey", b"accesskey", b"privatekey", b"authtoken", b"accesstoken"}
# Words that make a vague name a credential's, and words that suggest otherwise.
_SECRET_KINDS = set(
    b"api access secret private auth signing encryption master license app client service refresh"
    b" bearer bot account db admin root smtp mysql jwt deploy webhook".split()
)
_PLAIN_KINDS = set(
    b"primary foreign sort cache partition idempotency page next eos bos pad unk cls sep mask max"
    b" is has".split()
)
_QUALIFIERS = set(
    b"prod production staging dev test live local old new value confirm base hex b v".split()
)
# A name that ends in one of these is about a secret, and does not hold it.
_PROPERTIES = set(
    b"id ids name file path dir url uri endpoint length len size type kind format algorithm alg"
    b" header field label prefix pattern ttl expiry expires expiration timeout count limit policy"
    b" var env ref arn version enabled required error message prompt class method".split()
)


def is_placeholder(value: bytes) -> bool:
    """A reference, an example or a path, which stands where a secret would."""
    return len(value) < 3 or bool(_PLACEHOLDER.match(value) or _LOCATION.match(value))


def is_code(label: bytes, value: bytes, rest_of_line: bytes) -> bool:
    """Is this unquoted value an expression? `label` is its name with the operator."""
    if is_variable_setting(label):
        return False
    if value[:1] in b"([{":
        return True
    if not (name := _IDENTIFIER.match(value)):
        return False
    tail = value[name.end() :] + rest_of_line
    if tail[:1] in (b"(", b"[", b"<"):
        return value.endswith((b")", b"]", b"(", b"[")) or not re.search(rb"[0-9]", name[0])
    names_a_secret = any(map(_is_secret_word, _words(value)))
    is_argument = bool(re.match(rb"\s*[,)\]}:|=?+]|;\s*\Z| (?:if|or|and) ", tail))
    is_yaml_line = label.rstrip().endswith(b":") and not is_argument
    if tail.startswith(b").") or _RECEIVER.match(value):
        return True
    if names_a_secret and b"." in name[0] and not is_yaml_line:
        return True
    if name.end() < len(value.rstrip(b")]}!:")) or (len(value) >= 16 and not reads_as_words(value)):
        return False
    if re.search(rb"[0-9]", value):
        return False
    if is_argument or (re.search(rb"[.:>]", name[0]) and not is_yaml_line):
        return True
    if is_yaml_line:  # unless this is a type, or the name again
        is_type = value.endswith((b"Str", b"String", b"Type", b"Field", b"Key", b"Token"))
        return is_type or set(_words(value)) <= set(_words(label))
    return names_a_secret or (b" = " in label and (b"_" in value or not value.islower()))


def fits_name(label: bytes, value: bytes) -> bool:
    """The vaguer the name, the more the value itself has to look like a secret."""
    in_order = _words(re.split(rb"[^\w-]", label, maxsplit=1)[0])
    in_order = [word for word in in_order if word not in _QUALIFIERS]
    words = set(in_order)
    if not any(map(_is_secret_word, words)) or in_order[-1] in _PROPERTIES:
        return False
    is_noise = len(value) >= 16 and b" " not in value and not reads_as_words(value)
    if not (_is_secret_word(in_order[-1]) or is_variable_setting(label)):
        # As in `passwordAdmin` or `key_events`, the name may be about something else altogether.
        return is_noise or (_is_password(words) and bool(re.fullmatch(rb"\S*[0-9]\S*", value)))
    if _is_password(words):
        is_sentence = value.count(b" ") > 4 or value.lower().startswith((b"the ", b"a ", b"an "))
        return not is_sentence and not value.rstrip().endswith(b":")
    if words & {b"public", b"pub"} or b" " in value:
        return False
    if words & (_RUN_TOGETHER | _SECRET_KINDS):
        return len(value) >= 6 or b"pass" in words
    if words & _PLAIN_KINDS or value.isdigit():
        return is_noise and is_variable_setting(label)
    if is_variable_setting(label):
        return len(value) >= 6
    if words & {b"token", b"credential", b"credentials"}:
        return len(value) >= (12 if value.isalpha() and reads_as_words(value) else 6)
    if words & {b"pass", b"pwd"}:
        return len(value) >= 6 and not value.isalpha()
    return is_noise and not _HASH_OR_UUID.fullmatch(value)


def is_variable_setting(label: bytes) -> bool:
    """`NAME=`, after which even a bare word is the value itself."""
    return label.isupper() and label.endswith(b"=") and b" " not in label


def reads_as_words(value: bytes) -> bool:
    """Is it like `user-profile-v2` or `getAuthToken`, and not like noise?"""
    value = value[:200]
    in_words = sum(len(word) for word in _WORD.findall(value) if len(word) >= 2)
    runs = re.findall(rb"[0-9]+|[A-Z]+[a-z]*|[a-z]+", value)
    characters = sum(map(len, runs))
    return in_words >= 0.75 * characters and characters >= 3.3 * len(runs)


def _words(text: bytes) -> list[bytes]:
    return [word.lower() for word in _WORD.findall(text)]


def _is_secret_word(word: bytes) -> bool:
    return word.endswith(_PASSWORDS) or word in _VAGUE or word in _RUN_TOGETHER


def _is_password(words: set[bytes]) -> bool:
    return any(word.endswith(_PASSWORDS) for word in words)
