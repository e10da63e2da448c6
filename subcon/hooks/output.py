"""What a hook prints: one JSON object, or nothing."""

import json
import sys
from collections.abc import Sequence

from subcon.markup import one_line


def print_output(event: str, context: str, notices: Sequence[str]) -> None:
    """`context` is for Claude, and `notices` are for the user."""
    output: dict[str, object] = {}
    if context:
        output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
    if notices:
        output["systemMessage"] = one_line(f"subcon: {' | '.join(notices)}", 800)
    if output:
        sys.stdout.write(json.dumps(output) + "\n")  # all ASCII, so the locale cannot matter
        sys.stdout.flush()
