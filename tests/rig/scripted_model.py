#!/usr/bin/env python3
"""A scripted OpenAI-compatible model on loopback, standard library only.

    scripted_model.py PORT REQUEST_LOG.jsonl

The newest user message, not counting reminders, is the script. Without a marker the reply
is "ok". With `@@[step, step, ...]` (JSON) in it, step N answers the Nth model
turn after that message; past the last step the reply is "done". Keys of a step:

    say: TEXT                     assistant text ("" gives an empty reply)
    call: [[NAME, ARGS], ...]     tool calls; several make a parallel call
    sleep: SECONDS                wait before answering
    status: 500, message: TEXT    fail with an OpenAI-shaped error
    cut: true                     drop the connection instead of finishing
    once: {KEYS}                  more keys, for only the first time that this step is asked for

A request with no tools is taken for Letta's summariser and gets "summary".
A prompt over LIMIT tokens (4 characters each) gets context_length_exceeded.
Embeddings are hashed bags of words, so shared words rank higher.
"""

import base64
import html
import json
import math
import re
import struct
import sys
import time
import uuid
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODELS = ["scripted", "scripted-b"]
LIMIT = 128_000
SEEN = set()


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def next_step(body):
    if not body.get("tools"):
        return {"say": "summary"}
    turns = 0
    for message in reversed(body["messages"]):
        if message["role"] == "assistant":
            turns += 1
        elif message["role"] == "user":
            text = re.sub(r"(?s)<system-reminder>.*?</system-reminder>", "", text_of(message))
            if not text.strip():
                continue
            _, marker, rest = text.rpartition("@@[")
            if not marker:
                break
            try:
                steps = json.JSONDecoder().raw_decode("[" + html.unescape(rest))[0]
            except ValueError:
                break
            step = steps[turns] if turns < len(steps) else {"say": "done"}
            is_first = (rest, turns) not in SEEN
            SEEN.add((rest, turns))
            return step | step.get("once", {}) if is_first else step
    return {"say": "ok"}


def embed(text, size, as_base64):
    vector = [0.0] * size
    for word in re.findall(r"\w+", str(text).lower()) or [""]:
        vector[zlib.crc32(word.encode()) % size] += 1
    norm = math.hypot(*vector)
    vector = [x / norm for x in vector]
    return base64.b64encode(struct.pack(f"<{size}f", *vector)).decode() if as_base64 else vector


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def reply(self, value, status=200):
        data = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def fail(self, status, code, message):
        self.reply(
            {"error": {"message": message, "type": "invalid_request_error", "code": code}}, status
        )

    def do_GET(self):
        self.reply({"object": "list", "data": [{"id": m, "object": "model"} for m in MODELS]})

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(raw)
        with open(sys.argv[2], "a") as log:
            log.write(json.dumps({"time": time.time(), "path": self.path, "body": body}) + "\n")
        try:
            if self.path.endswith("/embeddings"):
                self.embeddings(body)
            elif self.path.endswith("/chat/completions"):
                self.chat(body, len(raw) // 4)
            else:
                self.fail(404, "not_found", self.path)
        except (BrokenPipeError, ConnectionResetError):
            pass

    def embeddings(self, body):
        texts = body["input"] if isinstance(body["input"], list) else [body["input"]]
        size = 3072 if "large" in body["model"] else 1536
        b64 = body.get("encoding_format") == "base64"
        data = [
            {"object": "embedding", "index": i, "embedding": embed(t, size, b64)}
            for i, t in enumerate(texts)
        ]
        self.reply(
            {
                "object": "list",
                "model": body["model"],
                "data": data,
                "usage": {"prompt_tokens": 1, "total_tokens": 1},
            }
        )

    def chat(self, body, tokens):
        if tokens > LIMIT:
            return self.fail(
                400,
                "context_length_exceeded",
                f"This model's maximum context length is {LIMIT} tokens.",
            )
        step = next_step(body)
        time.sleep(step.get("sleep", 0))
        if "status" in step:
            return self.fail(step["status"], None, step.get("message", "scripted failure"))
        calls = [
            {
                "id": "call_" + uuid.uuid4().hex[:20],
                "type": "function",
                "function": {"name": n, "arguments": json.dumps(a)},
            }
            for n, a in step.get("call", [])
        ]
        text = step.get("say", None if calls else "ok")
        finish = "tool_calls" if calls else "stop"
        usage = {"prompt_tokens": tokens, "completion_tokens": 5, "total_tokens": tokens + 5}
        head = {
            "id": "chatcmpl-" + uuid.uuid4().hex,
            "created": int(time.time()),
            "model": body["model"],
        }
        if not body.get("stream"):
            if step.get("cut"):
                return None
            message = {"role": "assistant", "content": text, "tool_calls": calls or None}
            choice = {"index": 0, "message": message, "finish_reason": finish}
            return self.reply(
                {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
            )
        return self.stream(step, head, text, calls, finish, usage)

    def stream(self, step, head, text, calls, finish, usage):
        deltas = [{"role": "assistant"}]
        deltas += [{"content": piece} for piece in re.findall(r"\S+\s*|\s+", text or "")]
        deltas += [{"tool_calls": [{"index": i, **call}]} for i, call in enumerate(calls)]
        chunks = [{"choices": [{"index": 0, "delta": d, "finish_reason": None}]} for d in deltas]
        tail = [
            {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
            {"choices": [], "usage": usage},
        ]
        events = [
            f"data: {json.dumps({**head, 'object': 'chat.completion.chunk', **c})}\n\n".encode()
            for c in chunks + tail
        ]
        events.append(b"data: [DONE]\n\n")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(sum(map(len, events))))
        self.end_headers()
        self.wfile.write(b"".join(events[: len(chunks)] if step.get("cut") else events))


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
