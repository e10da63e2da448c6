"""A Letta agent: all that is the same whichever protocol its server speaks."""

from collections.abc import Iterator
from functools import cached_property

from subcon.agent_ref import AgentRef
from subcon.backends.base import Outcome, Readiness, Turn
from subcon.backends.letta.failures import before_sending
from subcon.backends.letta.memory_tool import WithMemoryTool, labelled
from subcon.backends.letta.protocols import open_server
from subcon.backends.letta.server import Server
from subcon.errors import MissingError, RejectedError, SubconError
from subcon.settings import Settings
from subcon.store.blocks import Block


class LettaAgent:
    def __init__(self, settings: Settings, agent: AgentRef) -> None:
        self._settings = settings
        self._server = self.conversations = open_server(agent.server, settings.api_key)
        self._agent = agent.id

    def prepare(self, *, apply_settings: bool) -> Readiness:
        info = self._server.agent(self._agent)
        model = self._settings.model if self._settings.model != info.model else None
        window = self._settings.context_window or info.context_window
        if apply_settings and (model or window != info.context_window):
            try:
                # A new model resets the window, so the window goes with it even if it is to stay.
                self._server.set_model(info.id, model, window)
            except (MissingError, RejectedError) as error:
                return Readiness(info.name, f"The agent stays on {info.model}: {error}")
        return Readiness(info.name)

    def check(self) -> Iterator[tuple[str, str]]:
        models = {model.handle for model in self._server.models()}
        yield "key", f"accepted by {self._server.url}"
        info = self._server.agent(self._agent)
        require_memory(self._server, self._agent)
        yield "agent", f"{info.name} ({info.id}), with memory that it can write"
        if (model := self._settings.model or info.model) not in models:
            raise SubconError(
                f"{self._server.url} does not list the model {model}. Set LETTA_MODEL to one"
                " from `subcon agents models`."
            )
        yield "model", model

    def blocks(self, project: str) -> list[Block]:
        return sorted(Block(block.label, block.value) for block in self._server.blocks(self._agent))

    def write_block(self, project: str, block: Block) -> None:
        stored = labelled(self._server.blocks(self._agent), block.label)
        self._server.write_block(self._agent, stored, block.value)

    def undo_block(self, project: str, label: str) -> Block | None:
        return None

    def send(self, turn: Turn) -> Outcome:
        with before_sending():
            turn = self._able_to_remember(turn)
        return self._server.send(self._agent, turn)

    def recover(self, turn: Turn, attempted: float) -> Outcome | None:
        return self._server.recover(self._agent, self._able_to_remember(turn), attempted)

    def _able_to_remember(self, turn: Turn) -> Turn:
        if self._has_memory_tool:
            return turn
        return turn._replace(tools=WithMemoryTool(turn.tools, self._server, self._agent))

    @cached_property
    def _has_memory_tool(self) -> bool:
        return self._server.has_memory_tool(self._agent)


def require_memory(server: Server, agent: str) -> None:
    if all(block.read_only for block in server.blocks(agent)):
        raise SubconError(
            f"{agent} has no memory block that it can write, so it cannot remember. Add one to it"
            " in Letta, or make another agent with `subcon agents create`."
        )
