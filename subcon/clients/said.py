"""What means the same in every client's transcript."""

import json
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from subcon.transcript.own_output import LEFT_OUT, is_own_output, own_command
from subcon.values import Said

OWN_TOOLS = "mcp__subcon__"
MOST_TURNS = 200  # that a rewind can be seen to reach back
_MOST_OPEN_CALLS = 500
_COMMITTING = r"git\b.*\b(?:commit|cherry-pick|revert)\b"
_COMMIT = r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] "


class OpenCall(NamedTuple):
    """What a parser remembers of a call until its result comes."""

    tool: str = "unknown"
    purpose: Literal["", "subcon", "commit"] = ""


def tool_call(tool: str, call: str, summary: str, command: str = "") -> tuple[Said, OpenCall]:
    """`command` is what it runs in a shell, if anything."""
    commit = re.search(_COMMITTING, command[:2000])
    run = command[: commit.end()] if commit else command  # a commit's message may name subcon
    if own := "subcon" if tool.startswith(OWN_TOOLS) else own_command(run):
        return Said("call", own, tool, call), OpenCall(tool, "subcon")
    return Said("call", summary, tool, call), OpenCall(tool, "commit" if commit else "")


def tool_result(opened: OpenCall, call: str, text: str, *, is_error: bool) -> Said:
    result = Said("error" if is_error else "result", text, opened.tool, call)
    if opened.purpose == "subcon" or is_own_output(text):
        return result._replace(text=LEFT_OUT)
    if opened.purpose == "commit":
        return result._replace(commits=tuple(re.findall(_COMMIT, text)))
    return result


def keep_open(calls: dict[str, OpenCall], call: str, opened: OpenCall) -> None:
    calls[call] = opened
    if len(calls) > _MOST_OPEN_CALLS:
        del calls[next(iter(calls))]


def compact(arguments: bytes | str) -> str:
    """JSON on one line, with its text readable. Nothing, if it is no JSON."""
    text = arguments.decode(errors="replace") if isinstance(arguments, bytes) else arguments
    try:
        return json.dumps(json.loads(text), ensure_ascii=False, separators=(",", ":"))
    except (ValueError, RecursionError):
        return ""


def todos(open_items: Iterable[str]) -> Said:
    return Said("todos", "\n".join(" ".join(item.split()) for item in open_items))


def answered(question: str, answer: str) -> str:
    """After its question, without which "the second one" would mean nothing."""
    return f"(Asked: {' '.join(question.split())}) {answer}".rstrip()


def rewind(turns: int, first_entry: str) -> Said:
    text = f"[The user rewound the session. The last {turns} turn(s) are undone.]"
    return Said("rewind", text, call=first_entry)
