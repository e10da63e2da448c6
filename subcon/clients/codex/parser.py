"""From Codex's records to messages. Texts are still raw and uncut.

Migration gives items new ids, and a legacy fork gives them new times. Both keep the turn, the text
and the ids of calls, so an entry is named for those.
"""

from collections.abc import Callable, Iterator
from typing import ClassVar

import msgspec
from msgspec import Raw, Struct

from subcon.clients.base import OFF_NOTICE
from subcon.clients.codex import tool_calls
from subcon.clients.codex.records import Item, Payload, Record, failure_of, flatten
from subcon.clients.codex.texts import report_in, summary_in, typed
from subcon.clients.codex.titles import title_of
from subcon.clients.said import MOST_TURNS, OpenCall, answered, keep_open, rewind
from subcon.transcript.anchor import fingerprint
from subcon.transcript.reader import Facts, seconds
from subcon.values import OPENS_TURN, Kind, Message, Said

_IMPORTED_TURN = "external-import-turn-"  # a copy of another client's, which is captured there
_MIGRATED_TURN = "rollout-"  # made up for a turn that had no id, and the same in every file
_CODE_MODE = ("exec", "wait")  # scripts, whose inner calls have items of their own
_PLAN_REQUEST = "Implement the plan."
_INTERRUPTED = "[Request interrupted by user]"
_LEGACY_PROSE: dict[str, Kind] = {"agent_message": "reply", "agent_reasoning": "thinking"}


class _State(Struct):
    author: str = ""  # the session that wrote these lines, which a legacy fork has copied
    branch: str = ""
    is_headless: bool = False
    turn: str = ""  # its id, if it has a real one
    prompts: int = 0
    turns: list[tuple[int, str]] = []  # for each: its ordinal, and its first entry
    calls: dict[str, OpenCall] = {}
    title: int = 0  # a fingerprint of the last one that needs no telling
    is_off: bool = False


