"""Running a turn over the REST API, and finding out what became of one that broke off."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from letta_client import omit
from letta_client.types.agents import (
    ApprovalRequestMessage,
    AssistantMessage,
    LettaStreamingResponse,
    Message,
)
from letta_client.types.conversations.message_create_params import Message as Outgoing

from subcon.backends.base import Outcome, ToolResult, Turn
from subcon.backends.letta import failures
from subcon.backends.letta.rest.connection import STREAM_TIMEOUT, Connection
from subcon.backends.letta.server import FINISHED, MAX_STEPS, TURN_SECONDS
from subcon.errors import AgentError, RefusedError

_RUN_SECONDS = 90  # a run that its server lost stays "running" for ever
_TRANSIT_SECONDS = 1.5  # a request may reach the server just after its sender has died
_NOT_RUN = ToolResult("This call was interrupted and has no result.", ok=False)


@dataclass(frozen=True)
class _Call:
    id: str
    name: str
    arguments: str


@dataclass
class _Progress:
    """A turn so far. It takes one request, and one more for each round of tool calls."""

    replies: list[str] = field(default_factory=list)
    calls: list[_Call] = field(default_factory=list)
    tokens: int = 0
    steps: int = 0
    deadline: float = field(default_factory=lambda: time.monotonic() + TURN_SECONDS)


class TurnRunner:
    def __init__(self, connection: Connection, turn: Turn) -> None:
        self._connection = connection
        self._turn = turn
        self._about = f"conversation {turn.conversation}."

    def send(self) -> Outcome:
        with failures.before_sending():
            # A call that an earlier worker left unanswered would block this conversation for good.
            stuck = _pending_calls(self._history(limit=1))
        *earlier, last = self._turn.documents
        messages: list[Outgoing] = [_answers((call, _NOT_RUN) for call in stuck)] if stuck else []
        messages += [{"role": "user", "content": document} for document in earlier]
        messages.append({"role": "user", "content": last, "otid": self._turn.otid})
        progress = _Progress()
        self._request(messages, progress)
        return self._answer_calls(progress)

    def recover(self, attempted: float) -> Outcome | None:
        attempted = min(attempted, time.time())  # the clock may have been set back since
        time.sleep(max(0, attempted + _TRANSIT_SECONDS - time.time()))
        self._wait_for_runs(attempted + _RUN_SECONDS)
        history = self._history(limit=200)
        ours = next((message for message in history if message.otid == self._turn.otid), None)
        if ours is None:
            return None
        newer = history[: history.index(ours)]
        # Compaction can move a reply ahead of its question, so position alone is not enough.
        answer = [
            message
            for message in reversed(history)
            if (ours.run_id and message.run_id == ours.run_id)
            or (message in newer and message.date >= ours.date)
        ]
        progress = _Progress(
            replies=[
                _text(message) for message in answer if message.message_type == "assistant_message"
            ],
            steps=len({message.step_id for message in answer}),
        )
        if (stuck := _pending_calls(history)) and progress.steps < MAX_STEPS:
            # A command may have run already, so nothing is run again; the agent can ask anew.
            with suppress(AgentError):
                self._request([_answers((call, _NOT_RUN) for call in stuck)], progress)
                self._answer_calls(progress)
        return Outcome(tuple(progress.replies), progress.tokens)

    def _answer_calls(self, progress: _Progress) -> Outcome:
        while progress.calls and progress.steps < MAX_STEPS:
            results = [
                (call, self._turn.tools.call(call.name, call.arguments)) for call in progress.calls
            ]
            with failures.after_sending():
                self._request([_answers(results)], progress)
        return Outcome(tuple(progress.replies), progress.tokens)

    def _request(self, messages: list[Outgoing], progress: _Progress) -> None:
        progress.calls = []
        steps_before, stop_reason = progress.steps, None
        with (
            self._connection.asking(self._about) as client,
            client.conversations.messages.create(
                self._turn.conversation,
                messages=messages,
                client_tools=[
                    {"name": name, "description": description, "parameters": parameters}
                    for name, description, parameters in self._turn.tools.specs
                ]
                or omit,
                max_steps=MAX_STEPS - progress.steps,
                include_pings=True,
                timeout=STREAM_TIMEOUT,
            ) as stream,
        ):
            for event in stream:
                stop_reason = _take(event, progress) or stop_reason
                if time.monotonic() > progress.deadline:
                    raise failures.too_slow()
        progress.steps = max(progress.steps, steps_before + 1)
        is_waiting = stop_reason == "requires_approval" and progress.calls
        if stop_reason not in FINISHED and not is_waiting:
            raise failures.ended_early(self._connection.url, stop_reason)

    def _wait_for_runs(self, until: float) -> None:
        with self._connection.asking(self._about) as client:
            while client.runs.list(conversation_id=self._turn.conversation, active=True).items:
                if time.time() > until:
                    with suppress(RefusedError), self._connection.asking("conversation"):
                        client.conversations.cancel(self._turn.conversation)
                    return
                time.sleep(0.25)

    def _history(self, limit: int) -> list[Message]:
        """A conversation's last messages, newest first."""
        with self._connection.asking(self._about) as client:
            return client.conversations.messages.list(self._turn.conversation, limit=limit).items


def _take(event: LettaStreamingResponse, progress: _Progress) -> str | None:
    """Take in one event of a stream. Returns the stop reason, if that is what it is."""
    if event.message_type == "assistant_message":
        progress.replies.append(_text(event))
    elif event.message_type == "approval_request_message":
        progress.calls += _calls(event)
    elif event.message_type == "usage_statistics":
        progress.tokens += event.total_tokens or 0
        progress.steps += event.step_count or 0
    elif event.message_type == "stop_reason":
        return event.stop_reason
    return None


def _text(message: AssistantMessage) -> str:
    content = message.content
    return content if isinstance(content, str) else "".join(part.text for part in content)


def _calls(request: ApprovalRequestMessage) -> list[_Call]:
    calls = request.tool_calls if isinstance(request.tool_calls, list) else [request.tool_call]
    return [_Call(call.tool_call_id or "", call.name or "", call.arguments or "") for call in calls]


def _pending_calls(history: Sequence[Message]) -> list[_Call]:
    # What one step produced shares an id, and its parts are listed in no useful order.
    return [
        call
        for message in history
        if message.id == history[0].id and message.message_type == "approval_request_message"
        for call in _calls(message)
    ]


def _answers(results: Iterable[tuple[_Call, ToolResult]]) -> Outgoing:
    return {
        "type": "approval",
        "approvals": [
            {
                "type": "tool",
                "tool_call_id": call.id,
                "tool_return": result.text,
                "status": "success" if result.ok else "error",
            }
            for call, result in results
        ],
    }
