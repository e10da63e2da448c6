"""Many sessions, a faulty server and killed workers. Every turn must arrive once, in order.

    python -m benchmarks.soak [--sessions 20] [--turns 1000] [--seed 1] [--app-server]

The seed fixes the turns, the kills and the sequence of faults; timing still differs between runs.
`--app-server` takes the real App Server in place of the fake; `docs/guarantees.md` has the command.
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

from benchmarks.faulty_servers import FaultyAppServer, FaultyFake
from tests.support.user import User


def soak(folder, options):
    chance, server_chance = random.Random(options.seed), random.Random(options.seed + 1)
    user, tally = User(folder / "home", folder / "rules"), Counter()

    def kill_workers(share):
        for worker in user.workers():
            with contextlib.suppress(psutil.NoSuchProcess):
                if "--worker" in worker.cmdline() and server_chance.random() < share:
                    worker.kill()
                    tally["kills"] += 1

    kind = FaultyAppServer if options.app_server else FaultyFake
    with contextlib.closing(kind(folder / "server", server_chance, tally, kill_workers)) as server:
        user.env |= server.env | {"SUBCON_DAILY_CAP": "1000000"}
        user.run("install")
        written = {
            user.session(
                project=user.new_project(f"p{n % 4}"), LETTA_AGENT_ID=server.agents[n % 2]
            ): []
            for n in range(options.sessions)
        }
        whispered = []
        for number in range(options.turns):
            session = chance.choice(list(written))
            prompt, reply = f"turn {number}", server.next_turn(f"answer {number}")
            whispered.append(session.prompt(prompt, wait=False).context)
            session.turn(prompt, reply, wait=False)
            written[session] += [prompt, reply]
            if chance.random() < 0.05:
                kill_workers(0.5)
            time.sleep(chance.random() * 0.2)

        syncs = server.calm_down()
        user.settle()
        is_synced = any(user.run("sync", status=None).returncode == 0 for _ in range(syncs))
        whispered += [session.prompt().context for session in written]
        return tally, _audit(user, server, written, whispered) | {"failed syncs": 1 - is_synced}


def _audit(user, server, written, whispered):
    held = {agent: server.held(agent) for agent in server.agents}
    arrivals = Counter(text for texts in held.values() for text in texts)
    said = Counter({t: n for t, n in server.said().items() if re.fullmatch(r"answer \d+", t)})
    heard = Counter(
        re.findall(r"<letta_message [^>]*>\n(.*)\n</letta_message>", "".join(whispered))
    )
    del heard["ok"]  # the reply to a batch that ends before its script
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
    parser.add_argument("--app-server", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        events, failures = soak(Path(folder), options)
    for name, number in {**vars(options), **events, **failures}.items():
        print(f"{name}: {number}")
    sys.exit(any(failures.values()))


if __name__ == "__main__":
    main()
