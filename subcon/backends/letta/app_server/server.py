"""Letta's App Server, which `letta server` runs and which speaks over a WebSocket."""

from subcon.backends.base import Outcome, Turn
from subcon.backends.letta.app_server import frames, memory_files
from subcon.backends.letta.app_server.connection import Address
from subcon.backends.letta.app_server.conversations import AppConversations
from subcon.backends.letta.app_server.frames import Envelope, OneAgent
from subcon.backends.letta.app_server.turns import TurnRunner
from subcon.backends.letta.failures import missing, missing_agent, missing_model
from subcon.backends.letta.server import AgentInfo, AgentSpec, Model, StoredBlock
from subcon.errors import RejectedError
from subcon.markup import clean

_PAGE = 100


class AppServer(AppConversations):
    def __init__(self, url: str, token: str | None) -> None:
        super().__init__(Address(url, token))
        self.url = url

    def models(self) -> list[Model]:
        listed = self._address.ask("list_models", frames.Models)
        return [
            Model(entry.handle, entry.defaults.context_window, own_key=True)
            for entry in listed.entries
            if entry.handle in (listed.available_handles or [entry.handle])
        ]

    def agents(self, tag: str | None = None) -> list[AgentInfo]:
        found: dict[str, AgentInfo] = {}
        while True:
            last = next(reversed(found), None)
            query = {"tags": [tag] if tag else [], "limit": _PAGE, "after": last}
            page = self._address.ask("agent_list", frames.Agents, query=query).agents
            if all(agent.id in found for agent in page):
                return list(found.values())
            found |= {agent.id: _info(agent) for agent in page}

    def agent(self, agent: str) -> AgentInfo:
        about = missing_agent(agent)
        return _info(self._address.ask("agent_retrieve", OneAgent, about, agent_id=agent).agent)

    def create_agent(self, spec: AgentSpec) -> AgentInfo:
        if spec.web:
            raise RejectedError("An agent on an App Server gets no web tools. Leave out --web.")
        self._require_model(spec.model)
        body = {
            "name": spec.name,
            "model": spec.model,
            "system": spec.system,
            "tags": spec.tags,
            "memory_blocks": [block._asdict() for block in spec.blocks],
            "tools": [],
            "include_base_tools": False,
            **_window(spec.context_window),
        }
        return _info(self._address.ask("agent_create", OneAgent, body=body).agent)

    def set_model(self, agent: str, model: str | None, context_window: int | None) -> None:
        if model:
            self._require_model(model)
        # In one request, the new model's own window would win.
        for body in filter(None, (model and {"model": model}, _window(context_window))):
            about = missing_agent(agent)
            self._address.ask("agent_update", Envelope, about, agent_id=agent, body=body)

    def has_memory_tool(self, agent: str) -> bool:
        return False  # it has only file tools, which reach every file of the server's

    def blocks(self, agent: str) -> list[StoredBlock]:
        self.agent(agent)  # for an unknown agent, the server would make and list an empty memory
        with self._address.connected() as connection:
            return memory_files.read_blocks(connection, agent)

    def write_block(self, agent: str, block: StoredBlock, value: str) -> None:
        with self._address.connected() as connection:
            memory_files.write_block(connection, agent, block, value)

    def send(self, agent: str, turn: Turn) -> Outcome:
        return TurnRunner(self._address, agent, turn).send()

    def recover(self, agent: str, turn: Turn, attempted: float) -> Outcome | None:
        return TurnRunner(self._address, agent, turn).recover()

    def _require_model(self, handle: str) -> None:
        """The server itself takes any handle, and then fails every turn."""
        if handle not in {model.handle for model in self.models()}:
            raise missing(self.url, missing_model(handle))


def _window(tokens: int | None) -> dict[str, int]:
    return {"context_window_limit": tokens} if tokens else {}


def _info(agent: frames.Agent) -> AgentInfo:
    window = agent.llm_config.context_window
    return AgentInfo(agent.id, clean(agent.name), agent.model or "", window)
