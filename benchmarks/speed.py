"""Times every command as a whole process and prints a Markdown table.

    python -m benchmarks.speed [--sessions DIR] [--plugin DIR] [GROUP ...]

--sessions  a folder laid out like Claude Code's `projects`, to repeat in place of made-up sessions
--plugin    a working copy of claude-subconscious, whose hooks are timed in the same run
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from itertools import count
from pathlib import Path

import psutil

from benchmarks import corpus
from benchmarks.timing import FLOOR, PARSE_JSON, Command, medians, milliseconds
from tests.support.fake_letta import FakeLetta
from tests.support.user import User

SUBCON = str(Path(sys.executable).with_name("subcon"))
RUNS, SLOW_RUNS = 21, 5


class PluginUser(User):
    def workers(self):
        processes = psutil.Process().children(recursive=True)
        mine = (p for p in psutil.process_iter(["environ"]) if p.info["environ"])
        return processes + [p for p in mine if p.info["environ"].get("HOME") == str(self.folder)]


class Bench:
    def __init__(self, folder, sessions, plugin):
        self.folder, self.plugin = folder, plugin
        self.fake = FakeLetta()
        self._numbers = count()
        self.transcripts = corpus.templates(self.user(), sessions)

    def user(self, kind=User, *, agent=False):
        user = kind(self.folder / f"user-{next(self._numbers)}", self.folder / "rules")
        if agent:
            letta = {"LETTA_BASE_URL": self.fake.url, "LETTA_API_KEY": "not-a-key"}
            user.env |= letta | {"LETTA_AGENT_ID": self.fake.add_agent(guidance="Be brief.")}
        return user

    def subcon(self, user, *arguments, **options):
        return Command(user, [SUBCON, *map(str, arguments)], **options)

    def hook(self, user, event, stdin):
        """The exact command that `install` wrote."""
        hooks = json.loads((user.claude / "settings.json").read_text())["hooks"]
        return Command(user, hooks[event][0]["hooks"][0]["command"], stdin)

    def plugin_hook(self, event, transcript=None, **fields):
        if not self.plugin:
            return None
        user = self.user(PluginUser, agent=True)
        session = user.past_session("Add tax", "Done")
        hooks = json.loads((self.plugin / "hooks" / "hooks.json").read_text())["hooks"]
        quiet = {"LETTA_CODE_TELEM": "0", "DO_NOT_TRACK": "1", "DISABLE_AUTOUPDATER": "1"}
        user.env |= quiet | {"CLAUDE_PLUGIN_ROOT": str(self.plugin), "TMPDIR": str(user.folder)}

        def command(event, **fields):
            return Command(
                user,
                hooks[event][0]["hooks"][0]["command"],
                lambda: session.payload(event, **fields),
            )

        command("SessionStart").time()
        command("UserPromptSubmit", prompt="go").time()
        if transcript:  # with all but its last turn sent
            session.transcript = transcript
            (state,) = user.conversation_map().parent.glob("session-*.json")
            cursor = {"lastProcessedIndex": transcript.read_bytes().count(b"\n") - 3}
            state.write_text(json.dumps(json.loads(state.read_text()) | cursor))
        return command(event, **fields)

    def history(self, user, megabytes):
        for data in corpus.copies(self.transcripts, megabytes, user.project):
            user.session().transcript.write_bytes(data)

    def long_session(self, user, megabytes):
        session = user.session()
        with session.transcript.open("wb") as file:
            file.writelines(corpus.copies(self.transcripts, megabytes, user.project))
        return session

    def row(self, name, command, yardstick=None, *, unit="floor", plugin=None, runs=RUNS):
        commands = [command, yardstick or Command(command.user, FLOOR), *filter(None, [plugin])]
        ours, base, *theirs = medians(commands, runs)
        peer = f"{milliseconds(theirs[0])} ({theirs[0] / ours:.0f} x)" if theirs else ""
        report(name, milliseconds(ours), f"{ours / base:.2f} x {unit} ({milliseconds(base)})", peer)


def report(*cells):
    print(f"| {' | '.join((*cells, '', '')[:4])} |", flush=True)


def hooks(bench):
    for size in (500, 5000):
        user = bench.user(agent=True)
        corpus.add_sessions(user, size)
        bench.subcon(user, "install").time()
        _hook_rows(bench, user, size)


def _hook_rows(bench, user, size):
    session, seeds, is_first = user.session(), count(), size == 500
    start = bench.hook(user, "SessionStart", lambda: session.payload("SessionStart"))
    start.time()

    def row(name, event, fields):
        plugin = bench.plugin_hook(event, **fields()) if is_first else None
        command = bench.hook(user, event, lambda: session.payload(event, **fields()))
        bench.row(f"{name}, {size:,} sessions", command, plugin=plugin)

    if is_first:
        row("Tool hook, nothing to say", "PreToolUse", lambda: {"tool_name": "Bash"})
    requests = len(bench.fake.requests)
    for length in (200, 10_000):
        row(
            f"Prompt hook, {length:,} characters",
            "UserPromptSubmit",
            lambda n=length: {"prompt": corpus.prompt_of(n, next(seeds))},
        )
    if not is_first:
        report("Letta requests caused by those prompts", str(len(bench.fake.requests) - requests))
    row("Session start with the briefing", "SessionStart", dict)


def turns(bench):
    chance, module = random.Random(0), corpus.modules()[0]
    syncs = {}
    for megabytes in (0.1, 100, 1000):
        user = bench.user()
        session = bench.long_session(user, megabytes)
        bench.subcon(user, "install").time()

        def new_turn(session=session):
            return session.payload(
                "Stop", last_assistant_message=corpus.add_turn(session, chance, module)
            )

        stop = bench.hook(user, "Stop", new_turn)
        plugin = bench.plugin_hook("Stop", session.transcript) if megabytes <= 100 else None
        bench.row(f"Stop hook, {megabytes:,} MB transcript", stop, plugin=plugin, runs=11)
        syncs[megabytes] = bench.subcon(user, "sync", stdin=lambda turn=new_turn: turn()[:0])
    bench.row(
        "Capturing one new turn, 1,000 MB transcript", syncs[1000], syncs[0.1], unit="a small one"
    )


def imports(bench):
    for megabytes in (100, 1000):
        user = bench.user()
        bench.history(user, megabytes)
        files = list(user.claude.glob("projects/*/*.jsonl"))
        parse = Command(user, [sys.executable, "-c", PARSE_JSON, *files])
        first = bench.subcon(
            user, "sync", "--all", stdin=lambda u=user: shutil.rmtree(u.state, True) or ""
        )
        bench.row(
            f"`sync --all`, {megabytes:,} MB", first, parse, unit="`json.loads`", runs=SLOW_RUNS
        )
        again = bench.subcon(user, "sync", "--all")
        bench.row("The same with nothing new", again, parse, unit="`json.loads`", runs=SLOW_RUNS)
        share = user.status()["store_bytes"] / sum(file.stat().st_size for file in files)
        report("Store size", f"{share:.0%} of the transcripts")
        query = "why did the cache tests fail after we changed the version check"
        bench.row(f"`search`, {megabytes:,} MB", bench.subcon(user, "search", query))
        bench.row(f"`recall`, {megabytes:,} MB", bench.subcon(user, "recall", query))
        bench.row(f"`sessions`, {megabytes:,} MB", bench.subcon(user, "sessions"))
        bench.row(f"`status`, {megabytes:,} MB", bench.subcon(user, "status", statuses=(1,)))
        export = bench.subcon(user, "export", user.folder / "backup.jsonl")
        bench.row(f"`export`, {megabytes:,} MB", export, parse, unit="`json.loads`", runs=3)
        names = (file.stem for file in files)
        forget = bench.subcon(user, "forget", "--yes", "")
        forget.stdin = lambda f=forget, names=names: f.arguments.__setitem__(-1, next(names)) or ""
        bench.row(f"`forget` one session, {megabytes:,} MB", forget, runs=3)
        shutil.rmtree(user.folder)


def inspection(bench):
    user = bench.user()
    small, large = (bench.long_session(user, size).transcript for size in (100, 1000))
    parse = Command(user, [sys.executable, "-c", PARSE_JSON, small])
    for flags in ((), ("--no-redact",)):
        name = " ".join(("inspect", *flags))
        command = bench.subcon(user, "inspect", small, *flags)
        bench.row(f"`{name}`, 100 MB", command, parse, unit="`json.loads`", runs=SLOW_RUNS)
        peaks = [
            bench.subcon(user, "inspect", path, *flags).peak_megabytes() for path in (small, large)
        ]
        report("Its peak memory at 100 and 1,000 MB", "{:.0f} MB and {:.0f} MB".format(*peaks))
    shutil.rmtree(user.folder)


def migration(bench):
    user = bench.user(agent=True)
    agent = user.env["LETTA_AGENT_ID"]
    maps = {
        user.conversation_map(user.project / f"p{number}"): json.dumps(
            {f"s{n}": bench.fake.add_conversation(agent) for n in range(100)}
        )
        for number in range(100)
    }

    def write_maps():
        for path, text in maps.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return ""

    bench.row(
        "`migrate`, 10,000 entries in 100 maps",
        bench.subcon(user, "migrate", stdin=write_maps),
        runs=SLOW_RUNS,
    )


def commands(bench):
    user = bench.user(agent=True)
    corpus.add_sessions(user, 500)
    bench.subcon(user, "install").time()
    for words in ("subcon ", "subcon inspect ", "subcon agents use "):
        shell = {
            "_SUBCON_COMPLETE": "bash_complete",
            "COMP_WORDS": words,
            "COMP_CWORD": str(words.count(" ")),
        }
        bench.row(f"Completing `{words.strip()}`", bench.subcon(user, env=shell))
    for line in (
        "--help",
        "sync --help",
        "config",
        "agents show",
        "whisper --prompt socket",
        "start-session",
    ):
        bench.row(f"`{line}`", bench.subcon(user, *line.split()))
    for line in (
        "inspect",
        "install",
        "agents list",
        "agents memory",
        "status --check",
        "demo",
        "uninstall",
    ):
        bench.row(f"`{line}`", bench.subcon(user, *line.split()), runs=SLOW_RUNS)


GROUPS = {
    group.__name__: group for group in (hooks, turns, imports, inspection, migration, commands)
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--sessions", type=Path)
    parser.add_argument("--plugin", type=lambda path: Path(path).resolve())
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    options = parser.parse_args()
    report("What", "Median", "Against the yardstick", "The plugin")
    report(*["---"] * 4)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.sessions, options.plugin)
        for name in options.groups or GROUPS:
            GROUPS[name](bench)


if __name__ == "__main__":
    main()
