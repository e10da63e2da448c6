"""What Claude Code's tool calls and their results mean."""

import re
import textwrap

import msgspec
from msgspec import Raw, Struct

from subcon.clients.claude_code.texts import inside
from subcon.clients.said import OpenCall, answered, compact, todos, tool_call, tool_result
from subcon.transcript.lines import decode_or_default
from subcon.values import Said

_EDITING_TOOLS = frozenset({"Write", "Edit", "MultiEdit", "NotebookEdit"})
_FILE_TOOLS = _EDITING_TOOLS | {"Read", "NotebookRead", "LS"}
_CLIENTS_FILES = re.compile(r"\.claude[^/\\]*[/\\](?:plans|projects[/\\][^/\\]+[/\\]memory)[/\\]")
_REFUSALS = ("The user doesn't want to", "Permission for this tool use was denied")
_FEEDBACK = "the user said:\n"
_ANSWER = re.compile(r'"([^"]+)"="(.*?)"(?=, "|\. |\.?\Z)', re.DOTALL)
_REPORT_FOOTER = re.compile(r"\n(?:agentId: \w+ \(|<usage>)")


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


def said_by_call(tool: str, call: str, raw: Raw) -> tuple[list[Said], OpenCall]:
    fields = decode_or_default(raw, _Input)
    path = fields.file_path or fields.notebook_path or fields.path
    if tool in _FILE_TOOLS and path:
        return [_file_call(tool, call, path)], OpenCall(tool)
    summary = fields.command or fields.pattern or fields.url or fields.query or fields.description
    first, opened = tool_call(tool, call, summary or compact(bytes(raw)), fields.command)
    said = [first]
    if tool == "TodoWrite":
        said.append(todos(todo.content for todo in fields.todos if todo.status != "completed"))
    elif tool == "TaskUpdate" and fields.status in ("completed", "deleted"):
        said.append(Said("task-closed", "", call=str(fields.task_id)))
    return said, opened


def _file_call(tool: str, call: str, path: str) -> Said:
    is_edit = tool in _EDITING_TOOLS and not _CLIENTS_FILES.search(path)
    return Said("edit" if is_edit else "call", path, tool, call, (path,))


def said_by_result(
    opened: OpenCall, call: str, text: str, *, is_error: bool, details: Raw
) -> list[Said]:
    """The result, or the prose that it carries."""
    tool = opened.tool
    result = tool_result(opened, call, text, is_error=is_error)
    if text.startswith(_REFUSALS) and _FEEDBACK in text:
        refusal, _, feedback = text.partition(_FEEDBACK)
        feedback = feedback.partition("\n\nNote: The user's next message")[0]
        return [
            result._replace(text=refusal + _FEEDBACK.strip()),
            Said("answer", feedback, tool, call),
        ]
    if not is_error and (prose := _prose(tool, text, details)):
        return [prose._replace(tool=tool, call=call)]
    if tool == "TaskCreate" and (task := re.match(r"Task #(\w+) created[^:]*: (.+)", text)):
        return [result, Said("task", task[2], call=task[1])]
    return [result]


def _prose(tool: str, text: str, raw: Raw) -> Said | None:
    match tool:
        case "AskUserQuestion":
            said = Said("answer", _answers(text, decode_or_default(raw, _Details)))
        case "ExitPlanMode":
            quoted = text.partition("## Approved Plan")[2].partition("\n")[2]
            said = Said("plan", (decode_or_default(raw, _Details).plan or quoted).strip())
        case "Agent" | "Task" if not text.startswith(("Async agent launched", "Spawned success")):
            framed = text.partition("The report follows:\n")[2]
            said = Said("report", textwrap.dedent(_REPORT_FOOTER.split(framed or text)[0]).strip())
        case "TaskOutput" if "<task_type>local_agent" in text and "<status>completed" in text:
            said = Said("report", re.sub(r"(?m)^\[Tool: .*\n", "", inside("output", text)).strip())
        case _:
            return None
    return said if said.text else None


def _answers(text: str, details: _Details) -> str:
    lines = []
    for question, answer in (details.answers or dict(_ANSWER.findall(text[:20_000]))).items():
        chosen = answer if isinstance(answer, str) else ", ".join(answer)
        notes = details.annotations.get(question, _Annotation()).notes
        lines.append(answered(question, f"{chosen} {notes}"))
    return "\n".join(lines)
