"""What subcon needs from a Letta server, whichever protocol it speaks."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from subcon.backends.base import Conversations, Outcome, Turn

BLOCK_CHARACTERS = 6000
MAX_STEPS = 20
TURN_SECONDS = 600
# The stop reasons of a turn that the model has seen through, or that a limit has ended.
FINISHED = {"end_turn", "max_steps", "max_tokens_exceeded", "no_tool_call", "tool_rule"}


class AgentInfo(NamedTuple):
    id: str
    name: str
    model: str
    context_window: int | None


class Model(NamedTuple):
    handle: str
    context_window: int
    own_key: bool = False  # it runs on a provider key that the user gave to Letta


class StoredBlock(NamedTuple):
    place: str  # what the server knows it by: an id or a path
    full_label: str
    value: str
    limit: int
    read_only: bool = False

    @property
    def label(self) -> str:
        return self.full_label.removeprefix("system/")  # where git-backed memory keeps its blocks


class BlockSpec(NamedTuple):
    label: str
    description: str
    limit: int
    value: str = ""


class AgentSpec(NamedTuple):
    name: str
    model: str
    context_window: int | None
    system: str
    blocks: Sequence[BlockSpec]
    tags: Sequence[str]
    web: bool


class Server(Conversations, Protocol):
    """Every method raises `AgentError` when the server fails. Several threads may share one."""

    @property
    def url(self) -> str: ...

    def models(self) -> list[Model]: ...

    def agents(self, tag: str | None = None) -> list[AgentInfo]: ...

    def agent(self, agent: str) -> AgentInfo: ...

    def create_agent(self, spec: AgentSpec) -> AgentInfo: ...

    def set_model(self, agent: str, model: str | None, context_window: int | None) -> None: ...

    def has_memory_tool(self, agent: str) -> bool:
        """Can the agent edit its blocks with a tool of the server's?"""

    def blocks(self, agent: str) -> list[StoredBlock]: ...

    def write_block(self, agent: str, block: StoredBlock, value: str) -> None: ...

    def conversations(self, agent: str, after: str | None) -> list[tuple[str, str]]:
        """One page of an agent's conversations, as ids and summaries."""

    def send(self, agent: str, turn: Turn) -> Outcome:
        """As `Backend.send`."""

    def recover(self, agent: str, turn: Turn, attempted: float) -> Outcome | None:
        """As `Backend.recover`."""
