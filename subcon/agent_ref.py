"""Which agent is meant, and what its kind can do. Hooks ask this without loading a back end."""

from typing import Literal, NamedTuple

from subcon.values import ToolMode

AgentKind = Literal["letta", "claude"]

CLAUDE = "claude"  # the id of the only agent of its kind
DEFAULT_AGENT = "default"  # stands in for the id until the worker has created the agent
UNKNOWN_ACCOUNT = "?"  # store format 1 did not record it


class Capabilities(NamedTuple):
    keep_conversations: bool = False  # one for each session, in the map that the plugin shares
    use_tools: bool = False
    keep_local_memory: bool = False  # its blocks live in the store, by project, with a history
    borrow_login: bool = False  # it runs on the user's plan, through the hook's own environment


_CAPABILITIES: dict[AgentKind, Capabilities] = {
    "letta": Capabilities(keep_conversations=True, use_tools=True),
    "claude": Capabilities(keep_local_memory=True, borrow_login=True),
}


class AgentRef(NamedTuple):
    kind: AgentKind
    server: str  # a URL, or Claude Code's config folder if that is not the usual one
    id: str
    account: str = ""  # a fingerprint of the key that reaches it

    @property
    def can(self) -> Capabilities:
        return _CAPABILITIES[self.kind]

    def with_tools(self, tools: ToolMode) -> "Destination":
        return Destination(self, tools if self.can.use_tools else "off")

    def __str__(self) -> str:
        if self.id == CLAUDE:
            return f"the claude agent of {self.server}" if self.server else "the claude agent"
        name = "the default agent" if self.id == DEFAULT_AGENT else self.id
        return f"{name} at {self.server}"


class Destination(NamedTuple):
    """Where a session's turns go, and what the agent may do while it reads them."""

    agent: AgentRef
    tools: ToolMode


def from_format_1(server: str, agent: str) -> AgentRef:
    if agent == CLAUDE:
        return AgentRef("claude", server, agent)
    return AgentRef("letta", server, agent, UNKNOWN_ACCOUNT)
