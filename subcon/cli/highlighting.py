"""Colouring the structure of a printed session."""

import re

from subcon.cli.terminal import has_colour, styled

# User text is escaped in the XML and in the JSON, so it can never match there.
_STRUCTURE = {
    "xml": r"<[^<>]*>",
    "json": r'"(?:role|text|index|uuid|timestamp)":',
    "text": r"(?m)^\[(?:user|assistant|system)\]$",
}


def highlighted(text: str, form: str) -> str:
    if not has_colour():
        return text
    return re.sub(_STRUCTURE[form], lambda match: styled(match[0], "tag"), text)
