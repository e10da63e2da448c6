"""Made-up sessions, from text that every Python has: its own standard library."""

import ast
import functools
import random
import sysconfig
from pathlib import Path

_TURNS = 10


@functools.cache
def _docstrings():
    """Those of each module that has several."""
    found = []
    for path in sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py")):
        if {"site-packages", "test", "tests", "idle_test", "encodings"} & set(path.parts):
            continue
        source = path.read_text("utf-8", "replace")
        kinds = (ast.Module, ast.ClassDef, ast.FunctionDef)
        nodes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, kinds))
        prose = [text for node in nodes if len(text := ast.get_docstring(node) or "") > 40]
        if len(prose) >= 8:
            found.append(prose)
    return found


def add_sessions(user, count):
    """Sessions of one project, each about one module."""
    chance = random.Random(0)
    for _ in range(count):
        session, prose = user.session(), chance.choice(_docstrings())
        for _ in range(_TURNS):
            session.write("user", chance.choice(prose)[:400])
            session.write("assistant", [{"type": "text", "text": chance.choice(prose)}])
