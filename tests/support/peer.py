"""Looking at a Letta server from outside, the same way for the fake and the real one."""

import json
from xml.etree import ElementTree

from letta_client import Letta

MODEL = "openai-proxy/scripted"


def script(*steps):
    """Text that, anywhere in a turn, tells the scripted agent what to do."""
    return "@@" + json.dumps(steps)


def messages_in(xml):
    """The [role, text] pairs of a session update."""
    return [[m.get("role"), m.text[1:-1]] for m in ElementTree.fromstring(xml).iter("message")]


class Peer:
    def __init__(self, url, key=None):
        self.url = url
        self.client = Letta(base_url=url, api_key=key, max_retries=0)

    def new_agent(self, name="Helper", **blocks):
        return self.client.agents.create(
            name=name,
            model=MODEL,
            memory_blocks=[{"label": label, "value": value} for label, value in blocks.items()],
            tools=["memory_rethink"],
            include_base_tools=False,
        ).id

    def agent_ids(self):
        return {agent.id for agent in self.client.agents.list()}

    def conversations(self, agent):
        listed = self.client.conversations.list(agent_id=agent, order="asc", limit=1000)
        return [conversation.id for conversation in listed]

    def history(self, conversation, kind):
        items = self.client.conversations.messages.list(conversation, order="asc", limit=1000).items
        return [message for message in items if message.message_type == kind]

    def documents(self, agent):
        return [
            message.content
            for conversation in self.conversations(agent)
            for message in self.history(conversation, "user_message")
        ]

    def received(self, agent):
        """Every transcript message that the agent holds, as [role, text]."""
        updates = (d for d in self.documents(agent) if d.startswith("<claude_code_session_update>"))
        return [message for update in updates for message in messages_in(update)]

    def prompts(self, agent):
        return [text for role, text in self.received(agent) if role == "user"]

    def tool_results(self, agent):
        return [
            (message.status, message.tool_return)
            for conversation in self.conversations(agent)
            for message in self.history(conversation, "tool_return_message")
        ]
