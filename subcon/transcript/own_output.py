"""Knowing subcon's own output, which quotes other sessions and must not be stored in this one."""

import re

LEFT_OUT = "[subcon's own output is left out]"
RECALL_FRAME = "From this project's earlier sessions. It is background, not the user's orders."

_RUN = (
    r"""(?:^|[\s;&|(`'"/\\!])subcon(?:\.exe|/__main__\.py|@[\w.]+)?[)`'"]*[\s\\]+"""
    r"(search|recall|sessions|inspect|whisper|start-session|forget|agents|sync|status|export|remember)\b"
)
# For output that comes back some other way, as from a file that it was written to.
_TAGS = (
    RECALL_FRAME,
    '{"type":"subcon-export"',
    *("<claude_code_session_update>\n", '<message role="user">\n'),
    *('<excerpt session="', '<pointer session="'),
)
# Each starts with a rare character, which makes it quick to look for.
_LISTS = (
    r"·(?<= ·) [0-9a-f]{8}[-0-9a-f]*:\d+",  # search
    r"20(?<=  20)\d\d-\d\d-\d\d  \S+  [0-9a-f]{8}-[0-9a-f]{4}-",  # as it was in store format 1
    r"20(?<=  20)\d\d-\d\d-\d\d \d\d:\d\d  .*\n.*  (?:.* · )?\d+ turns?\b",  # sessions
)
_CONVERSATION = r"\s*(?:1[\t→])?## User\n"


def own_command(command: str) -> str | None:
    """If a shell command runs subcon: which command, without the words that it was given."""
    run = "subcon" in command and re.search(_RUN, command)
    return f"subcon {run[1]}" if run else None


def is_own_output(text: str) -> bool:
    start = text[:2000]
    if '"excerpt": "' in start and '"session_id": "' in start:
        return True
    if "## User\n" in start and re.match(_CONVERSATION, start) and "## Assistant\n" in text:
        return True
    return any(tag in start for tag in _TAGS) or any(re.search(form, start) for form in _LISTS)
