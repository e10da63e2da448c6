"""Letta's REST API in miniature, with faults on demand.

`test_letta_contract.py` runs against this and against the real servers, so they cannot drift.
The agent follows the `@@[steps]` scripts of `rig/scripted_model.py`, but for `cut` and `once`, and
makes only the first call of a step.
"""

import html
import json
import re
import sys
import threading
import time
import uuid
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.support.peer import as_blocks

MODELS = ("letta/letta-free", "openai-proxy/scripted", "openai-proxy/scripted-b")
WINDOW = 30000
ROUTES = {
    "models": "GET /v1/models",
    "list_agents": "GET /v1/agents",
    "create_agent": "POST /v1/agents",
    "agent": "GET /v1/agents/{}",
    "update_agent": "PATCH /v1/agents/{}",
    "delete_agent": "DELETE /v1/agents/{}",
    "blocks": "GET /v1/agents/{}/core-memory/blocks",
    "update_block": "PATCH /v1/blocks/{}",
    "list_conversations": "GET /v1/conversations",
    "create_conversation": "POST /v1/conversations",
    "conversation": "GET /v1/conversations/{}",
    "delete_conversation": "DELETE /v1/conversations/{}",
    "recompile": "POST /v1/conversations/{}/recompile",
    "cancel": "POST /v1/conversations/{}/cancel",
    "messages": "GET /v1/conversations/{}/messages",
    "send": "POST /v1/conversations/{}/messages",
    "runs": "GET /v1/runs",
}
_PATTERNS = {name: re.compile(route.replace("{}", "([^/]+)")) for name, route in ROUTES.items()}


@dataclass
class Fault:
    """What goes wrong with one request."""

    status: int | None = None  # None drops the connection
    after: bool = False  # does the request take effect first?
    cut: bool = False  # end a stream after its first event
    retry_after: int | None = None
    detail: str = "injected fault"
    body: object = None  # in place of the one that holds `detail`
    action: object = None  # called in place of any failure, before or `after` the effect


class HttpError(Exception):
    def __init__(self, status, detail="not found"):
        self.status, self.detail = status, detail


class Stream(list):
    pass


def new_id(kind):
    return f"{kind}-{uuid.uuid4()}"


