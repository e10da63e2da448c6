"""Telling an unquoted secret from code that only handles one.

`password = getpass()` and `password: swordfish` have the same shape. When in doubt, a value is
taken for a secret: a needless mask costs a word, and a missed one costs the password.
"""

import re

from subcon.redaction.looks import reads_as_words, words_in
from subcon.redaction.names import is_secret_word

_IDENTIFIER = re.compile(rb"[!&*@]{0,2}[A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*+)*+")
_RECEIVER = re.compile(rb"(?:self|this|process|os|env|config|settings|options|args|req|var)\.")
_TYPES = (b"Str", b"String", b"Bytes", b"Type", b"Field", b"Key", b"Token")


def is_code(label: bytes, value: bytes, rest_of_line: bytes) -> bool:
    """Is this unquoted value an expression? `label` is its name with the operator."""
    if is_variable_setting(label):
        return False
    if value[:1] in b"([{":
        return True
    if not (name := _IDENTIFIER.match(value)):
        return False
    tail = value[name.end() :] + rest_of_line
    if tail[:1] in (b"(", b"[", b"<", b"{"):
        return value[-1] in b"()[]{}" or not re.search(rb"[0-9]", name[0])
    names_a_secret = any(map(is_secret_word, words_in(value)))
    is_argument = bool(re.match(rb"\s*[,)\]}:|=?+]|;\s*\Z| (?:if|or|and) ", tail))
    is_yaml_line = label.rstrip().endswith(b":") and not is_argument
    is_chained = bool(re.match(rb"\)\.\w", tail))
    if is_chained or _RECEIVER.match(value):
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
        return value.endswith(_TYPES) or set(words_in(value)) <= set(words_in(label))
    return names_a_secret or (b" = " in label and (b"_" in value or not value.islower()))


def is_variable_setting(label: bytes) -> bool:
    """`NAME=`, after which even a bare word is the value itself."""
    return label.isupper() and label.endswith(b"=") and b" " not in label
