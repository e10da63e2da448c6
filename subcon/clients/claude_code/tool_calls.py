"""What Claude Code's tool calls and their results mean."""

import json
import re
import textwrap
from typing import Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Raw, Struct

from subcon.clients.claude_code.texts import Said, inside
from subcon.transcript.lines import DECODE_ERRORS
from subcon.transcript.own_output import LEFT_OUT, is_own_output, own_command

_EDITING_TOOLS = frozenset({"Write", "Edit", "MultiEdit", "NotebookEdit"})
_FILE_TOOLS = _EDITING_TOOLS | {"Read", "NotebookRead", "LS"}
_CLIENTS_FILES = re.compile(r"\.claude[^/\\]*[/\\](?:plans|projects[/\\][^/\\]+[/\\]memory)[/\\]")
_COMMITTING = re.compile(r"git\b.*\b(?:commit|cherry-pick|revert)\b")
_COMMIT = re.compile(r"(?m)^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] ")
_REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied")
_FEEDBACK = "the user said:\n"
_ANSWER = re.compile(r'"([^"]+)"="(.*?)"(?=, "|\. |\.?\Z)', re.DOTALL)
_REPORT_FOOTER = re.compile(r"\n(?:agentId: \w+ \(|<usage>)")


class OpenCall(NamedTuple):
    tool: str = "unknown"
    purpose: Literal["", "subcon", "commit"] = ""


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


class _Annotation(Struct, gc=False):
    notes: str = ""


class _Details(Struct, gc=False):
    """What the client records beside a result."""

    plan: str | None = None
    answers: dict[str, str | list[str]] = {}
    annotations: dict[str, _Annotation] = {}


S = TypeVar("S", _Input, _Details)


def said_by_call(tool: str, call: str, raw: Raw) -> tuple[list[Said], OpenCall]:
    fields = _fields(raw, _Input)
    if own := "subcon" if tool.startswith("mcp__subcon__") else own_command(fields.command):
        return [Said("call", own, tool, call)], OpenCall(tool, "subcon")
    path = fields.file_path or fields.notebook_path or fields.path
    if tool in _FILE_TOOLS and path:
        return [file_call(tool, call, path)], OpenCall(tool)
    summary = fields.command or fields.pattern or fields.url or fields.query or fields.description
    said = [Said("call", summary or _compact(raw), tool, call)]
    if tool == "TodoWrite":
        todos = (todo.content for todo in fields.todos if todo.status != "completed")
        said.append(Said("todos", "\n".join(" ".join(todo.split()) for todo in todos)))
    elif tool == "TaskUpdate" and fields.status in ("completed", "deleted"):
        said.append(Said("task-closed", "", call=str(fields.task_id)))
    return said, OpenCall(tool, "commit" if _COMMITTING.search(fields.command[:2000]) else "")


def file_call(tool: str, call: str, path: str) -> Said:
    is_edit = tool in _EDITING_TOOLS and not _CLIENTS_FILES.search(path)
    return Said("edit" if is_edit else "call", path, tool, call, (path,))


def said_by_result(
    opened: OpenCall, call: str, text: str, *, is_error: bool, details: Raw
) -> list[Said]:
    """The result, or the prose that it carries."""
    tool = opened.tool
    result = Said("error" if is_error else "result", text, tool, call)
    if text.startswith(_REFUSALS) and _FEEDBACK in text:
        refusal, _, feedback = text.partition(_FEEDBACK)
        feedback = feedback.partition("\n\nNote: The user's next message")[0]
        return [
            result._replace(text=refusal + _FEEDBACK.strip()),
            Said("answer", feedback, tool, call),
        ]
    if not is_error and (prose := _prose(tool, text, details)):
        return [prose._replace(tool=tool, call=call)]
    if opened.purpose == "subcon" or is_own_output(text):
        return [result._replace(text=LEFT_OUT)]
    if opened.purpose == "commit":
        return [result._replace(commits=tuple(_COMMIT.findall(text)))]
    if tool == "TaskCreate" and (task := re.match(r"Task #(\w+) created[^:]*: (.+)", text)):
        return [result, Said("task", task[2], call=task[1])]
    return [result]


def _prose(tool: str, text: str, raw: Raw) -> Said | None:
    match tool:
        case "AskUserQuestion":
            said = Said("answer", _answers(text, _fields(raw, _Details)))
        case "ExitPlanMode":
            quoted = text.partition("## Approved Plan")[2].partition("\n")[2]
            said = Said("plan", (_fields(raw, _Details).plan or quoted).strip())
        case "Agent" | "Task" if not text.startswith(("Async agent launched", "Spawned success")):
            framed = text.partition("The report follows:\n")[2]
            said = Said("report", textwrap.dedent(_REPORT_FOOTER.split(framed or text)[0]).strip())
        case "TaskOutput" if "<task_type>local_agent" in text and "<status>completed" in text:
            said = Said("report", re.sub(r"(?m)^\[Tool: .*\n", "", inside("output", text)).strip())
        case _:
            return None
    return said if said.text else None


def _answers(text: str, details: _Details) -> str:
    """Each after its question, without which "the second one" would mean nothing."""
    lines = []
    for question, answer in (details.answers or dict(_ANSWER.findall(text[:20_000]))).items():
        chosen = answer if isinstance(answer, str) else ", ".join(answer)
        notes = details.annotations.get(question, _Annotation()).notes
        lines.append(f"(Asked: {' '.join(question.split())}) {chosen} {notes}".rstrip())
    return "\n".join(lines)


def _fields(raw: Raw, shape: type[S]) -> S:
    try:
        return msgspec.json.decode(raw, type=shape)
    except DECODE_ERRORS:
        return shape()  # an MCP tool may use these names for anything


def _compact(raw: Raw) -> str:
    try:
        value = json.loads(bytes(raw).decode(errors="replace"))
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    except DECODE_ERRORS:
        return ""