class FakeLetta:
    def __init__(self, key=None):
        self.key = key
        self.models = [{"handle": handle, "context_window": WINDOW} for handle in MODELS]
        self.retired_tools = set()
        self.agents, self.conversations = {}, {}
        self.history = defaultdict(list)
        self.running = set()
        self.requests = []  # (route, Authorization header, body)
        self.faults = defaultdict(deque)
        self.pick_fault = lambda route: self.faults[route].popleft() if self.faults[route] else None
        self._server = None
        self.port = 0
        self.start()

    def start(self):
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.fake = self
        self.port = self._server.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, route, *args, times=1, **fields):
        self.faults[route].extend([Fault(*args, **fields)] * times)

    def count(self, route):
        return sum(name == route for name, _, _ in self.requests)

    def add_agent(self, name="Helper", **blocks):
        body = {"name": name, "model": MODELS[1], "memory_blocks": as_blocks(blocks)}
        return self.on_create_agent({}, body | {"tools": ["memory_rethink"]})["id"]

    def adopt_agent(self, agent, name="Helper"):
        """Add one under the id that a sample has for it."""
        self.agents[agent] = self.agents.pop(self.add_agent(name)) | {"id": agent}

    def add_conversation(self, agent):
        return self.on_create_conversation({"agent_id": agent}, {})["id"]

    def on_models(self, query, body):
        return self.models

    def on_list_agents(self, query, body):
        tagged = [a for a in self.agents.values() if query.get("tags") in (None, *a["tags"])]
        return _page(tagged, query)

    def on_create_agent(self, query, body):
        if unknown := self.retired_tools & set(body.get("tools", [])):
            raise HttpError(400, f"Tools not found by name: {unknown}")
        agent = {"id": new_id("agent"), "name": body["name"], "tags": body.get("tags", [])}
        agent["system"] = body.get("system")
        agent["blocks"] = [{"id": new_id("block"), **b} for b in body.get("memory_blocks", [])]
        agent["tools"] = [{"id": new_id("tool"), "name": name} for name in body.get("tools", [])]
        self._set_model(agent, body)
        self.agents[agent["id"]] = agent
        return agent

    def on_agent(self, query, body, agent):
        return _get(self.agents, agent)

    def on_update_agent(self, query, body, agent):
        return self._set_model(_get(self.agents, agent), body)

    def on_delete_agent(self, query, body, agent):
        del self.agents[agent]
        self.conversations = {k: c for k, c in self.conversations.items() if c["agent_id"] != agent}
        return {}

    def on_blocks(self, query, body, agent):
        return _page(_get(self.agents, agent)["blocks"], query)

    def on_update_block(self, query, body, block):
        block = _get({b["id"]: b for a in self.agents.values() for b in a["blocks"]}, block)
        block["value"] = body["value"]
        return block

    def on_list_conversations(self, query, body):
        owned = [c for c in list(self.conversations.values()) if c["agent_id"] == query["agent_id"]]
        return _page(owned if query.get("order") == "asc" else owned[::-1], query)

    def on_create_conversation(self, query, body):
        owner = _get(self.agents, query["agent_id"])["id"]
        created = {"id": new_id("conv"), "agent_id": owner, "summary": body.get("summary")}
        self.conversations[created["id"]] = created
        return created

    def on_conversation(self, query, body, conversation):
        if len(conversation) != len(new_id("conv")):
            raise HttpError(422, "malformed id")
        return _get(self.conversations, conversation)

    def on_delete_conversation(self, query, body, conversation):
        del self.conversations[_get(self.conversations, conversation)["id"]]
        self.history.pop(conversation, None)
        return {}

    def on_recompile(self, query, body, conversation):
        return _get(self.conversations, conversation) and "system prompt"

    def on_cancel(self, query, body, conversation):
        if conversation not in self.running:
            raise HttpError(409, "no active runs")
        self.running.discard(conversation)
        return {}

    def on_messages(self, query, body, conversation):
        history = self.history[conversation]
        return _page(history if query.get("order") == "asc" else history[::-1], query)

    def on_runs(self, query, body):
        return [{"id": new_id("run")}] * (query["conversation_id"] in self.running)

    def on_send(self, query, body, conversation):
        agent = _get(self.conversations, conversation)["agent_id"]
        self.running.add(conversation)
        try:
            return _Run(self, agent, self.history[conversation], body).events()
        finally:
            self.running.discard(conversation)

    def _set_model(self, agent, body):
        if "model" in body and body["model"] not in [model["handle"] for model in self.models]:
            raise HttpError(404)
        window = WINDOW if "model" in body else agent["llm_config"]["context_window"]
        agent["model"] = body.get("model") or agent["model"]
        agent["llm_config"] = {"context_window": body.get("context_window_limit", window)}
        return agent


