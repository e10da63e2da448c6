"""A conversation that is open on an App Server: giving it input, and serving its turns."""

import json
import time
from dataclasses import dataclass, field

from subcon.backends.base import Tools
from subcon.backends.letta import failures
from subcon.backends.letta.app_server import frames
from subcon.backends.letta.app_server.connection import Connection
from subcon.backends.letta.app_server.frames import Envelope, Event
from subcon.backends.letta.server import FINISHED, MAX_STEPS, TURN_SECONDS

START_SECONDS = 20
# Allowing a tool named Read would allow the server's own Read too, which is not confined.
TOOL_PREFIX = "subcon_"
# The server runs the hooks in its working folder's settings unasked. It may have been started in
# a project, and this is the one folder that every machine has.
_WORKING_FOLDER = "/"


@dataclass
class Run:
    """What one turn has streamed."""

    replies: list[str] = field(default_factory=list)
    tokens: int = 0
    steps: int = 0
    stop_reason: str | None = None
    error: str | None = None
    _pieces: list[str] = field(default_factory=list)

    @property
    def is_finished(self) -> bool:
        return self.stop_reason in FINISHED

    def take(self, delta: frames.Message) -> None:
        if delta.message_type == "assistant_message":
            self._pieces.append(delta.text)
        elif delta.message_type == "usage_statistics":
            self.tokens += delta.total_tokens or 0
        elif delta.message_type == "error_message":
            self.error = delta.message
        elif delta.message_type == "stop_reason":
            self.steps += delta.stop_reason == "requires_approval"
            # The server runs a step again if its stream is cut, and streams its text again.
            if self._pieces and delta.stop_reason in (*FINISHED, "requires_approval"):
                self.replies.append("".join(self._pieces))
            self._pieces = []


class Runtime:
    def __init__(self, connection: Connection, agent: str, conversation: str, tools: Tools) -> None:
        """A restarted server runs a conversation's interrupted turn again as soon as it opens."""
        self._connection, self._tools = connection, tools
        self._scope = {"agent_id": agent, "conversation_id": conversation}
        offered = [
            {
                "name": TOOL_PREFIX + name,
                "description": description,
                "parameters": parameters,
                "auto_background": False,  # or a slow call's result would start a turn of its own
            }
            for name, description, parameters in tools.specs
        ]
        self._allowed = [TOOL_PREFIX + spec.name for spec in tools.specs]
        connection.ask(
            "runtime_start",
            Envelope,
            f"conversation {conversation}.",
            **self._scope,
            cwd=_WORKING_FOLDER,
            mode="strict",
            skill_sources=[],
            external_tools=[{"tools": offered}],
            wait_for_replay=True,
        )
        self._is_busy = any(map(_shows_work, connection.events))
        # Reflection is a subagent with a shell, whatever tools a turn is allowed.
        off = {"trigger": "off", "step_count": 25}
        connection.ask(
            "set_reflection_settings", Envelope, runtime=self._scope, scope="global", settings=off
        )

    def finish_running_turn(self) -> Run | None:
        """Serve a turn that was under way or queued, since new input would be merged into it."""
        if self._is_busy:
            self._is_busy = False
            return self._follow(None)
        self._connection.events.clear()
        return None

    def run(self, message_id: str, documents: tuple[str, ...]) -> Run:
        # One message, so that it can be found and taken back as one.
        content = [{"type": "text", "text": document} for document in documents]
        payload = {
            "kind": "create_message",
            "client_tool_allowlist": self._allowed,
            "messages": [{"role": "user", "content": content, "client_message_id": message_id}],
        }
        self._connection.ask(
            "input", Envelope, runtime=self._scope, terminal_consumer_id=message_id, payload=payload
        )
        return self._follow(message_id)

    def _follow(self, message_id: str | None) -> Run:
        """Serve a message's turn to its end or, without a message, whichever turn ends next."""
        run, started = Run(), time.monotonic()
        # A message id that the server has seen before is accepted, and then nothing happens.
        is_running = False
        while event := self._connection.next_event(
            started + (TURN_SECONDS if is_running else START_SECONDS)
        ):
            is_running = is_running or _shows_work(event)
            if not isinstance(event, frames.TurnFinished):
                self._serve(event, run)
            elif message_id is None or message_id in event.terminal_consumer_ids:
                run.stop_reason = run.stop_reason or event.stop_reason
                run.error = run.error or event.error
                return run
            else:
                run = Run()
        raise failures.too_slow() if is_running else failures.no_answer(self._connection.url)

    def _serve(self, event: Event, run: Run) -> None:
        if run.stop_reason:
            return
        if isinstance(event, frames.Delta):
            run.take(event.delta)
            if run.steps >= MAX_STEPS:
                run.stop_reason = "max_steps"
                self._connection.tell("abort_message", runtime=self._scope)
        elif isinstance(event, frames.ApprovalRequest):
            self._decide(event)
        elif isinstance(event, frames.ToolCall):
            self._call(event)

    def _decide(self, event: frames.ApprovalRequest) -> None:
        decision = {"behavior": "allow"}
        if (name := event.request.tool_name) not in self._allowed:
            decision = {"behavior": "deny", "message": f"Refused: {name} is not one of your tools."}
        answer = {"kind": "approval_response", "request_id": event.request_id, "decision": decision}
        self._connection.tell("input", runtime=self._scope, payload=answer)

    def _call(self, event: frames.ToolCall) -> None:
        name = event.tool_name.removeprefix(TOOL_PREFIX)
        text, ok = self._tools.call(name, json.dumps(event.input))
        result = {"content": [{"type": "text", "text": text}], "is_error": not ok}
        self._connection.tell(
            "external_tool_call_response", request_id=event.request_id, result=result
        )


def _shows_work(event: Event) -> bool:
    if isinstance(event, frames.LoopStatus):
        return event.loop_status.status != "WAITING_ON_INPUT"
    return isinstance(event, frames.Queue) and bool(event.queue)
