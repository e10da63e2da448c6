"""What subcon needs from an agent, whichever kind it is."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from subcon.store.blocks import Block


class ToolSpec(NamedTuple):
    """A tool offered to an agent. `parameters` is a JSON schema."""

    name: str
    description: str
    parameters: dict[str, object]


class ToolResult(NamedTuple):
    text: str
    ok: bool


class Tools(Protocol):
    """What an agent may do on this machine during a turn."""

    @property
    def specs(self) -> list[ToolSpec]: ...

    def call(self, name: str, arguments: str) -> ToolResult: ...


class Turn(NamedTuple):
    otid: str  # lets `recover` tell whether this turn arrived
    conversation: str
    project: str
    tools: Tools
    documents: tuple[str, ...] = ()
    # Told the new id, before anything is sent there, if the conversation has to go on in a copy.
    on_move: Callable[[str], None] = lambda conversation: None
    is_check: bool = False  # it must do without whatever a hook's worker would lack


class Outcome(NamedTuple):
    replies: tuple[str, ...] = ()
    tokens: int = 0
    edits: tuple[Block, ...] = ()  # for `write_block`, once the turn is recorded as delivered
    news: tuple[str, ...] = ()  # for the user


class Readiness(NamedTuple):
    name: str
    news: str | None = None  # a setting that could not be applied


class Conversations(Protocol):
    """A server's conversations."""

    def create_conversation(self, agent: str, summary: str) -> str: ...

    def owner_of(self, conversation: str) -> str | None:
        """The agent that a conversation belongs to, or None if the server does not have it."""

    def recompile(self, conversation: str) -> None:
        """Make a conversation see the blocks as they are now."""

    def delete_conversation(self, conversation: str) -> None: ...


class Backend(Protocol):
    """One agent. Every method raises `AgentError` when the agent fails."""

    @property
    def conversations(self) -> Conversations | None: ...

    def prepare(self, *, apply_settings: bool) -> Readiness:
        """Look the agent up, and perhaps give it the configured model, before anything is sent."""

    def check(self) -> Iterator[tuple[str, str]]:
        """Prove what a turn depends on, yielding each step and its result as it passes."""

    def send(self, turn: Turn) -> Outcome:
        """Run one turn."""

    def recover(self, turn: Turn, attempted: float) -> Outcome | None:
        """The outcome of a turn whose `send` did not return, or None if it must be sent again."""

    def blocks(self, project: str) -> list[Block]:
        """The memory that the agent uses for a project."""

    def write_block(self, project: str, block: Block) -> None:
        """Replace a block's value."""

    def undo_block(self, project: str, label: str) -> Block | None:
        """Take back a block's last edit. None if there is none on record."""
