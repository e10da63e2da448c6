"""Value types that more than one layer uses.

They are named tuples because hooks load this module, and importing dataclasses alone would
double a hook's time.
"""

from typing import Literal, NamedTuple, get_args

Aside = Literal["title", "todos", "task-closed"]  # describes a session, and is never sent
Kind = Literal["prompt", "reply", "thinking", "call", "result", "error", "summary", "notice", Aside]
Mode = Literal["whisper", "full", "off"]
ToolMode = Literal["read-only", "full", "off"]

ASIDES: frozenset[Kind] = frozenset(get_args(Aside))


class Message(NamedTuple):
    """One thing said or done in a session."""

    entry: str  # the id of the transcript entry that it came from
    position: int  # that entry's index among the transcript's parsed lines
    time: float  # seconds since the epoch, or 0 if the entry does not say
    kind: Kind
    text: str
    tool: str = ""


class AgentRef(NamedTuple):
    """Which agent, on which server. For `claude`, that is its config folder if not the usual."""

    server: str
    id: str

    @property
    def is_letta(self) -> bool:
        return self.id != CLAUDE

    def __str__(self) -> str:
        if not self.is_letta:
            return f"the claude agent of {self.server}" if self.server else "the claude agent"
        name = "the default agent" if self.id == DEFAULT_AGENT else self.id
        return f"{name} at {self.server}"


CLAUDE = "claude"
ABOUT = "/about:"  # joins an entry's id to that of a summary which ends at that entry
DEFAULT_AGENT = "default"  # stands in for the id until the worker has created the agent


class Destination(NamedTuple):
    """Where a session's turns are owed, and what the agent may do while it reads them."""

    agent: AgentRef
    tools: ToolMode


class Block(NamedTuple):
    """One labelled part of an agent's memory."""

    label: str
    value: str


class ToolSpec(NamedTuple):
    """A tool offered to an agent. `parameters` is a JSON schema."""

    name: str
    description: str
    parameters: dict[str, object]


class ToolResult(NamedTuple):
    text: str
    ok: bool
