"""What a record says: who spoke, and which words were theirs. Texts are still raw and uncut."""

import re
from collections.abc import Iterator

from subcon.transcript import tool_calls
from subcon.transcript.records import Content, Origin, Part, Record
from subcon.values import Kind

Said = tuple[Kind, str, str]  # kind, text, tool

_MOST_OPEN_CALLS = 500
_PLACEHOLDERS = {"image": "[image]", "document": "[document]"}
# What the client and its IDE plugins add to a prompt, in the user's name.
_CLIENT_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
_CLIENT_OUTPUT = ("<local-command-", "<user-prompt-submit-hook>")


def convert(record: Record, calls: dict[str, str]) -> Iterator[Said]:
    """The messages in a record. `calls` maps the ids of unanswered tool calls to their names."""
    if record.is_meta or record.is_sidechain:
        return
    if record.type == "assistant" and record.message:
        yield from _assistant(record, record.message.content, calls)
    elif record.type == "user" and record.message:
        yield from _user(record, record.message.content, calls)
    elif record.type == "attachment" and (queued := record.attachment):
        if queued.type == "queued_command" and not queued.is_meta:
            yield from _typed(_parts(queued.prompt), queued.origin)
    elif record.type == "summary" and record.summary:
        yield "summary", record.summary, ""
    elif title := record.custom_title or record.ai_title:
        yield "title", title, ""


def _assistant(record: Record, content: Content, calls: dict[str, str]) -> Iterator[Said]:
    if record.is_api_error_message:
        yield "notice", _flatten(content), ""
        return
    if record.message and record.message.model == "<synthetic>":
        return
    for part in _parts(content):
        if part.type == "text" and part.text and not part.text.isspace():
            yield "reply", part.text, ""
        elif part.type == "thinking" and part.thinking and not part.thinking.isspace():
            yield "thinking", part.thinking, ""
        elif part.type in ("tool_use", "server_tool_use"):
            tool = calls[part.id or ""] = part.name or "unknown"
            if len(calls) > _MOST_OPEN_CALLS:
                del calls[next(iter(calls))]
            yield "call", tool_calls.summarise(tool, part.input), tool
            if tool == "TodoWrite":
                yield "todos", tool_calls.open_todos(part.input), ""
            elif tool == "TaskUpdate" and (task := tool_calls.closed_task(part.input)):
                yield "task-closed", task, ""


def _user(record: Record, content: Content, calls: dict[str, str]) -> Iterator[Said]:
    if record.is_compact_summary:
        yield "summary", _flatten(content), "compaction"
        return
    others = []
    for part in _parts(content):
        if part.type == "tool_result":
            tool = calls.pop(part.tool_use_id or "", "unknown")
            yield "error" if part.is_error else "result", _flatten(part.content), tool
        else:
            others.append(part)
    if others:
        yield from _typed(others, record.origin)


def _typed(parts: list[Part], origin: Origin | None) -> Iterator[Said]:
    """Text in the user's role, much of which no person typed."""
    text = "\n".join(filter(None, (_without_client_text(_text_of(part)) for part in parts)))
    if not text.strip() or text.startswith(_CLIENT_OUTPUT):
        return
    if text.startswith("<task-notification>") or (origin and origin.kind != "human"):
        summary = "\n".join(filter(None, (_inside("summary", text), _inside("result", text))))
        yield "notice", f"[Task Notice]: {summary or text}", ""
    elif text.startswith("[Request interrupted by user"):
        yield "notice", text, ""
    elif text.startswith(("<bash-stdout>", "<bash-stderr>")):
        output = filter(None, (_inside("bash-stdout", text), _inside("bash-stderr", text)))
        yield "notice", "\n".join(("[Command Output]", *output)), ""
    elif text.startswith("<bash-input>"):
        yield "prompt", "!" + _inside("bash-input", text), ""
    elif text.startswith(("<command-name>", "<command-message>")):
        name = (_inside("command-name", text) or _inside("command-message", text)).lstrip("/")
        yield "prompt", f"/{name} {_inside('command-args', text)}".rstrip(), ""
    else:
        yield "prompt", text, ""


def _parts(content: Content) -> list[Part]:
    items = content if isinstance(content, list) else [content or ""]
    return [Part("text", item) if isinstance(item, str) else item for item in items]


def _text_of(part: Part) -> str:
    return (part.text or "") if part.type == "text" else _PLACEHOLDERS.get(part.type, "")


def _flatten(content: Content) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, map(_text_of, _parts(content))))


def _inside(tag: str, text: str) -> str:
    rest = text.partition(f"<{tag}>")[2]
    inside, closed, _ = rest.rpartition(f"</{tag}>")
    return (inside if closed else rest).strip()


_LEADING_CLIENT_TEXT = re.compile(rf"(?:\s*+<({'|'.join(_CLIENT_TAGS)})>.*?</\1>\s*)+", re.DOTALL)


def _without_client_text(text: str) -> str:
    added = _LEADING_CLIENT_TEXT.match(text)
    return text[added.end() :] if added else text
