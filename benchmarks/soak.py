"""Many sessions, a faulty server and killed workers. Every turn must arrive once, in order.

    python -m benchmarks.soak [--sessions 20] [--turns 1000] [--seed 1]

The seed fixes the turns, the kills and the sequence of faults; timing still differs between runs.
"""

import argparse
import contextlib
import random
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from tests.support.fake_letta import FakeLetta, Fault
from tests.support.peer import Peer, script
from tests.support.user import User

_FAULTS = (
    Fault(500),
    Fault(429, retry_after=1),
    Fault(409),
    Fault(401),
    Fault(),
    Fault(502, after=True),
    Fault(after=True),
)


def soak(folder, session_count, turn_count, seed):
    chance, server_chance, tally = random.Random(seed), random.Random(seed + 1), Counter()
    user, fake = User(folder / "home", folder / "rules"), FakeLetta()
    user.env |= {"LETTA_BASE_URL": fake.url, "SUBCON_DAILY_CAP": "1000000"}
    user.run("install")
    agents = [fake.add_agent() for _ in range(2)]
    sessions = [
        user.session(project=user.new_project(f"p{n % 4}"), LETTA_AGENT_ID=agents[n % 2])
        for n in range(session_count)
    ]

    def kill_workers(share):
        for worker in user.workers():
            if "--worker" in worker.info["cmdline"] and server_chance.random() < share:
                with contextlib.suppress(psutil.NoSuchProcess):
                    worker.kill()
                    tally["kills"] += 1

    def pick_fault(route):
        if server_chance.random() > (0.2 if route == "send" else 0.01):
            return None
        tally["faults"] += 1
        killing = [Fault(action=lambda: kill_workers(1), after=after) for after in (False, True)]
        return server_chance.choice([*_FAULTS, *killing, *[Fault(cut=True)] * (route == "send")])

    fake.pick_fault = pick_fault
    written = {session: [] for session in sessions}
    whispered = []
    for number in range(turn_count):
        session = chance.choice(sessions)
        prompt, reply = f"turn {number}", script({"say": f"answer {number}"})
        whispered.append(session.prompt(prompt, wait=False).context)
        session.turn(prompt, reply, wait=False)
        written[session] += [prompt, reply]
        if chance.random() < 0.05:
            kill_workers(0.5)
        time.sleep(chance.random() * 0.2)

    fake.pick_fault = lambda route: None
    user.settle()
    user.run("sync")
    whispered += [session.prompt().context for session in sessions]
    return tally | Counter(batches=fake.count("send")), _audit(user, fake, written, whispered)


def _audit(user, fake, written, whispered):
    held = {agent: [text for _, text in Peer(fake.url).received(agent)] for agent in fake.agents}
    arrivals = Counter(text for texts in held.values() for text in texts)
    replies = (
        m
        for history in fake.history.values()
        for m in history
        if m["message_type"] == "assistant_message"
    )
    said = Counter(message["content"] for message in replies if message["content"] != "ok")
    heard = Counter(re.findall(r"\n(answer \d+)\n</letta_message>", "".join(whispered)))
    return {
        "lost": sum(text not in arrivals for texts in written.values() for text in texts),
        "doubled": arrivals.total() - len(arrivals),
        "sessions out of order or at the wrong agent": sum(
            [text for text in held[session.env["LETTA_AGENT_ID"]] if text in texts] != texts
            for session, texts in written.items()
        ),
        "replies lost or doubled": (said - heard).total() + (heard - said).total(),
        "database faults": len(user.sql("PRAGMA foreign_key_check"))
        + (user.sql("PRAGMA integrity_check") != [("ok",)]),
        "unexpected errors in the log": user.stored_bytes().count(b"failed: unexpected"),
        "processes left": len(user.workers()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--sessions", 20), ("--turns", 1000), ("--seed", 1)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        events, failures = soak(Path(folder), options.sessions, options.turns, options.seed)
    for name, number in {**vars(options), **events, **failures}.items():
        print(f"{name}: {number}")
    sys.exit(any(failures.values()))


if __name__ == "__main__":
    main()
