import pytest

from tests.rig.claude_client import ClaudeClient
from tests.rig.codex_client import CodexClient


@pytest.fixture
def claude(user):
    """The real client, with subcon installed as a user would install it."""
    client = ClaudeClient(user)
    user.run("install")
    yield client
    user.settle()
    client.close()


@pytest.fixture
def codex(user):
    """The real Codex, with subcon installed and its hooks approved."""
    client = CodexClient(user)
    try:
        user.run("install", "--client", "codex")
        client.approve_hooks()
        yield client
    finally:
        client.close()
