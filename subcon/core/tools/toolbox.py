"""The tools that a Letta agent is offered, and the one gate that their calls pass through."""

import logging
from pathlib import Path

from subcon.backends.base import ToolResult, ToolSpec
from subcon.backends.tool_specs import parse_call, spec_of
from subcon.core.tools.checkout import Checkout, ToolError
from subcon.core.tools.reading import Glob, Grep, Read
from subcon.core.tools.writing import Bash, Edit, Write
from subcon.markup import keep_start
from subcon.redaction.redact import redact
from subcon.values import ToolMode

RESULT_CHARACTERS = 16_000

Tool = Read | Grep | Glob | Write | Edit | Bash

_OFFERED: dict[ToolMode, tuple[type[Tool], ...]] = {
    "off": (),
    "read-only": (Read, Grep, Glob),
    "full": (Read, Grep, Glob, Write, Edit, Bash),
}

log = logging.getLogger(__name__)


class Toolbox:
    def __init__(self, mode: ToolMode, root: Path) -> None:
        self._tools = {tool.__name__: tool for tool in _OFFERED[mode]}
        self._checkout = Checkout(root)

    @property
    def specs(self) -> list[ToolSpec]:
        return [spec_of(tool) for tool in self._tools.values()]

    def call(self, name: str, arguments: str) -> ToolResult:
        try:
            text, ok = self._run(name, arguments), True
        except (ToolError, OSError, ValueError, MemoryError, RecursionError) as error:
            text, ok = str(error), False
        known = name if name in self._tools else "a tool that it was not offered"
        log.info("The agent called %s%s.", known, "" if ok else ", without success")
        return ToolResult(keep_start(redact(text), RESULT_CHARACTERS), ok)

    def _run(self, name: str, arguments: str) -> str:
        if name not in self._tools:
            raise ToolError(f"Refused: {name} is not one of your tools.")
        call: Tool = parse_call(self._tools[name], arguments)
        return call.run(self._checkout)
