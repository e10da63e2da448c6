"""The word that a user types in a prompt to keep the rest of a session out."""

import re

MARKER = "subcon:off"
# In backticks it is only being talked about.
_TYPED = rf"(?i)(?<![\w`]){MARKER}(?![\w`])"


def has_marker(prompt: str) -> bool:
    return MARKER in prompt.lower() and re.search(_TYPED, prompt) is not None
