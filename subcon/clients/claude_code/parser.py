"""From Claude Code's records to messages. Texts are still raw and uncut."""

import zlib
from collections.abc import Callable, Iterator
from typing import ClassVar

import msgspec
from msgspec import Raw, Struct

from subcon.clients.base import OFF_NOTICE
from subcon.clients.claude_code.queue import PromptQueue
from subcon.clients.claude_code.records import (
    Attachment,
    Body,
    Origin,
    Part,
    Record,
    flatten,
    parts_of,
    text_of,
)
from subcon.clients.claude_code.texts import said_as_user, without_additions
from subcon.clients.claude_code.tool_calls import said_by_call, said_by_result
from subcon.clients.said import MOST_TURNS, OpenCall, keep_open, rewind
from subcon.transcript.own_output import LEFT_OUT, own_command
from subcon.transcript.reader import Facts, seconds
from subcon.values import ABOUT, COMMAND_OUTPUT, OPENS_TURN, Message, Said

_UNATTENDED = ("sdk", "mcp", "claude-code-github-action")
_OFF, _LAUNCHER, _MODULE = OFF_NOTICE.encode(), b"subcon/__main__.py", b" -m subcon "


class _State(Struct):
    calls: dict[str, OpenCall] = {}
    queue: PromptQueue = msgspec.field(default_factory=PromptQueue)
    turns: list[tuple[int, str]] = []  # for each: a digest of its parent's id, and its entry
    last_prompt: str = ""  # its entry
    ran_subcon: bool = False  # was that a shell escape that ran subcon?
    is_off: bool = False


class TranscriptParser:
    decoder: ClassVar[msgspec.json.Decoder[Record]] = msgspec.json.Decoder(Record, strict=False)

    def __init__(self, facts: Facts, state: Raw, records_at: Callable[[int], list[Record]]) -> None:
        self._facts, self._records_at = facts, records_at
        self._state = msgspec.json.decode(state, type=_State)
        self._enqueued: dict[int, Record] = {}  # so that a pipe need not be read twice

    def state(self) -> Raw:
        return Raw(msgspec.json.encode(self._state))

    def is_conversation(self, record: Record) -> bool:
        return record.type in ("user", "assistant", "") or bool(
            record.attachment and record.attachment.type == "queued_command"
        )

    def messages(self, record: Record, offset: int, position: int) -> list[Message]:
        self._facts.session = record.session_id or self._facts.session
        self._facts.add_folder(record.cwd)
        self._facts.folder = record.cwd or self._facts.folder
        if record.is_sidechain:
            return []
        messages = []
        match record.type:
            case "assistant":
                messages = [*self._taken_from_queue(record, position)]
                said = [*self._assistant(record)]
            case "user":
                said = [*self._user(record)]
            case "attachment" if record.attachment:
                messages = [*self._hook_evidence(record, record.attachment, position)]
                said = self._queued(record.attachment)
            case "queue-operation":
                said = []
                self._state.queue.apply(record.operation, flatten(record.content), offset)
                self._enqueued = dict([*self._enqueued.items(), (offset, record)][-100:])
            case _:
                self._facts.unread += bool(record.uuid and record.message)  # a new type of turn
                said = _about_session(record)
        return messages + self._placed(record, said, offset, position) if said else messages

    def _placed(
        self, record: Record, said: list[Said], offset: int, position: int
    ) -> list[Message]:
        entry, state = _entry_of(record, said, offset, self._facts.session), self._state
        if said[0].kind in OPENS_TURN:
            state.last_prompt = entry
            if record.type == "user":
                said = [*self._open_turn(record, said[0], entry), *said]
        if state.is_off:
            return [Message(entry, position, 0, "paused", "")]
        time = seconds(record.timestamp)
        branch = "" if record.git_branch == "HEAD" else record.git_branch or ""
        return [Message(entry, position, time, *parts, branch) for parts in said]

    def _open_turn(self, record: Record, first: Said, entry: str) -> Iterator[Said]:
        state = self._state
        state.queue.end_turn()
        # No hook runs for a shell escape, so nothing would show that it is off too.
        state.is_off = state.is_off and first.text.startswith("!")
        if record.origin or not (record.entrypoint or "").startswith(_UNATTENDED):
            self._facts.is_attended = True
        if not record.parent_uuid:
            return
        # After a rewind, the next prompt hangs from the same record as the first that was undone.
        parent = zlib.crc32(record.parent_uuid.encode())
        for number, (sibling, undone) in enumerate(state.turns):
            if sibling == parent:
                if undone == entry:
                    return
                yield rewind(len(state.turns) - number, undone)
                del state.turns[number:]
                break
        state.turns = [*state.turns[-MOST_TURNS:], (parent, entry)]

    def _assistant(self, record: Record) -> Iterator[Said]:
        self._facts.unread += record.message is None
        if record.is_api_error_message:
            yield Said("cutoff", flatten(record.message))
            return
        is_synthetic = isinstance(record.message, Body) and record.message.model == "<synthetic>"
        for part in () if record.is_meta or is_synthetic else parts_of(record.message):
            if part.text and not part.text.isspace():
                yield Said("reply", part.text)
            elif part.type == "thinking" and part.thinking and not part.thinking.isspace():
                yield Said("thinking", part.thinking)
            elif part.type in ("tool_use", "server_tool_use"):
                call = part.id or ""
                said, opened = said_by_call(part.name or "unknown", call, part.input)
                keep_open(self._state.calls, call, opened)
                yield from said

    def _user(self, record: Record) -> Iterator[Said]:
        self._facts.unread += record.message is None
        if not _is_shown(record.is_meta, record.origin):
            return
        if record.is_compact_summary:
            yield Said("compaction", flatten(record.message))
            return
        others = []
        for part in parts_of(record.message):
            if part.type == "tool_result":
                call = part.tool_use_id or ""
                yield from said_by_result(
                    self._state.calls.pop(call, OpenCall()),
                    call,
                    flatten(part.content),
                    is_error=bool(part.is_error),
                    details=record.tool_use_result,
                )
            else:
                others.append(part)
        if others:
            is_machine = record.scheduled_task_id or record.prompt_source == "system"
            origin = record.origin or (Origin("system") if is_machine else None)
            yield from map(self._without_own_output, _typed(others, origin))

    def _without_own_output(self, said: Said) -> Said:
        if said.text.startswith(COMMAND_OUTPUT) and self._state.ran_subcon:
            return said._replace(text=LEFT_OUT)
        own = said.kind == "command" and own_command(said.text)
        self._state.ran_subcon = bool(own)
        return said._replace(text=f"!{own}") if own else said

    def _queued(self, attachment: Attachment) -> list[Said]:
        if attachment.type != "queued_command":
            return []
        is_news = self._state.queue.is_news(flatten(attachment.prompt))
        if is_news and _is_shown(attachment.is_meta, attachment.origin):
            return _typed(parts_of(attachment.prompt), attachment.origin)
        return []

    def _taken_from_queue(self, reply: Record, position: int) -> Iterator[Message]:
        """Prompts that this reply's turn has seen, and that have had no record of their own."""
        for offset in self._state.queue.untold():
            known = self._enqueued.get(offset)
            for record in [known] if known else self._records_at(offset):
                record.git_branch = reply.git_branch
                if said := _typed(parts_of(record.content), None):
                    yield from self._placed(record, said, offset, position)

    def _hook_evidence(
        self, record: Record, attachment: Attachment, position: int
    ) -> Iterator[Message]:
        if attachment.type == "hook_system_message" and _OFF in bytes(attachment.content):
            self._state.is_off = True
            if bytes(attachment.hook_event) == b'"UserPromptSubmit"':  # it follows its prompt
                yield Message(self._state.last_prompt, position, 0, "paused", "")
        if _failed_to_start(attachment):
            self._facts.unwatched = seconds(record.timestamp) or 1


