"""What a passage is worth to a later session, whatever that asks. The index holds it."""

from subcon.values import PROSE, Kind

SATURATION = 1.2  # BM25's k1
_LENGTH_BIAS = 0.5  # and its b
_USUAL_CHARACTERS = 200

_BY_USER = 1.2
_REASON = 1.2
_OPENING = 1.15  # a message leads with its point
_SECOND_HAND = 0.8
_NARRATION = 0.7
_MACHINE = 0.6
_PASTE_OFFSET = 600
_MOST_MARKS, _MARK_SHARE = 5, 0.02

_REASONS = (
    *("because", "root cause", "the cause", "caused", "the reason", "so that", "instead"),
    *("the issue", "the problem", "the bug", "the fix", "decided", "settled"),
    *("never", "always", "must", "should", "don't", "do not"),
)
_OPENERS = ("i'll ", "i will ", "let's ", "now let", "now update", "now add", "now run")
_INTENTS = ("let me ", "now i'll ", "now i need ")


def worth(kind: Kind, offset: int, text: str, *, is_code: bool) -> float:
    """Conclusions, reasons and the user's words count for more, narration and code for less."""
    if is_code or kind not in PROSE:
        return _MACHINE
    lowered, factor = text.lower(), 1.0
    if kind in ("prompt", "answer"):
        factor = _SECOND_HAND if offset > _PASTE_OFFSET or _looks_pasted(text) else _BY_USER
    elif kind == "report":
        factor = _SECOND_HAND
    elif is_narration(kind, offset, text):
        factor = _NARRATION
    if _has_any(lowered, _REASONS):
        factor *= _REASON
    return factor * (_OPENING if offset == 0 else 1)


def brevity(text: str) -> float:
    """BM25's allowance for length: a long passage holds a word more easily by chance."""
    length = 1 - _LENGTH_BIAS + _LENGTH_BIAS * len(text) / _USUAL_CHARACTERS
    return (SATURATION + 1) / (1 + SATURATION * length)


def is_narration(kind: Kind, offset: int, text: str) -> bool:
    """Does it only announce what Claude is about to do?"""
    if kind != "reply" or offset > 0:
        return False
    lowered = text.lower()
    announces = lowered.endswith(":") or lowered.startswith(_OPENERS) or _has_any(lowered, _INTENTS)
    return announces and not _has_any(lowered, _REASONS)


def _looks_pasted(text: str) -> bool:
    """Logs and code are full of marks that sentences have few of."""
    return sum(map(text.count, ":=/_()[]{}")) > _MOST_MARKS + len(text) * _MARK_SHARE


def _has_any(text: str, cues: tuple[str, ...]) -> bool:
    return any(map(text.__contains__, cues))
