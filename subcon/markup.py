"""Keeping text as text: inside XML, on a terminal and within a size."""

import re
from collections.abc import Sequence

TRUNCATED = "... [truncated]"

# Terminal escape sequences, then every character that XML 1.0 forbids or a terminal obeys.
_UNSAFE = (
    r"\x1b\[[0-?]*+[ -/]*+[@-~]|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\x1b[()][0-9A-B]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]"
)
# Any text with something unsafe in it has one of these bytes in its UTF-8 form.
_TELLTALES = bytes([*range(0x09), *range(0x0B, 0x20), 0x7F, 0xC2, 0xED, 0xEF])


def clean(text: str) -> str:
    """Text without escape sequences, control characters or half surrogate pairs."""
    data = text.encode(errors="surrogatepass")
    if len(data.translate(None, _TELLTALES)) == len(data):
        return text
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(_UNSAFE, "", text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def escape(text: str) -> str:
    """Escape text that is already clean, for use between XML tags."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def quote(text: str) -> str:
    """Any text as an XML attribute value, quotes included."""
    return '"' + escape(one_line(text)).replace('"', "&quot;") + '"'


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(clean(text[: limit * 20]).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def keep_start(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + TRUNCATED


def keep_ends(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}{TRUNCATED}\n{text[len(text) - half :]}"


def keep_newest(text: str, limit: int, earlier: Sequence[str] = ()) -> str:
    """The newest lines that fit, in their order.

    A line is as old as the number of `earlier` versions that had it. Of equals, the last is newest.
    """
    if len(text) <= limit:
        return text
    lines = text.split("\n")
    versions = [set(version.split("\n")) for version in earlier]
    ages = [sum(line in version for version in versions) for line in lines]
    by_age = sorted(range(len(lines)), key=lambda at: (not lines[at].strip(), ages[at], -at))
    kept, room = [], limit + 1
    for at in by_age:
        if (room := room - len(lines[at]) - 1) < 0:
            break
        kept.append(at)
    return "\n".join(lines[at] for at in sorted(kept)) or one_line(lines[by_age[0]], limit)


def utf8_length(text: str) -> int:
    """Length as Codex counts it, which is never less than Claude Code's count."""
    return len(text.encode(errors="replace"))


def utf16_length(text: str) -> int:
    """Length as Claude Code counts it."""
    return len(text.encode("utf-16")) // 2 - 1  # less its byte order mark
