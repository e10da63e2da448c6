"""Running a turn on a Letta agent, and finding out what became of one that broke off."""

import time
from collections.abc import Iterable, Iterator, Sequence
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

from subcon.agent_ref import AgentRef
from subcon.backends.base import Outcome, Readiness, Turn
from subcon.backends.letta.connection import STREAM_TIMEOUT
from subcon.backends.letta.server import LettaServer, missing_agent, short_label
from subcon.errors import AgentError, MissingError, RefusedError, RejectedError, SubconError
from subcon.settings import Settings
from subcon.values import Block, ToolResult

MAX_STEPS = 20
TURN_SECONDS = 600
_RUN_SECONDS = 90  # a run that its server lost stays "running" for ever
_TRANSIT_SECONDS = 1.5  # a request may reach the server just after its sender has died
_FINISHED = {"end_turn", "max_steps", "max_tokens_exceeded", "no_tool_call", "tool_rule"}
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


class LettaAgent:
    def __init__(self, settings: Settings, agent: AgentRef) -> None:
        self._settings = settings
        self._server = self.conversations = LettaServer(agent.server, settings.api_key)
        self._connection = self._server.connection
        self._agent = agent.id

    def prepare(self, *, apply_settings: bool) -> Readiness:
        info = self._server.agent(self._agent)
        model = self._settings.model if self._settings.model != info.model else None
        window = self._settings.context_window or info.context_window
        if apply_settings and (model or window != info.context_window):
            try:
                # A new model resets the window, so the window goes with it even if it is to stay.
                self._server.set_model(info.id, model, window)
            except (MissingError, RejectedError) as error:
                return Readiness(info.name, f"The agent stays on {info.model}: {error}")
        return Readiness(info.name)

    def check(self) -> Iterator[tuple[str, str]]:
        models = {model.handle for model in self._server.models()}
        yield "key", f"accepted by {self._connection.url}"
        info = self._server.agent(self._agent)
        yield "agent", f"{info.name} ({info.id})"
        if (model := self._settings.model or info.model) not in models:
            raise SubconError(
                f"{self._connection.url} does not list the model {model}. Set LETTA_MODEL to one"
                " from `subcon agents models`."
            )
        yield "model", model

    def blocks(self, project: str) -> list[Block]:
        return sorted(Block(short_label(label), value) for label, value in self._labelled().items())

    def write_block(self, project: str, block: Block) -> None:
        label = next(
            (full for full in self._labelled() if short_label(full) == block.label), block.label
        )
        with self._connection.asking(f"block {block.label}.") as client:
            client.agents.blocks.update(label, agent_id=self._agent, value=block.value)

    def undo_block(self, project: str, label: str) -> Block | None:
        return None

    def send(self, turn: Turn) -> Outcome:
        try:
            # A call that an earlier worker left unanswered would block this conversation for good.
            stuck = _pending_calls(self._history(turn, limit=1))
        except AgentError as error:
            raise RefusedError(
                str(error), lasting=error.lasting, retry_after=error.retry_after
            ) from error
        *earlier, last = turn.documents
        messages: list[Outgoing] = [_answers((call, _NOT_RUN) for call in stuck)] if stuck else []
        messages += [{"role": "user", "content": document} for document in earlier]
        messages.append({"role": "user", "content": last, "otid": turn.otid})
        progress = _Progress()
        self._request(turn, messages, progress)
        return self._answer_calls(turn, progress)

    def recover(self, turn: Turn, attempted: float) -> Outcome | None:
        attempted = min(attempted, time.time())  # the clock may have been set back since
        time.sleep(max(0, attempted + _TRANSIT_SECONDS - time.time()))
        self._wait_for_runs(turn, attempted + _RUN_SECONDS)
        history = self._history(turn, limit=200)
        ours = next((message for message in history if message.otid == turn.otid), None)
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
                self._request(turn, [_answers((call, _NOT_RUN) for call in stuck)], progress)
                self._answer_calls(turn, progress)
        return Outcome(tuple(progress.replies), progress.tokens)

    def _answer_calls(self, turn: Turn, progress: _Progress) -> Outcome:
        while progress.calls and progress.steps < MAX_STEPS:
            results = [
                (call, turn.tools.call(call.name, call.arguments)) for call in progress.calls
            ]
            try:
                self._request(turn, [_answers(results)], progress)
            except RefusedError as error:  # this request was refused, but the turn has arrived
                raise AgentError(str(error), retry_after=error.retry_after) from error
        return Outcome(tuple(progress.replies), progress.tokens)

    def _request(self, turn: Turn, messages: list[Outgoing], progress: _Progress) -> None:
        progress.calls = []
        steps_before, stop_reason = progress.steps, None
        with (
            self._connection.asking(f"conversation {turn.conversation}.") as client,
            client.conversations.messages.create(
                turn.conversation,
                messages=messages,
                client_tools=[
                    {"name": name, "description": description, "parameters": parameters}
                    for name, description, parameters in turn.tools.specs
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
                    raise AgentError(f"The agent's turn took over {TURN_SECONDS // 60} minutes.")
        progress.steps = max(progress.steps, steps_before + 1)
        if stop_reason == "insufficient_credits":
            raise AgentError(self._connection.no_credit(), lasting=True)
        if stop_reason not in _FINISHED and not (
            stop_reason == "requires_approval" and progress.calls
        ):
            raise AgentError(
                f"The agent's run ended early ({stop_reason or 'the stream was cut'})."
            )

    def _wait_for_runs(self, turn: Turn, until: float) -> None:
        with self._connection.asking(f"conversation {turn.conversation}.") as client:
            while client.runs.list(conversation_id=turn.conversation, active=True).items:
                if time.time() > until:
                    with suppress(RefusedError), self._connection.asking("conversation"):
                        client.conversations.cancel(turn.conversation)
                    return
                time.sleep(0.25)

    def _history(self, turn: Turn, limit: int) -> list[Message]:
        """A conversation's last messages, newest first."""
        with self._connection.asking(f"conversation {turn.conversation}.") as client:
            return client.conversations.messages.list(turn.conversation, limit=limit).items

    def _labelled(self) -> dict[str, str]:
        with self._connection.asking(missing_agent(self._agent)) as client:
            blocks = client.agents.blocks.list(self._agent, limit=1000).items
            return {block.label or block.id: block.value for block in blocks}


def _take(event: LettaStreamingResponse, progress: _Progress) -> str | None:
    """SessionState one event of a stream. Returns the stop reason, if that is what it is."""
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
