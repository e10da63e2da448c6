"""What a tool call is about, in one line."""

import json

import msgspec
from msgspec import Raw, Struct

from subcon.transcript.records import DECODE_ERRORS

FILE_TOOLS = frozenset({"Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "NotebookRead", "LS"})


class _Todo(Struct, gc=False):
    content: str = ""
    status: str = ""


class _Input(Struct, gc=False):
    file_path: str = ""
    notebook_path: str = ""
    path: str = ""
    command: str = ""
    pattern: str = ""
    url: str = ""
    query: str = ""
    description: str = ""
    todos: list[_Todo] = []
    task_id: str | int = msgspec.field(name="taskId", default="")
    status: str = ""


_decode = msgspec.json.Decoder(_Input).decode


def _fields(raw: Raw) -> _Input:
    try:
        return _decode(raw)
    except DECODE_ERRORS:
        return _Input()  # an MCP tool may use these names for anything


def summarise(tool: str, raw: Raw) -> str:
    fields = _fields(raw)
    path = fields.file_path or fields.notebook_path or fields.path
    if tool in FILE_TOOLS and path:
        return path
    summary = fields.command or fields.pattern or fields.url or fields.query or fields.description
    return summary or _compact(raw)


def _compact(raw: Raw) -> str:
    try:
        value = json.loads(bytes(raw).decode(errors="replace"))
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    except DECODE_ERRORS:
        return ""


def closed_task(raw: Raw) -> str:
    """The number of the task that a TaskUpdate call finishes, if it does."""
    fields = _fields(raw)
    return str(fields.task_id) if fields.status in ("completed", "deleted") else ""


def open_todos(raw: Raw) -> str:
    """The unfinished items of a TodoWrite call, one on each line."""
    todos = (todo for todo in _fields(raw).todos if todo.status != "completed")
    return "\n".join(" ".join(todo.content.split()) for todo in todos)
