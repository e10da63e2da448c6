"""Running a turn on an App Server, and mending a conversation in which one broke off.

The server stores a message before the model reads it, and cancels a turn whose client has gone.
What is left is a message with no reply or half of one, in a conversation that may refuse all
input. Nothing can be deleted, so the session goes on in a copy that ends before the damage.
"""

import uuid
from collections.abc import Sequence
from contextlib import suppress

from subcon.backends.base import Outcome, Turn
from subcon.backends.letta import failures
from subcon.backends.letta.app_server.connection import Address
from subcon.backends.letta.app_server.conversations import AppConversations
from subcon.backends.letta.app_server.frames import Message
from subcon.backends.letta.app_server.runtime import Run, Runtime
from subcon.errors import AgentError, MissingError

_STUCK = "already has an active run"
_TOOL_MESSAGES = ("approval_request_message", "tool_call_message", "tool_return_message")
_GO_ON = (
    "<system-reminder>Your turn was interrupted. A tool call without a result may or may not have"
    " run. Go on from where you were.</system-reminder>"
)


class TurnRunner:
    def __init__(self, address: Address, agent: str, turn: Turn) -> None:
        self._address, self._agent, self._turn = address, agent, turn
        self._conversations = AppConversations(address)
        self._conversation = turn.conversation

    def send(self) -> Outcome:
        run = self._run(self._turn.otid, self._turn.documents)
        if _STUCK in (run.error or ""):
            with failures.before_sending():
                self._go_on_in_copy(self._conversations.history(self._conversation))
            run = self._run(self._turn.otid, self._turn.documents)
        if run.is_finished:
            return Outcome(tuple(run.replies), run.tokens)
        if run.error:
            raise failures.run_failed(self._address.url, run.error)
        raise failures.ended_early(self._address.url, run.stop_reason)

    def recover(self) -> Outcome | None:
        try:
            with self._address.connected() as connection:
                runtime = Runtime(connection, self._agent, self._conversation, self._turn.tools)
                rerun = runtime.finish_running_turn()
        except MissingError:
            return None
        history = self._conversations.history(self._conversation)
        # A restarted server stores the message again, under the same id.
        copies = [at for at, message in enumerate(history) if message.otid == self._turn.otid]
        if copies and rerun and rerun.is_finished:
            return Outcome(_replies(history[copies[-1] :]), rerun.tokens)
        start = copies[0] if copies else len(history)
        calls = [at for at in range(start, len(history)) if _is_about_a_tool(history[at])]
        if not calls:
            # Even if it is not there yet: a dead sender's message may still be on its way in.
            self._go_on_in_copy(history[:start])
            return None
        # A tool may have changed something, so the turn cannot start afresh.
        self._go_on_in_copy(kept := history[: calls[-1] + 1])
        rest = Run()
        with suppress(AgentError):
            rest = self._run(str(uuid.uuid4()), (_GO_ON,))
        return Outcome((*_replies(kept[start:]), *rest.replies), rest.tokens)

    def _run(self, message_id: str, documents: tuple[str, ...]) -> Run:
        with self._address.connected() as connection:
            with failures.before_sending():
                runtime = Runtime(connection, self._agent, self._conversation, self._turn.tools)
                runtime.finish_running_turn()
            return runtime.run(message_id, documents)

    def _go_on_in_copy(self, kept: Sequence[Message]) -> None:
        last = kept[-1].id if kept else None
        self._conversation = self._conversations.replace(self._conversation, through=last)
        self._turn.on_move(self._conversation)


def _is_about_a_tool(message: Message) -> bool:
    return message.message_type in _TOOL_MESSAGES


def _replies(messages: Sequence[Message]) -> tuple[str, ...]:
    """What the agent said, less any text that was cut off and followed by the input again."""
    kinds = [*(message.message_type for message in messages[1:]), None]
    return tuple(
        message.text
        for message, following in zip(messages, kinds, strict=True)
        if message.message_type == "assistant_message" and following != "user_message"
    )
