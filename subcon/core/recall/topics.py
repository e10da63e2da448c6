"""What a prompt asks for."""

import re

from subcon.core.recall.common_words import is_small_talk
from subcon.markup import one_line
from subcon.values import Message

_DECORATION = r"\[(?:image|document|forgotten|Image #\d+)\]|\\(?=\n)"


def topic_of(message: Message) -> str:
    """On one line. Empty for small talk, and for any message but a prompt."""
    if message.kind != "prompt":
        return ""
    text = one_line(re.sub(_DECORATION, "", message.text[:2000]), 300)
    return "" if is_small_talk(text) else text
