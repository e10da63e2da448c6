"""Looking at an App Server from outside, with a client that shares no code with subcon's."""

import json

from websockets.sync.client import connect

from tests.support.peer import Observer, as_blocks


def texts_of(message):
    return [part["text"] for part in message["content"]]


class AppPeer(Observer):
    provider = "openai-compatible"
    tool_prefix = "subcon_"

    def __init__(self, url, token):
        self.url, self.token = url, token

    def connect(self):
        headers = {"Authorization": f"Bearer {self.token}"}
        return connect(self.url, additional_headers=headers, proxy=None, max_size=None)

    def ask(self, command, socket=None, **fields):
        if socket is None:
            with self.connect() as socket:
                return self.ask(command, socket, **fields)
        socket.send(json.dumps({"type": command, "request_id": command, **fields}))
        while (answer := json.loads(socket.recv(60))).get("request_id") != command:
            pass
        assert answer.get("success", True), answer
        return answer

    def rewrite(self, label, old, new):
        return self.call("EditMemory", label=label, old_text=old, new_text=new)

    def new_agent(self, name="Helper", **blocks):
        body = {"name": name, "model": self.model, "memory_blocks": as_blocks(blocks)}
        return self.ask("agent_create", body=body)["agent"]["id"]

    def delete_agent(self, agent):
        self.ask("agent_delete", agent_id=agent)

    def agent_ids(self):
        return {agent["id"] for agent in self.ask("agent_list", query={"limit": 1000})["agents"]}

    def model_of(self, agent):
        state = self.ask("agent_retrieve", agent_id=agent)["agent"]
        return state["model"], state["llm_config"]["context_window"]

    def new_conversation(self, agent):
        return self.ask("conversation_create", body={"agent_id": agent})["conversation"]["id"]

    def conversations(self, agent):
        listed = self.ask("conversation_list", query={"agent_id": agent, "limit": 1000})
        in_order = sorted(listed["conversations"], key=lambda listed: listed["created_at"])
        return [conversation["id"] for conversation in in_order]

    def is_running(self, conversation):
        return self.documents_in(conversation)  # a message is stored just before the model is asked

    def messages(self, conversation, *kinds):
        query = {"order": "asc", "limit": 10_000}
        listed = self.ask("conversation_messages_list", conversation_id=conversation, query=query)
        return [message for message in listed["messages"] if message["message_type"] in kinds]

    def documents_in(self, conversation):
        messages = self.messages(conversation, "user_message")
        parts = (text for message in messages for text in texts_of(message))
        return [part for part in parts if not part.startswith("<system-reminder>")]

    def results_in(self, conversation):
        results = self.messages(conversation, "tool_return_message")
        # The server stores a success for any call that it passed on, whatever came back.
        return [
            (
                "error" if "Refused: " in result["tool_return"] else result["status"],
                result["tool_return"],
            )
            for result in results
        ]
