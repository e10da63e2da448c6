"""Messages as store format 1 held them, in today's kinds. For sessions whose transcript is gone."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Raw

from subcon.clients.claude_code.texts import BUILT_IN, INTERRUPTED, said_as_user
from subcon.clients.claude_code.tool_calls import said_by_call, said_by_result
from subcon.clients.said import OpenCall
from subcon.transcript.own_output import LEFT_OUT, own_command
from subcon.values import COMMAND_OUTPUT, Message, Said

_BUILT_IN = ("/compact", "/effort", "/model", "/rename", "/resume", "/add-dir", "/export", "/mcp")


def restate(messages: Iterable[Message]) -> Iterator[list[Message]]:
    """For each message, the one or more that it has become."""
    # Calls had no ids, so each result is paired with the oldest open call of its tool.
    calls: dict[str, deque[tuple[str, OpenCall]]] = defaultdict(deque)
    ran_subcon = False
    for message in messages:
        kind, text, tool = str(message.kind), message.text, message.tool
        if kind == "call":
            field = "command" if tool == "Bash" else "file_path"
            raw = Raw(msgspec.json.encode({field: text}))
            (call, *_), opened = said_by_call(tool, message.entry, raw)
            calls[tool].append((message.entry, opened))
            said = [call if call.files or opened.purpose else call._replace(text=text)]
        elif kind in ("result", "error"):
            id, opened = calls[tool].popleft() if calls[tool] else ("", OpenCall(tool))
            said = said_by_result(opened, id, text, is_error=kind == "error", details=Raw(b"null"))
        elif kind == "notice":
            is_own = ran_subcon and text.startswith(COMMAND_OUTPUT)
            is_cutoff = text.startswith((INTERRUPTED, "API Error"))
            said = [Said("cutoff" if is_cutoff else "event", LEFT_OUT if is_own else text)]
        else:
            said = _other(message)
        ran_subcon = said[0].kind == "command" and own_command(said[0].text) is not None
        yield [Message(message.entry, message.position, message.time, *parts) for parts in said]


def _other(message: Message) -> list[Said]:
    text = message.text
    if message.kind == "task-closed":
        return [Said("task-closed", "", call=text)]
    if message.kind != "prompt":
        return [Said("compaction" if message.tool == "compaction" else message.kind, text)]
    if text.startswith("!"):
        own = own_command(text)
        return [Said("command", f"!{own}" if own else text)]
    if text.partition(" ")[0] in _BUILT_IN:
        return [Said("event", BUILT_IN + text)]
    return said_as_user(text) or [Said("event", text)]
