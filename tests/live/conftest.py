import pytest

from tests.rig.claude_client import ClaudeClient


@pytest.fixture
def claude(user):
    """The real client, with subcon installed as a user would install it."""
    client = ClaudeClient(user)
    user.run("install")
    yield client
    user.settle()
    client.close()
