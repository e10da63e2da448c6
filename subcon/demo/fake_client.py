"""Claude Code's side of the protocol, so that `demo` can play sessions through the real hooks."""

import json
import os
import subprocess
import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from subcon.clients.hook_commands import hook_arguments
from subcon.clients.registry import DEFAULT_CLIENT
from subcon.core.capture.live import catch_up
from subcon.core.workspace import open_workspace
from subcon.home import Home
from subcon.settings import Settings


class ToolUse(NamedTuple):
    name: str
    input: dict[str, object]
    result: str


class Exchange(NamedTuple):
    prompt: str
    reply: str
    tools: Sequence[ToolUse] = ()


class Told(NamedTuple):
    context: str  # for Claude
    notice: str  # for the user


class FakeClient:
    """A throwaway home and project."""

    def __init__(self, folder: Path) -> None:
        self.home = Home(folder / "subcon", folder / "subcon")
        self.project = folder / "shop"
        self._transcripts = folder / "claude" / "projects" / "shop"
        for path in (self.project / ".git", self._transcripts):
            path.mkdir(parents=True)
        inherited = os.environ.items()
        self._environment = {
            name: value
            for name, value in inherited
            if not name.startswith(("LETTA_", "SUBCON_", "CLAUDE"))
        } | {
            "CLAUDE_CONFIG_DIR": str(folder / "claude"),
            "CLAUDE_PROJECT_DIR": str(self.project),
            "SUBCON_BACKGROUND": "off",  # a worker would outlive the folder
        }

    def transcript(self, session: str) -> Path:
        return self._transcripts / f"{session}.jsonl"

    def hook(self, session: str, event: str, **fields: str) -> Told:
        payload = {"session_id": session, "transcript_path": str(self.transcript(session))}
        output = subprocess.run(
            hook_arguments(DEFAULT_CLIENT, self.home, event),
            input=json.dumps(payload | {"hook_event_name": event} | fields).encode(),
            env=self._environment,
            stdout=subprocess.PIPE,
            check=True,
        ).stdout
        fields = json.loads(output or "{}")
        context = fields.get("hookSpecificOutput", {}).get("additionalContext", "")
        return Told(context, fields.get("systemMessage", ""))

    def play(self, session: str, days_ago: int, exchanges: Sequence[Exchange]) -> None:
        common = {
            "sessionId": session,
            "cwd": str(self.project),
            "timestamp": (datetime.now(UTC) - timedelta(days=days_ago)).isoformat(),
        }
        self.hook(session, "SessionStart", source="startup")
        for exchange in exchanges:
            self.hook(session, "UserPromptSubmit", prompt=exchange.prompt)
            with self.transcript(session).open("a", encoding="utf-8") as file:
                for role, block in _blocks(exchange):
                    entry = {
                        "type": role,
                        "uuid": str(uuid.uuid4()),
                        "message": {"content": [block]},
                    }
                    print(json.dumps(entry | common), file=file)
            self.hook(session, "Stop", last_assistant_message=exchange.reply)
        self.hook(session, "SessionEnd")
        with open_workspace(self.home, Settings({}, {})) as workspace:
            catch_up(workspace)


def _blocks(exchange: Exchange) -> Iterator[tuple[str, dict[str, object]]]:
    yield "user", {"type": "text", "text": exchange.prompt}
    for tool in exchange.tools:
        call = str(uuid.uuid4())
        yield "assistant", {"type": "tool_use", "id": call, "name": tool.name, "input": tool.input}
        yield "user", {"type": "tool_result", "tool_use_id": call, "content": tool.result}
    yield "assistant", {"type": "text", "text": exchange.reply}
