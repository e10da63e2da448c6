"""The clients that subcon knows."""

import os
from pathlib import Path

from subcon.clients.base import Client
from subcon.clients.claude_code.client import PROJECT_VARIABLE, ClaudeCode

DEFAULT_CLIENT: Client = ClaudeCode()
CLIENTS = {client.name: client for client in (DEFAULT_CLIENT,)}


def current_folder() -> Path:
    """Where a command was called from: the calling client's project, or the working folder."""
    return Path(os.environ.get(PROJECT_VARIABLE) or ".").absolute()
