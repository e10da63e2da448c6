"""An agent that needs no account of its own: one call to the user's `claude` for each batch.

It has no conversation. Each call gets the blocks and one batch, so its size never grows.
"""

import json
import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from subcon.backends.base import Outcome, Readiness, Turn
from subcon.backends.claude.program import Program, credential_refused, not_logged_in
from subcon.backends.principles import BLOCK_PURPOSES, WHAT_TO_KEEP, WHEN_TO_SPEAK
from subcon.errors import RefusedError, SubconError
from subcon.markup import escape, keep_newest, one_line
from subcon.redaction.redact import redact, redact_all
from subcon.settings import Settings
from subcon.store import blocks
from subcon.store.blocks import Block
from subcon.store.database import ALL_PROJECTS, Store

CALL_SECONDS = 180
LIMITS = {
    "guidance": 600,
    "user_preferences": 2000,
    "project_context": 4000,
    "session_patterns": 1500,
    "pending_items": 1500,
}
_SHARED = "user_preferences"
_LIMIT_REACHED = re.compile(r"credit balance|usage limit|hit your .*limit", re.IGNORECASE)

_SYSTEM = f"""\
You are the long-term memory of Claude Code, a coding assistant that forgets everything when a \
session ends. You get your notes, in <memory>, and the latest turns of a session. You answer \
once, with edits to your notes and perhaps a whisper for Claude. If you get a <subcon_question> \
in place of turns, the developer is asking: answer it from your notes, in the whisper.

# Edits

{WHAT_TO_KEEP}

An edit gives a block's whole new value, so carry over every line that still holds. Leave out \
the blocks that do not change. Stay within each block's limit by dropping what matters least. \
{_SHARED} is shared by all projects and must hold nothing about this one.

# Whisper

{WHEN_TO_SPEAK} With nothing to say, leave the whisper empty.
"""
_SCHEMA = {
    "type": "object",
    "properties": {
        "edits": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {"label": {"enum": list(LIMITS)}, "value": {"type": "string"}},
                "required": ["label", "value"],
                "additionalProperties": False,
            },
        },
        "whisper": {"type": "string"},
    },
    "required": ["edits", "whisper"],
    "additionalProperties": False,
}


class _Edit(Struct):
    label: str
    value: str


class _Answer(Struct):
    edits: list[_Edit]
    whisper: str


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0


class _Result(Struct):
    type: str = "result"
    is_error: bool = False
    result: str | None = None
    api_error_status: int | None = None
    structured_output: _Answer | None = None
    usage: _Usage | None = None


class ClaudeAgent:
    conversations = None

    def __init__(self, store: Store, settings: Settings, agent: int) -> None:
        self._store = store
        self._settings = settings
        self._id = agent
        self._program = Program(settings)

    def prepare(self, *, apply_settings: bool) -> Readiness:
        return Readiness("subcon")

    def check(self) -> Iterator[tuple[str, str]]:
        yield "client", f"claude {self._program.require_supported()}"

    def blocks(self, project: str) -> list[Block]:
        saved = dict(blocks.read(self._store, self._id, project))
        return [Block(label, saved.get(label, "")) for label in LIMITS]

    def write_block(self, project: str, block: Block) -> None:
        if len(block.value) > LIMITS[block.label]:
            raise SubconError(
                f"{block.label} holds {LIMITS[block.label]} characters at most, and this text has"
                f" {len(block.value)}. Shorten it."
            )
        blocks.edit(self._store, self._id, _scope(block.label, project), block)

    def undo_block(self, project: str, label: str) -> Block | None:
        return blocks.undo(self._store, self._id, _scope(label, project), label)

    def send(self, turn: Turn) -> Outcome:
        memory = "".join(
            f'<{label} purpose="{BLOCK_PURPOSES[label]}" limit="{LIMITS[label]} characters">\n'
            f"{escape(value)}\n</{label}>\n"
            for label, value in self.blocks(turn.project)
        )
        # A prompt that began with a slash would be run as a command, so ours begins with a tag.
        prompt = "".join((f"<memory>\n{memory}</memory>\n", *turn.documents))
        # With no worker, turns go from the user's own shell, as the check does.
        as_worker = turn.is_check and self._settings.background
        program = Program(self._settings, as_worker=True) if as_worker else self._program
        answer, tokens = self._call(program, prompt)
        edits = [edit for edit in answer.edits if edit.label in LIMITS]
        values = redact_all([edit.value for edit in edits])
        before, fitted, news = dict(self.blocks(turn.project)), [], []
        for label, value in zip(
            (edit.label for edit in edits), map(str.strip, values), strict=True
        ):
            fitted.append(Block(label, keep_newest(value, LIMITS[label], [before[label]])))
            if len(value) > LIMITS[label]:
                news.append(
                    f"The agent's {label} went over {LIMITS[label]} characters, so its oldest"
                    " lines were dropped. `subcon agents memory` shows what is left."
                )
        return Outcome((answer.whisper,), tokens, tuple(fitted), tuple(news))

    def recover(self, turn: Turn, attempted: float) -> Outcome | None:
        return None  # a call leaves no trace until its outcome is stored

    def _call(self, program: Program, prompt: str) -> tuple[_Answer, int]:
        options = (
            *("--model", self._settings.claude_model),
            *("--output-format", "json", "--json-schema", json.dumps(_SCHEMA)),
        )
        finished = program.prompt(prompt, _SYSTEM, options, CALL_SECONDS)
        if finished.status is None:
            raise RefusedError(
                f"`claude` gave no answer in {CALL_SECONDS} s.", tokens=len(prompt) // 4
            )
        result = _parse(finished.output)
        tokens = sum(msgspec.structs.astuple(result.usage or _Usage()))
        if finished.status or result.is_error or result.structured_output is None:
            program.require_supported()  # an older one only fails on a flag that it does not know
            raise _failure(result, finished.status, tokens)
        return result.structured_output, tokens


def _failure(result: _Result, status: int, tokens: int) -> RefusedError:
    said = one_line(redact(result.result or f"exit status {status}"))
    if "not logged in" in said.lower():
        return not_logged_in()
    if result.api_error_status in (401, 403):
        return credential_refused(said)
    is_limit = result.api_error_status == 429 or _LIMIT_REACHED.search(said)
    message = f"`claude` returned no notes: {said}"
    return RefusedError(message, account_wide=bool(result.is_error and is_limit), tokens=tokens)


def _parse(output: bytes) -> _Result:
    try:
        # With `verbose` in its settings, the client prints every event, and the result last.
        events = msgspec.json.decode(output, type=_Result | list[_Result])
    except ValueError:
        return _Result(is_error=True)
    return (events or [_Result()])[-1] if isinstance(events, list) else events


def _scope(label: str, project: str) -> str:
    return ALL_PROJECTS if label == _SHARED else project
