"""`.letta/claude/conversations.json`, which links Claude Code sessions to Letta conversations."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from subcon.core.legacy_plugin import confined, is_state_folder
from subcon.errors import SubconError
from subcon.files import back_up, dated_name, read_json_object, write_atomic, write_json
from subcon.locks import locked

FILE_NAME = "conversations.json"


class Entry(NamedTuple):
    conversation: str
    agent: str | None  # None in the legacy form


class ConversationMap:
    """One reading of a map. Raises `SubconError` if the file cannot be parsed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.changed = False
        self._data = read_json_object(confined(path))

    def get(self, session: str) -> Entry | None:
        match self._data.get(session):
            case {"conversationId": str(conversation), "agentId": str(agent)} if agent:
                return Entry(conversation, agent)
            case str(conversation) | {"conversationId": str(conversation)}:
                return Entry(conversation, None) if conversation.startswith("conv-") else None
        return None

    def entries(self) -> dict[str, Entry]:
        return {session: entry for session in self._data if (entry := self.get(session))}

    def put(self, session: str, entry: Entry) -> None:
        old = self._data.get(session)
        others = old if isinstance(old, dict) else {}
        self._data[session] = others | {
            "conversationId": entry.conversation,
            "agentId": entry.agent,
        }
        self.changed = True

    def save(self) -> None:
        write_json(self.path, self._data)


@contextmanager
def editing(path: Path, *, backup: bool = False) -> Iterator[ConversationMap]:
    """The map as it is now, locked against other writers and saved if the block changes it."""
    with _locked(path):
        conversations = ConversationMap(path)
        yield conversations
        if conversations.changed:
            if backup:
                back_up(path, path.parent)
            conversations.save()


def set_aside_if_damaged(path: Path) -> Path | None:
    """Move an unreadable map out of the way. Returns its new name."""
    with _locked(path):
        try:
            ConversationMap(path)
        except SubconError:
            return path.rename(dated_name(path, "damaged"))
    return None


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    ignore = confined(path.with_name(".gitignore"))
    # `migrate` can be given a map that lies anywhere, and must not hide that folder from git.
    if is_state_folder(path.parent) and not ignore.exists():
        write_atomic(ignore, b"*\n")
    with locked(confined(path.with_name(f"{path.name}.lock"))):
        yield