class RolloutParser:
    decoder: ClassVar[msgspec.json.Decoder[Record]] = msgspec.json.Decoder(Record, strict=False)

    def __init__(self, facts: Facts, state: Raw, records_at: Callable[[int], list[Record]]) -> None:
        self._facts = facts
        self._state = msgspec.json.decode(state, type=_State)

    def state(self) -> Raw:
        return Raw(msgspec.json.encode(self._state))

    def is_conversation(self, record: Record) -> bool:
        return record.type in ("event_msg", "response_item", "")

    def messages(self, record: Record, offset: int, position: int) -> list[Message]:
        if not (payload := record.payload):
            return []
        state = self._state
        if payload.type == "task_started":
            turn = payload.turn_id or ""
            state.turn = "" if turn.startswith(_MIGRATED_TURN) else turn
        if state.turn.startswith(_IMPORTED_TURN) and record.type != "session_meta":
            return []
        time, messages = seconds(record.timestamp), []
        for said in self._said(record, payload):
            entry = self._entry_of(said)
            if said.kind in OPENS_TURN:
                state.turns = [*state.turns[-MOST_TURNS:], (record.ordinal or 0, entry)]
            # Only now, so that a file with nothing of its own belongs to no project.
            self._facts.add_folder(self._facts.folder)
            said = Said("paused", "") if state.is_off else said
            messages.append(Message(entry, position, time, *said, state.branch))
        return messages

    def _entry_of(self, said: Said) -> str:
        state = self._state
        if said.kind == "paused":
            return said.call
        if said.kind == "rewind":
            return f"{said.call}:rewind"
        if said.kind == "title":
            return f"{self._facts.session}:title:{state.title:x}"
        turn = state.turn or f"{state.author}:{state.prompts}"
        if said.kind in ("call", "edit", "result", "error"):
            return f"{turn}:{said.call}:{'call' if said.kind in ('call', 'edit') else 'result'}"
        return f"{turn}:{said.kind}:{fingerprint(said.text):x}"

    def _said(self, record: Record, payload: Payload) -> Iterator[Said]:
        match record.type:
            case "session_meta":
                yield from self._begin_file(payload, record.ordinal)
            case "turn_context":
                self._facts.folder = payload.cwd or self._facts.folder
            case "event_msg":
                yield from self._event(payload)
            case "response_item":
                yield from self._exchange(payload, has_items=record.ordinal is not None)
            case "compacted":  # a server's own compaction has no text, and still counts
                yield Said("compaction", summary_in(payload.message or ""))
            case "retained_context" if payload.type == "verified_answer":
                asked = ((q.question.partition("\n")[0], q.answer) for q in payload.questions)
                yield from _prose("answer", "\n".join(answered(*pair) for pair in asked))

    def _begin_file(self, meta: Payload, ordinal: int | None) -> Iterator[Said]:
        state, facts = self._state, self._facts
        state.author = meta.id or ""
        if facts.session is None:
            facts.session, facts.parent = meta.id, meta.forked_from_id
            facts.is_subagents = meta.thread_source == "subagent" or b"subagent" in bytes(
                meta.source
            )
        elif meta.id != facts.session:
            return
        elif ordinal is not None:  # the file that follows a rewind counts on from the cut
            yield from self._undo(sum(at >= ordinal for at, _ in state.turns))
        facts.folder = meta.cwd or facts.folder
        state.branch = (meta.git and meta.git.branch) or state.branch
        state.is_headless = "exec" in meta.originator or "sdk" in meta.originator

    def _undo(self, count: int) -> Iterator[Said]:
        if count > 0 and (undone := self._state.turns[-count:]):
            del self._state.turns[-count:]
            yield rewind(len(undone), undone[0][1])

    def _event(self, event: Payload) -> Iterator[Said]:
        match event.type:
            case "item_completed" if event.item:
                yield from self._item(event.item)
            case "user_message":
                yield from self._prompt(event.message or "")
            case "agent_message" | "agent_reasoning":
                yield from self._spoken(_LEGACY_PROSE[event.type], event.message or event.text)
            case "turn_aborted":
                yield Said("cutoff", _INTERRUPTED)
            case "task_complete" if event.error:
                yield Said("cutoff", f"API Error: {failure_of(event.error)}")
            case "thread_rolled_back":
                yield from self._undo(event.num_turns)

    def _item(self, item: Item) -> Iterator[Said]:
        match item.type:
            case "UserMessage":
                yield from self._prompt(flatten(item.content))
            case "AgentMessage":
                yield from self._spoken("reply", flatten(item.content))
            case "Reasoning":
                for text in item.summary_text:
                    yield from _prose("thinking", text)
            case "Plan":
                yield from _prose("plan", item.text.strip())
            case "CommandExecution" if item.source == "user_shell":
                yield from tool_calls.shell_escape(item)
            case kind if kind in tool_calls.TOOL_ITEMS:
                if not (opened := self._state.calls.pop(item.id, None)):
                    call, opened = tool_calls.call_in_item(item)
                    yield call
                yield tool_calls.result_in_item(item, opened)

    def _exchange(self, payload: Payload, *, has_items: bool) -> Iterator[Said]:
        """What went to and from the model. Its messages repeat the events, amid injected text."""
        state, call = self._state, payload.call_id or ""
        match payload.type:
            case "function_call" | "custom_tool_call":
                if not (has_items and payload.name in _CODE_MODE):
                    said, opened = tool_calls.said_by_call(payload, self._facts.folder)
                    keep_open(state.calls, call, opened)
                    yield from said
            case "function_call_output" | "custom_tool_call_output" if call in state.calls:
                # The item of a command that is still running will have all of its output.
                if not (has_items and tool_calls.is_still_running(payload)):
                    yield tool_calls.said_by_output(payload, state.calls.pop(call))
            case "agent_message":
                yield from _prose("report", report_in(flatten(payload.content)))
            case "message" if payload.role == "developer":
                # A prompt's hook leaves its context after the prompt, inside the same turn.
                opening = state.turns[-1][1] if state.turns else ""
                if flatten(payload.content) == OFF_NOTICE and opening.startswith(state.turn):
                    state.is_off = True
                    yield Said("paused", "", call=opening)

    def _prompt(self, text: str) -> Iterator[Said]:
        state, text = self._state, typed(text)
        state.prompts += 1
        state.is_off = False
        self._facts.is_attended |= not state.is_headless
        # Until it is given a better one, a session is named for its first prompt.
        if (title := title_of(self._facts.session or "")) == " ".join(text[:1000].split()):
            state.title = fingerprint(title)
        yield from _prose("command" if text == _PLAN_REQUEST else "prompt", text)

    def _spoken(self, kind: Kind, text: str | None) -> Iterator[Said]:
        title = title_of(self._facts.session or "")
        if title and fingerprint(title) != self._state.title:
            self._state.title = fingerprint(title)
            yield Said("title", title)
        yield from _prose(kind, text or "")


def _prose(kind: Kind, text: str) -> Iterator[Said]:
    if text.strip():
        yield Said(kind, text)
