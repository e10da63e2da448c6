"""Scripted stand-in for the OpenAI Responses API. Loopback only, stdlib only.

The script and the log are those of `mock_anthropic.py`, except that a turn is a string or a list
of items, each {"text"} or {"script"}: JavaScript, through which Codex's models call tools.
"""

from contextlib import suppress
from itertools import groupby

from tests.rig import mock_anthropic
from tests.rig.mock_anthropic import new_id, normalise, pick_turn


def as_messages(items):
    """The history, with each answer of the model's as one message."""

    def role(item):
        return "assistant" if item.get("type", "").endswith("_call") else item.get("role")

    for name, group in groupby(items, role):
        parts = (part for item in group for part in item.get("content") or ())
        yield {"role": name, "content": "\n".join(part.get("text", "") for part in parts)}


def api_item(item):
    if "script" in item:
        call = {"call_id": new_id("call"), "name": "exec", "input": item["script"]}
        return {"type": "custom_tool_call", "id": new_id("ctc")} | call
    content = [{"type": "output_text", "text": item["text"]}]
    return {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}


class Handler(mock_anthropic.Handler):
    def do_POST(self):  # noqa: N802
        body, script = self.receive()
        turn = normalise(pick_turn(script, list(as_messages(body["input"]))))
        response = {"id": new_id("resp")}
        with suppress(ConnectionError):
            self.begin_stream()
            self.event("response.created", response=response)
            for index, item in enumerate(map(api_item, turn["blocks"])):
                self.event("response.output_item.added", output_index=index, item=item)
                self.event("response.output_item.done", output_index=index, item=item)
            usage = {"input_tokens": 1000, "output_tokens": 20, "total_tokens": 1020}
            self.event("response.completed", response=response | {"usage": usage})
