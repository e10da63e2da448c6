"""A Letta server's agents, models and conversations."""

from collections.abc import Sequence
from typing import NamedTuple

from letta_client import omit
from letta_client.types import AgentState

from subcon.backends.letta.connection import Connection
from subcon.errors import MissingError, RejectedError
from subcon.markup import clean

_API = "Letta API. Check LETTA_BASE_URL."
_PAGE = 100


class AgentInfo(NamedTuple):
    id: str
    name: str
    model: str
    context_window: int | None


class Model(NamedTuple):
    handle: str
    context_window: int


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
    tools: Sequence[str]
    tags: Sequence[str]


def short_label(label: str) -> str:
    return label.removeprefix("system/")  # where an agent with git-backed memory keeps its blocks


def missing_agent(agent: str) -> str:
    return (
        f"agent {agent}; it may have been deleted. Choose another with `subcon agents use` or"
        " LETTA_AGENT_ID, then send it what is pending with `subcon sync --retry --agent ID`."
    )


class LettaServer:
    def __init__(self, url: str, key: str | None) -> None:
        self.connection = Connection(url, key)
        self._asking = self.connection.asking

    def agents(self, tag: str | None = None) -> list[AgentInfo]:
        with self._asking(_API) as client:
            pages = client.agents.list(tags=[tag] if tag else omit, limit=_PAGE)
            return [_info(agent) for agent in pages]

    def agent(self, agent: str) -> AgentInfo:
        with self._asking(missing_agent(agent)) as client:
            return _info(client.agents.retrieve(agent))

    def create_agent(self, spec: AgentSpec) -> AgentInfo:
        with self._asking(_missing_model(spec.model)) as client:
            created = client.agents.create(
                name=spec.name,
                model=spec.model,
                context_window_limit=spec.context_window or omit,
                system=spec.system,
                memory_blocks=[
                    {"label": label, "description": description, "limit": limit, "value": value}
                    for label, description, limit, value in spec.blocks
                ],
                tools=list(spec.tools),
                include_base_tools=False,
                tags=list(spec.tags),
            )
            return _info(created)

    def parts_of(self, agent: str) -> set[str]:
        """The labels of an agent's blocks and the names of its tools."""
        with self._asking(missing_agent(agent)) as client:
            state = client.agents.retrieve(agent, include=["agent.blocks", "agent.tools"])
            labels = {short_label(block.label or "") for block in state.blocks}
            return labels | {tool.name or "" for tool in state.tools}

    def set_model(self, agent: str, model: str | None, context_window: int | None) -> AgentInfo:
        with self._asking(_missing_model(model) if model else missing_agent(agent)) as client:
            return _info(
                client.agents.update(
                    agent, model=model or omit, context_window_limit=context_window or omit
                )
            )

    def models(self) -> list[Model]:
        with self._asking(_API) as client:
            listed = client.models.list()
            return [Model(model.handle, model.context_window) for model in listed if model.handle]

    def create_conversation(self, agent: str, summary: str) -> str:
        with self._asking(missing_agent(agent)) as client:
            return client.conversations.create(agent_id=agent, summary=summary).id

    def owner_of(self, conversation: str) -> str | None:
        if not conversation.replace("-", "").isalnum():
            return None  # from a damaged map, and not fit to go into a URL
        try:
            with self._asking("conversation") as client:
                return client.conversations.retrieve(conversation).agent_id
        except (MissingError, RejectedError):
            return None

    def conversations(self, agent: str, after: str | None) -> list[tuple[str, str]]:
        """One page of an agent's conversations as ids and summaries, oldest first."""
        with self._asking(_API) as client:
            page = client.conversations.list(
                agent_id=agent, order="asc", limit=2 * _PAGE, after=after or omit
            )
            return [(conversation.id, conversation.summary or "") for conversation in page]

    def recompile(self, conversation: str) -> None:
        with self._asking(f"conversation {conversation}.") as client:
            client.conversations.recompile(conversation)

    def delete_conversation(self, conversation: str) -> None:
        with self._asking(f"conversation {conversation}.") as client:
            client.conversations.delete(conversation)


def _missing_model(model: str | None) -> str:
    return f"model {model}. `subcon agents models` lists those that it has."


def _info(agent: AgentState) -> AgentInfo:
    config = agent.llm_config  # deprecated, but the only place that reports the window
    model = agent.model or (config and config.handle) or ""
    return AgentInfo(agent.id, clean(agent.name), model, config.context_window if config else None)