class _Run:
    def __init__(self, fake, agent, history, body):
        self.fake, self.agent, self.history, self.body = fake, agent, history, body
        self.id = new_id("run")
        self.stream = Stream([self.message("ping")])

    def message(self, kind, **fields):
        now = datetime.now(UTC).isoformat(timespec="seconds")
        return {
            "id": new_id("message"),
            "message_type": kind,
            "run_id": self.id,
            "date": now,
            **fields,
        }

    def events(self):
        incoming = self.body["messages"]
        is_pending = self.history and self.history[-1]["message_type"] == "approval_request_message"
        if is_pending and incoming[0].get("type") != "approval":
            return self.fail("error", "internal_error", "The agent is waiting for approval")
        unsaved = [self.stored_form(message) for message in incoming]
        for number in range(1, self.body.get("max_steps", 50) + 1):
            step = self.next_step([*self.history, *unsaved])
            time.sleep(step.get("sleep", 0))
            if "status" in step:  # at the first step, the user's message is not kept
                kind = "llm_error" if unsaved else "internal_error"
                return self.fail("llm_api_error", kind, step.get("message", "no model"))
            self.history += unsaved
            unsaved = []
            if stop_reason := self.take(step):
                return self.finish(stop_reason, number)
        return self.finish("max_steps", number)

    def stored_form(self, message):
        if message.get("type") == "approval":
            (result,) = message["approvals"]
            return self.message(
                "tool_return_message", tool_return=result["tool_return"], status=result["status"]
            )
        return self.message("user_message", content=message["content"], otid=message.get("otid"))

    def next_step(self, history):
        last = max(
            i for i, message in enumerate(history) if message["message_type"] == "user_message"
        )
        _, marker, script = history[last]["content"].rpartition("@@[")
        if not marker:
            return {"say": "ok"}
        steps = json.JSONDecoder().raw_decode("[" + html.unescape(script))[0]
        taken = len({message["step_id"] for message in history[last:] if "step_id" in message})
        return steps[taken] if taken < len(steps) else {"say": "done"}

    def take(self, step):
        shared = {"id": new_id("message"), "step_id": new_id("step")}
        produced, stop_reason = [], "end_turn"
        if text := step.get("say", None if "call" in step else "ok"):
            produced.append(self.message("assistant_message", content=text, **shared))
        for name, arguments in step.get("call", [])[:1]:
            call = {
                "name": name,
                "arguments": json.dumps(arguments),
                "tool_call_id": new_id("call"),
            }
            if name == "memory_rethink":
                blocks = {block["label"]: block for block in self.fake.agents[self.agent]["blocks"]}
                blocks[arguments["label"]]["value"] = arguments["new_memory"]
                produced.append(self.message("tool_call_message", tool_call=call, **shared))
                stop_reason = None
            else:
                produced.append(
                    self.message(
                        "approval_request_message", tool_call=call, tool_calls=[call], **shared
                    )
                )
                stop_reason = "requires_approval"
        self.history += produced
        self.stream += produced
        return stop_reason

    def finish(self, stop_reason, steps):
        self.stream.append({"message_type": "stop_reason", "stop_reason": stop_reason})
        self.stream.append(
            {"message_type": "usage_statistics", "total_tokens": 100, "step_count": steps}
        )
        return self.stream

    def fail(self, stop_reason, kind, text):
        self.stream.append({"message_type": "stop_reason", "stop_reason": stop_reason})
        self.stream.append({"message_type": "error_message", "error_type": kind, "message": text})
        return self.stream


def _get(table, key):
    if key not in table:
        raise HttpError(404)
    return table[key]


def _page(items, query):
    ids = [item["id"] for item in items]
    start = len(ids) - ids[::-1].index(query["after"]) if query.get("after") in ids else 0
    return items[start : start + int(query.get("limit", 50))]


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def serve(self):
        fake, url = self.server.fake, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        request = f"{self.command} {url.path.rstrip('/')}"
        found = [
            (name, m) for name, pattern in _PATTERNS.items() if (m := pattern.fullmatch(request))
        ]
        if not found:
            return self.answer(404, {})
        ((route, match),) = found
        fake.requests.append((route, self.headers.get("authorization"), body))
        if fake.key and self.headers.get("authorization") != f"Bearer {fake.key}":
            return self.answer(401, {"detail": "Unauthorized"})
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        try:
            return self.run(
                fake.pick_fault(route),
                lambda: getattr(fake, f"on_{route}")(query, body, *match.groups()),
            )
        except HttpError as error:
            return self.answer(error.status, {"detail": error.detail})

    do_GET = do_POST = do_PATCH = do_DELETE = serve  # noqa: N815

    def run(self, fault, effect):
        if fault is None:
            self.answer(200, effect())
        elif fault.cut:
            self.answer(200, Stream(effect()[:1]))
        elif fault.action:
            result = effect() if fault.after else None
            fault.action()
            self.answer(200, result if fault.after else effect())
        else:
            if fault.after:
                effect()
            if fault.status:
                self.answer(fault.status, fault.body or {"detail": fault.detail}, fault.retry_after)

    def answer(self, status, value, retry_after=None):
        is_stream = isinstance(value, Stream)
        data = ("".join(map(_event, value)) if is_stream else json.dumps(value)).encode()
        self.send_response(status)
        self.send_header("content-type", "text/event-stream" if is_stream else "application/json")
        self.send_header("content-length", str(len(data)))
        if retry_after is not None:
            self.send_header("retry-after", str(retry_after))
        self.end_headers()
        self.wfile.write(data)


def _event(event):
    kind = "event: error\n" if event["message_type"] == "error_message" else ""
    return f"{kind}data: {json.dumps(event)}\n\n"