def _failed_to_start(hook: Attachment) -> bool:
    """Is it the record of a hook of ours that had no shell to say whether the turn was off?"""
    if hook.type == "hook_non_blocking_error":
        return _MODULE in bytes(hook.command)
    is_ours = hook.type == "hook_success" and _LAUNCHER in bytes(hook.command)
    return is_ours and bytes(hook.stdout) == b'""' != bytes(hook.stderr)


def _is_shown(is_meta: bool | None, origin: Origin | None) -> bool:
    """What a person sends through a channel is marked as the client's own, and is not."""
    return not is_meta or (origin is not None and origin.kind == "channel")


def _typed(parts: list[Part], origin: Origin | None) -> list[Said]:
    text = "\n".join(filter(None, (without_additions(text_of(part)) for part in parts)))
    return said_as_user(text, is_human=origin is None or origin.kind in ("human", "channel"))


def _about_session(record: Record) -> list[Said]:
    if record.type == "summary" and record.summary:
        return [Said("summary", record.summary)]
    if record.custom_title:
        return [Said("name", record.custom_title)]
    return [Said("title", record.ai_title)] if record.ai_title else []


def _entry_of(record: Record, said: list[Said], offset: int, session: str | None) -> str:
    """A fork may give copies new ids. Titles and summaries have none, so their text serves."""
    if entry := (record.forked_from and record.forked_from.message_uuid) or record.uuid:
        return entry
    digest = f"{zlib.crc32(ascii([part.text for part in said]).encode()):x}"
    if record.leaf_uuid:  # it may sum up another session, and is forgotten with that one
        return f"{record.leaf_uuid}{ABOUT}{digest}"
    is_repeated = not (record.message or record.attachment or record.operation)
    return f"{session or ''}:{'' if is_repeated else record.timestamp or offset}:{digest}"
