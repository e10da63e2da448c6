"""Inputs for the benchmarks, made from text that every Python has: its own standard library."""

import ast
import functools
import json
import random
import re
import sysconfig
import uuid
from pathlib import Path

_UUID = re.compile(rb"[0-9a-f]{8}(?=-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12})")


@functools.cache
def modules():
    """The source and the docstrings of each module that has several."""
    found = []
    for path in sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py")):
        if {"site-packages", "test", "tests", "idle_test", "encodings"} & set(path.parts):
            continue
        source = path.read_text("utf-8", "replace")
        kinds = (ast.Module, ast.ClassDef, ast.FunctionDef)
        nodes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, kinds))
        prose = [text for node in nodes if len(text := ast.get_docstring(node) or "") > 40]
        if len(prose) >= 8:
            found.append((source, prose))
    return found


def add_turn(session, chance, module, tools=2):
    source, prose = module
    session.write("user", chance.choice(prose)[:400])
    for _ in range(tools):
        start = chance.randrange(len(source))
        output = source[start : start + chance.choice((200, 1000, 6000))]
        session.use_tool("Read", {"file_path": f"src/module{start % 50}.py"}, output)
        # Most of a real transcript is bookkeeping that repeats what tools returned.
        session.write("bookkeeping", "", snapshot=source[:9000])
    reply = chance.choice(prose)
    session.write("assistant", [{"type": "text", "text": reply}])
    return reply


def add_sessions(user, count, turns=10, tools=0, seed=0):
    """Sessions of one project, each about one module."""
    chance = random.Random(seed)
    for _ in range(count):
        session, module = user.session(), chance.choice(modules())
        for _ in range(turns):
            add_turn(session, chance, module, tools)


def prompt_of(characters, seed):
    chance = random.Random(seed)
    return " ".join(chance.choices(chance.choice(modules())[1], k=characters // 40))[:characters]


def templates(user, real_sessions):
    """The transcripts to repeat: real ones from a folder, or else made-up ones."""
    if real_sessions:
        paths = [
            p for p in sorted(real_sessions.glob("*/*.jsonl")) if not p.name.startswith("agent-")
        ]
        return [data for path in paths if (data := path.read_bytes())]
    add_sessions(user, 30, tools=2)
    return [path.read_bytes() for path in sorted(user.claude.glob("projects/*/*.jsonl"))]


def copies(transcripts, megabytes, project):
    """Transcripts up to a total size, each with fresh ids and moved into `project`."""
    folder = b'"cwd":' + json.dumps(str(project)).encode()
    moved = [re.sub(rb'"cwd": ?"[^"]*"', lambda _: folder, data) for data in transcripts]
    pieces = [_UUID.split(data) for data in moved]
    total = 0
    while True:
        for parts in pieces:
            data = uuid.uuid4().hex[:8].encode().join(parts)
            yield data
            total += len(data)
            if total >= megabytes * 1e6:
                return
