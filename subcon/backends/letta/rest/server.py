"""Agents, models, blocks and conversations over Letta's REST API, which Letta Cloud speaks."""

from letta_client import omit
from letta_client.types import AgentState

from subcon.backends.base import Outcome, Turn
from subcon.backends.letta.failures import missing_agent, missing_model
from subcon.backends.letta.rest.connection import Connection
from subcon.backends.letta.rest.turns import TurnRunner
from subcon.backends.letta.server import BLOCK_CHARACTERS, AgentInfo, AgentSpec, Model, StoredBlock
from subcon.errors import MissingError, RejectedError
from subcon.markup import clean

_API = "Letta API. Check LETTA_BASE_URL."
_PAGE = 100
_WEB_TOOLS = ("web_search", "fetch_webpage")
_MEMORY_TOOLS = ("memory_insert", "memory_replace", "memory_rethink")
_OTHER_MEMORY_TOOLS = ("memory", "memory_apply_patch", "core_memory_append", "core_memory_replace")


class RestServer:
    def __init__(self, url: str, key: str | None) -> None:
        self.url = url
        self._connection = Connection(url, key)
        self._asking = self._connection.asking

    def models(self) -> list[Model]:
        with self._asking(_API) as client:
            return [
                Model(model.handle, model.context_window, model.provider_category == "byok")
                for model in client.models.list()
                if model.handle
            ]

    def agents(self, tag: str | None = None) -> list[AgentInfo]:
        with self._asking(_API) as client:
            pages = client.agents.list(tags=[tag] if tag else omit, limit=_PAGE)
            return [_info(agent) for agent in pages]

    def agent(self, agent: str) -> AgentInfo:
        with self._asking(missing_agent(agent)) as client:
            return _info(client.agents.retrieve(agent))

    def create_agent(self, spec: AgentSpec) -> AgentInfo:
        needed = _WEB_TOOLS if spec.web else ()
        try:
            return self._create(spec, (*_MEMORY_TOOLS, "conversation_search", *needed))
        except RejectedError as error:
            if "tools not found" not in str(error).lower():
                raise
        # Letta is retiring its memory tools. The agent is offered subcon's in their place.
        return self._create(spec, needed)

    def set_model(self, agent: str, model: str | None, context_window: int | None) -> None:
        with self._asking(missing_model(model) if model else missing_agent(agent)) as client:
            window = context_window or omit
            client.agents.update(agent, model=model or omit, context_window_limit=window)

    def has_memory_tool(self, agent: str) -> bool:
        with self._asking(missing_agent(agent)) as client:
            tools = client.agents.retrieve(agent, include=["agent.tools"]).tools
            return any(tool.name in _MEMORY_TOOLS + _OTHER_MEMORY_TOOLS for tool in tools)

    def blocks(self, agent: str) -> list[StoredBlock]:
        with self._asking(missing_agent(agent)) as client:
            return [
                StoredBlock(
                    block.id,
                    block.label or block.id,
                    block.value,
                    block.limit or BLOCK_CHARACTERS,
                    bool(block.read_only),
                )
                for block in client.agents.blocks.list(agent, limit=1000).items
            ]

    def write_block(self, agent: str, block: StoredBlock, value: str) -> None:
        try:
            # By its id, since a label with a slash in it does not survive in a path.
            with self._asking(f"block {block.full_label} that the API can edit.") as client:
                client.blocks.update(block.place, value=value)
            self._confirm(agent, block, value)
        except (MissingError, RejectedError) as error:
            if block.label == block.full_label:
                raise
            raise RejectedError(
                f"{error} This agent keeps {block.full_label} as a file in git-backed memory."
                " Edit it on the agent's page or in Letta Code."
            ) from error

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

    def send(self, agent: str, turn: Turn) -> Outcome:
        return TurnRunner(self._connection, turn).send()

    def recover(self, agent: str, turn: Turn, attempted: float) -> Outcome | None:
        return TurnRunner(self._connection, turn).recover(attempted)

    def _create(self, spec: AgentSpec, tools: tuple[str, ...]) -> AgentInfo:
        with self._asking(missing_model(spec.model)) as client:
            created = client.agents.create(
                name=spec.name,
                model=spec.model,
                context_window_limit=spec.context_window or omit,
                system=spec.system,
                memory_blocks=[
                    {"label": label, "description": description, "limit": limit, "value": value}
                    for label, description, limit, value in spec.blocks
                ],
                tools=list(tools),
                include_base_tools=False,
                tags=list(spec.tags),
            )
            return _info(created)

    def _confirm(self, agent: str, block: StoredBlock, value: str) -> None:
        """Where the blocks only mirror files, an edit may be accepted and have no effect."""
        values = {stored.full_label: stored.value for stored in self.blocks(agent)}
        if values.get(block.full_label) == block.value and value.strip() != block.value.strip():
            raise RejectedError(f"{self.url} accepted the edit but kept the old text.")


def _info(agent: AgentState) -> AgentInfo:
    config = agent.llm_config  # deprecated, but the only place that reports the window
    model = agent.model or (config and config.handle) or ""
    return AgentInfo(agent.id, clean(agent.name), model, config.context_window if config else None)
