"""The parts of the App Server's frames that subcon reads."""

from msgspec import Struct, field


class Envelope(Struct):
    """What every frame starts with."""

    type: str
    request_id: str | None = None
    success: bool = True
    accepted: bool = True
    error: object = None


class Info(Struct):
    protocol_version: int
    letta_code_version: str = ""


class _ModelDefaults(Struct):
    context_window: int = 0


class ModelEntry(Struct):
    handle: str
    defaults: _ModelDefaults = field(name="updateArgs", default_factory=_ModelDefaults)


class Models(Struct):
    entries: list[ModelEntry]
    available_handles: list[str] | None = None


class _ModelConfig(Struct):
    context_window: int | None = None


class Agent(Struct):
    id: str
    name: str
    model: str | None = None
    llm_config: _ModelConfig = field(default_factory=_ModelConfig)


class OneAgent(Struct):
    agent: Agent


class Agents(Struct):
    agents: list[Agent]


class Conversation(Struct):
    id: str
    agent_id: str | None = None
    summary: str | None = None


class OneConversation(Struct):
    conversation: Conversation


class Conversations(Struct):
    conversations: list[Conversation]


class MemoryEntry(Struct):
    relative_path: str
    content: str | None = None  # without its front matter


class MemoryPage(Struct):
    entries: list[MemoryEntry]
    done: bool


class MemoryFile(Struct):
    content: str


class _Part(Struct):
    text: str = ""


class Message(Struct):
    """A message of a conversation, or a piece of one in a stream."""

    message_type: str = ""
    id: str = ""
    otid: str | None = None
    content: str | list[_Part] | None = None
    stop_reason: str | None = None
    total_tokens: int | None = None
    message: str | None = None  # of an error

    @property
    def text(self) -> str:
        parts = self.content or ""
        return parts if isinstance(parts, str) else "".join(part.text for part in parts)


class Messages(Struct):
    messages: list[Message]


class Delta(Struct, tag="stream_delta"):
    delta: Message


class _Permission(Struct):
    tool_name: str = ""


class ApprovalRequest(Struct, tag="control_request"):
    request_id: str
    request: _Permission


class ToolCall(Struct, tag="external_tool_call_request"):
    request_id: str
    tool_name: str
    input: object = None


class _LoopState(Struct):
    status: str


class LoopStatus(Struct, tag="update_loop_status"):
    loop_status: _LoopState


class Queue(Struct, tag="update_queue"):
    queue: list[object]


class TurnFinished(Struct, tag="turn_finished"):
    stop_reason: str
    terminal_consumer_ids: list[str] = []
    error: str | None = None


Event = Delta | ApprovalRequest | ToolCall | LoopStatus | Queue | TurnFinished
