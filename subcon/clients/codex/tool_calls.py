"""What Codex's tool calls and their results mean.

The current format has an item for each finished command, patch and MCP call. Legacy files, even
migrated ones, have only the call and its output as the model saw them.
"""

import os
import re
import shlex

from msgspec import Struct

from subcon.clients.codex.records import Item, McpResult, Payload, failure_of, flatten
from subcon.clients.said import OWN_TOOLS, OpenCall, compact, todos, tool_call, tool_result
from subcon.transcript.lines import decode_or_default
from subcon.transcript.own_output import own_command
from subcon.values import COMMAND_OUTPUT, Said

TOOL_ITEMS = ("CommandExecution", "FileChange", "McpToolCall")
_SHELL, _PATCH = "exec_command", "apply_patch"
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)")
_HEADER = re.compile(r"(?:Chunk ID|Exit code|Wall time):(?:.*\n){1,6}?Output:\n?")
_EXIT_CODE = re.compile(r"(?:Exit code:|exited with code) (-?\d+)")


class _Step(Struct, gc=False):
    step: str = ""
    status: str = ""


class _Arguments(Struct, gc=False):
    cmd: str = ""
    command: list[str] | str = ""
    input: str = ""
    plan: list[_Step] = []


class _Metadata(Struct, gc=False):
    exit_code: int = 0


class _Output(Struct, gc=False):
    output: str | None = None
    metadata: _Metadata | None = None


def call_in_item(item: Item) -> tuple[Said, OpenCall]:
    if item.type == "FileChange":
        paths = (path for name, how in item.changes.items() for path in (name, how.move_path))
        return _edit(item.id, list(filter(None, paths))), OpenCall(_PATCH)
    if item.type == "McpToolCall":
        tool = f"mcp__{item.server}__{item.tool}"
        return tool_call(tool, item.id, compact(bytes(item.arguments)))
    command = _command_line(item.command)
    return tool_call(_SHELL, item.id, command, command)


def result_in_item(item: Item, opened: OpenCall) -> Said:
    result = item.result.content if isinstance(item.result, McpResult) else item.result
    texts = (item.aggregated_output, item.stdout, item.stderr, flatten(result))
    text = texts[0] or "\n".join(filter(None, (*texts, failure_of(item.error))))
    is_error = bool(item.exit_code) or item.status in ("failed", "declined")
    return tool_result(opened, item.id, text, is_error=is_error)


def shell_escape(item: Item) -> list[Said]:
    """A command that the user ran with `!`."""
    command = _command_line(item.command)
    output = result_in_item(item, call_in_item(item)[1]).text
    return [
        Said("command", f"!{own_command(command) or command}"),
        Said("event", f"{COMMAND_OUTPUT}\n{output}".rstrip()),
    ]


def said_by_call(payload: Payload, folder: str) -> tuple[list[Said], OpenCall]:
    call, tool = payload.call_id or "", payload.name
    if payload.namespace and payload.namespace.startswith("mcp__"):
        tool = f"{payload.namespace.removesuffix('__')}__{tool}"
    arguments = payload.arguments if isinstance(payload.arguments, str) else ""
    fields = decode_or_default(arguments, _Arguments)
    command = fields.cmd or _command_line(fields.command)
    patch = payload.input or fields.input or command
    if _PATCH in (tool, command[: len(_PATCH)]) and (paths := _PATCHED_FILE.findall(patch)):
        whole = [os.path.normpath(os.path.join(folder, path.strip())) for path in paths]
        return [_edit(call, whole)], OpenCall(_PATCH)
    command = command or payload.input  # a script runs commands too, and calls other tools
    if OWN_TOOLS in payload.input:
        tool = f"{OWN_TOOLS}{tool}"
    said, opened = tool_call(tool, call, command or compact(arguments), command)
    if tool == "update_plan":
        return [said, todos(s.step for s in fields.plan if s.status != "completed")], opened
    return [said], opened


def is_still_running(output: Payload) -> bool:
    header = _HEADER.match(flatten(output.output))
    return header is not None and "Process running" in header[0]


def said_by_output(payload: Payload, opened: OpenCall) -> Said:
    text, exit_code = flatten(payload.output), 0
    if header := _HEADER.match(text):
        code = _EXIT_CODE.search(header[0])
        text, exit_code = text[header.end() :], int(code[1]) if code else 0
    elif (wrapped := decode_or_default(text, _Output)).metadata and wrapped.output is not None:
        text, exit_code = wrapped.output, wrapped.metadata.exit_code
    is_error = bool(exit_code) or (opened.tool == _PATCH and "Success" not in text)
    return tool_result(opened, payload.call_id or "", text, is_error=is_error)


def _edit(call: str, paths: list[str]) -> Said:
    files = tuple(dict.fromkeys(paths))
    return Said("edit", " ".join(files), _PATCH, call, files)


def _command_line(command: list[str] | str) -> str:
    if isinstance(command, str):
        return command
    is_wrapped = len(command) == 3 and command[1] in ("-lc", "-c", "-Command")
    return command[2] if is_wrapped else shlex.join(command)
