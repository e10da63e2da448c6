"""The clients that subcon knows."""

import os
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from subcon.clients.base import Client
from subcon.clients.claude_code.client import PROJECT_VARIABLE, ClaudeCode
from subcon.clients.glance import CLAUDE_CODE, CODEX, TITLES

# The one that a command means unless it is told otherwise, and that store format 1 knew.
DEFAULT_CLIENT: Client = ClaudeCode()


class _Clients(Mapping[str, Client]):
    """By name. A client is imported when it is asked for, so a hook pays only for its own."""

    def __getitem__(self, name: str) -> Client:
        return _codex() if name == CODEX else {CLAUDE_CODE: DEFAULT_CLIENT}[name]

    def __iter__(self) -> Iterator[str]:
        return iter(TITLES)

    def __len__(self) -> int:
        return len(TITLES)


CLIENTS = _Clients()


@cache
def _codex() -> Client:
    from subcon.clients.codex.client import Codex

    return Codex()


def current_folder() -> Path:
    """Where a command was called from: the calling client's project, or the working folder."""
    return Path(os.environ.get(PROJECT_VARIABLE) or ".").absolute()
