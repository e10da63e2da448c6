"""What delivery needs from an agent, whichever kind it is."""

from typing import NamedTuple, Protocol

from subcon.values import Block, ToolResult, ToolSpec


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


class Outcome(NamedTuple):
    replies: tuple[str, ...] = ()
    tokens: int = 0
    edits: tuple[Block, ...] = ()  # for `write_block`, once the turn is recorded as delivered


class Agent(Protocol):
    """Every method raises `AgentError` when it fails."""

    def send(self, turn: Turn) -> Outcome:
        """Run one turn."""

    def recover(self, turn: Turn, attempted: float) -> Outcome | None:
        """The outcome of a turn whose `send` did not return, or None if it must be sent again."""

    def blocks(self, project: str) -> list[Block]:
        """The memory that the agent uses for a project."""

    def write_block(self, project: str, block: Block) -> None:
        """Replace a block's value."""
