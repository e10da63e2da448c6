"""Looking at a Letta server from outside, the same way for the fake and the real ones."""

import json
from xml.etree import ElementTree

import pytest
from letta_client import Letta

REST_SERVERS = [
    "fake",
    pytest.param("real_letta", marks=pytest.mark.live),
    pytest.param("real_letta_without_redis", marks=pytest.mark.live),
]


def script(*steps):
    """Text that, anywhere in a turn, tells the scripted agent what to do."""
    return "@@" + json.dumps(steps)


def messages_in(xml):
    """The [role, text] pairs of a session update."""
    return [[m.get("role"), m.text[1:-1]] for m in ElementTree.fromstring(xml).iter("message")]


def transcript_in(documents):
    updates = (text for text in documents if text.startswith("<claude_code_session_update>"))
    return [message for update in updates for message in messages_in(update)]


def as_blocks(values):
    return [{"label": label, "value": value} for label, value in (values or {"notes": ""}).items()]


class Observer:
    """What a test can ask of a server, whichever protocol it speaks."""

    tool_prefix = ""

    @property
    def model(self):
        return f"{self.provider}/scripted"

    def call(self, name, **arguments):
        """A step of a script, in which the agent calls one of subcon's tools."""
        return {"call": [[self.tool_prefix + name, arguments]]}

    def documents(self, agent):
        return [text for each in self.conversations(agent) for text in self.documents_in(each)]

    def received(self, agent):
        """Every transcript message that the agent holds, as [role, text]."""
        return transcript_in(self.documents(agent))

    def prompts(self, agent):
        return [text for role, text in self.received(agent) if role == "user"]

    def tool_results(self, agent):
        return [result for each in self.conversations(agent) for result in self.results_in(each)]


class Peer(Observer):
    """For the REST API."""

    provider = "openai-proxy"

    def __init__(self, url, key=None):
        self.client = Letta(base_url=url, api_key=key, max_retries=0)

    def rewrite(self, label, old, new):
        """A step in which the agent changes a block, with the tool that it has on this server."""
        return self.call("memory_rethink", label=label, new_memory=new)

    def new_agent(self, name="Helper", tools=("memory_rethink",), **blocks):
        return self.client.agents.create(
            name=name,
            model=self.model,
            memory_blocks=as_blocks(blocks),
            tools=list(tools),
            include_base_tools=False,
        ).id

    def delete_agent(self, agent):
        self.client.agents.delete(agent)

    def agent_ids(self):
        return {agent.id for agent in self.client.agents.list()}

    def model_of(self, agent):
        state = self.client.agents.retrieve(agent)
        return state.model, state.llm_config.context_window

    def new_conversation(self, agent):
        return self.client.conversations.create(agent_id=agent).id

    def conversations(self, agent):
        listed = self.client.conversations.list(agent_id=agent, order="asc", limit=1000)
        return [conversation.id for conversation in listed]

    def is_running(self, conversation):
        return self.client.runs.list(conversation_id=conversation, active=True).items

    def history(self, conversation, kind):
        items = self.client.conversations.messages.list(conversation, order="asc", limit=1000).items
        return [message for message in items if message.message_type == kind]

    def documents_in(self, conversation):
        return [message.content for message in self.history(conversation, "user_message")]

    def results_in(self, conversation):
        results = self.history(conversation, "tool_return_message")
        return [(result.status, result.tool_return) for result in results]
