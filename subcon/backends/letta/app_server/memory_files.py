"""An App Server agent's blocks, which are Markdown files in a git repository on the server."""

import re

from subcon.backends.letta.app_server.connection import Connection
from subcon.backends.letta.app_server.frames import Envelope, MemoryEntry, MemoryFile, MemoryPage
from subcon.backends.letta.server import BLOCK_CHARACTERS, StoredBlock
from subcon.errors import RefusedError, RejectedError

# Only these are in the agent's prompt. MEMORY.md is the server's index of the others.
_BLOCK_PATH = re.compile(r"(?!MEMORY\.md)([^/]+|system/.+)\.md")
_FRONT_MATTER = re.compile(r"---\r?\n.*?\n---(\r?\n|\Z)", re.DOTALL)


def read_blocks(connection: Connection, agent: str) -> list[StoredBlock]:
    entries: list[MemoryEntry] = []
    for page in connection.answers("list_memory", MemoryPage, agent_id=agent):
        entries += page.entries
        if page.done:
            break
    return [
        StoredBlock(entry.relative_path, path[1], (entry.content or "").strip(), BLOCK_CHARACTERS)
        for entry in entries
        if (path := _BLOCK_PATH.fullmatch(entry.relative_path))
    ]


def write_block(connection: Connection, agent: str, block: StoredBlock, value: str) -> None:
    def write(content: str) -> None:
        connection.ask(
            "write_memory_file", Envelope, agent_id=agent, path=block.place, content=content
        )

    old = connection.ask("read_memory_file", MemoryFile, agent_id=agent, path=block.place).content
    front_matter = _FRONT_MATTER.match(old)
    try:
        write(f"{front_matter[0].rstrip()}\n{value}\n" if front_matter else f"{value}\n")
    except RefusedError as error:
        write(old)  # a rejected text stays on disk, where it would fail every later commit too
        raise error.as_a(RejectedError) from error
