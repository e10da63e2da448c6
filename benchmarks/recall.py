"""Measures retrieval through the real commands: is the right session found, and only then?

    python -m benchmarks.recall FOLDER

FOLDER holds any of these, each a list of projects of the form
{"sessions": {name: [[role, text], ...]}, "queries": [{"text": ..., "answers": [name, ...]}]}:

    locomo.json, coding-chats.json   asked with `subcon search`
    coding-tasks.json                typed as prompts, at several history sizes

and unrelated-prompts.json, a list of prompts that no coding task answers.
"""

import json
import os
import random
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from benchmarks import corpus
from tests.support.user import User

_numbers = count()


def user_with(folder, sessions, filler=0):
    user = User(folder / f"user-{next(_numbers)}", folder / "rules")
    user.env["SUBCON_BACKGROUND"] = "off"
    for name, messages in sessions.items():
        session = user.session(name)
        for role, text in messages:
            session.write(role, text)
    corpus.add_sessions(user, filler)
    user.run("sync", "--all")
    return user


def each(function, items):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


def report(measure, outcomes):
    print(
        f"| {measure} | {sum(outcomes) / len(outcomes):.1%} ({sum(outcomes)} of {len(outcomes)}) |",
        flush=True,
    )


def searched(folder, project):
    user = user_with(folder, project["sessions"])
    return each(
        lambda q: bool(set(user.found(q["text"], "--limit", "5")) & set(q["answers"])),
        project["queries"],
    )


def injected(user, prompt):
    return user.session().prompt(prompt, wait=False).context


def quoted(user, prompt):
    return set(re.findall(r'<excerpt session="([^"]+)"', injected(user, prompt)))


def prompted(folder, project, unrelated, size):
    """For each task, was an answering session injected? For each unrelated prompt, was anything?"""
    sessions, queries = project["sessions"], project["queries"]
    chance = random.Random(size)
    if size >= len(sessions):
        histories = [(user_with(folder, sessions, size - len(sessions)), queries)]
    else:  # a history for each task: its answers, and others at random
        histories = []
        for query in queries:
            others = chance.sample(sorted(sessions.keys() - query["answers"]), size)
            names = [*query["answers"], *others][:size]
            histories.append((user_with(folder, {n: sessions[n] for n in names}), [query]))
    right, noise = [], []
    for user, asked in histories:
        right += [bool(quoted(user, q["text"]) & set(q["answers"])) for q in asked]
        noise += each(lambda prompt, user=user: bool(injected(user, prompt)), unrelated)
    return right, noise


def main(data, folder):
    def load(name):
        path = data / f"{name}.json"
        return json.loads(path.read_bytes()) if path.exists() else []

    print("| Measure | Result |\n|---|---|")
    for name in ("locomo", "coding-chats"):
        if outcomes := [hit for project in load(name) for hit in searched(folder, project)]:
            report(f"{name}: an answering session is in the first five", outcomes)
    for project in load("coding-tasks"):
        for size in sorted({3, 20, len(project["sessions"]), 5000}):
            right, noise = prompted(folder, project, load("unrelated-prompts"), size)
            report(f"{size:,} sessions: the prompt hook brings an answering session", right)
            report(f"{size:,} sessions: an unrelated prompt gets an injection", noise)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_dir():
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
