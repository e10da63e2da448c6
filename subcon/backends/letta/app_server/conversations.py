"""An App Server's conversations."""

from typing import TypeVar

from subcon.backends.letta.app_server import frames
from subcon.backends.letta.app_server.connection import Address
from subcon.backends.letta.app_server.frames import Envelope, OneConversation
from subcon.backends.letta.failures import missing_agent
from subcon.errors import MissingError

_PAGE = 200
_HISTORY = 1000

T = TypeVar("T")


class AppConversations:
    def __init__(self, address: Address) -> None:
        self._address = address

    def create_conversation(self, agent: str, summary: str) -> str:
        body = {"agent_id": agent, "summary": summary}
        about = missing_agent(agent)
        return self._address.ask(
            "conversation_create", OneConversation, about, body=body
        ).conversation.id

    def owner_of(self, conversation: str) -> str | None:
        try:
            return self._retrieve(conversation).agent_id
        except MissingError:
            return None

    def conversations(self, agent: str, after: str | None) -> list[tuple[str, str]]:
        query = {"agent_id": agent, "limit": _PAGE, "after": after}
        page = self._address.ask("conversation_list", frames.Conversations, query=query)
        return [(listed.id, listed.summary or "") for listed in page.conversations]

    def recompile(self, conversation: str) -> None:
        self._about(conversation, "conversation_recompile", Envelope)

    def delete_conversation(self, conversation: str) -> None:
        """The protocol has no way to delete one, so it is put out of sight."""
        hidden = {"hidden": True, "archived": True}
        self._about(conversation, "conversation_update", Envelope, body=hidden)

    def history(self, conversation: str) -> list[frames.Message]:
        """A conversation's last messages, oldest first."""
        query = {"order": "desc", "limit": _HISTORY}
        page = self._about(conversation, "conversation_messages_list", frames.Messages, query=query)
        return page.messages[::-1]

    def replace(self, conversation: str, through: str | None) -> str:
        """Put a copy in a conversation's place: of its messages up to one, or of none."""
        self.delete_conversation(conversation)
        if through is None:
            old = self._retrieve(conversation)
            return self.create_conversation(old.agent_id or "", old.summary or "")
        body = {"message_id": through}
        fork = self._about(conversation, "conversation_fork", OneConversation, body=body)
        return fork.conversation.id

    def _retrieve(self, conversation: str) -> frames.Conversation:
        return self._about(conversation, "conversation_retrieve", OneConversation).conversation

    def _about(self, conversation: str, command: str, answer: type[T], **fields: object) -> T:
        about = f"conversation {conversation}."
        return self._address.ask(command, answer, about, conversation_id=conversation, **fields)
