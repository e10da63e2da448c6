"""What the speed benchmark sets up: users with real histories, their hooks, and the plugin's."""

import json
import random
import sys
from itertools import count, cycle
from pathlib import Path

import psutil

from benchmarks import repeated
from benchmarks.memories import text_of
from benchmarks.timing import FLOOR, PARSE_JSON, Command, Cpu, medians, milliseconds
from tests.support.fake_letta import FakeLetta
from tests.support.user import User

SUBCON = str(Path(sys.executable).with_name("subcon"))
RUNS, SLOW_RUNS = 21, 3
_TOOL_CALLS = 3


class _PluginUser(User):
    def workers(self):
        found = (p for p in psutil.process_iter(["environ"]) if p.info["environ"])
        return [p for p in found if p.info["environ"].get("HOME") == str(self.folder)]


class Bench:
    def __init__(self, folder, histories, plugin):
        self.folder, self.plugin = folder, plugin
        self.fake = FakeLetta()
        self._numbers, self._lowest_floor = count(), float("inf")
        self.transcripts = repeated.in_archives(histories)
        labels = (json.loads(file.read_bytes()) for file in sorted(histories.glob("*.json")))
        self.questions = [asked["text"] for each in labels for asked in each["asked"]]
        self.turns = list(repeated.turns(self.transcripts))
        for sample in (self.questions, self.turns):
            random.Random(0).shuffle(sample)

    def user(self, kind=User, *, agent=False):
        user = kind(self.folder / f"user-{next(self._numbers)}", self.folder / "rules")
        if agent:
            letta = {"LETTA_BASE_URL": self.fake.url, "LETTA_API_KEY": "not-a-key"}
            user.env |= letta | {"LETTA_AGENT_ID": self.fake.add_agent(guidance="Be brief.")}
        return user

    def add_history(self, user, megabytes, transcripts=None):
        copies = repeated.copies(transcripts or self.transcripts, user.project)
        for data in repeated.up_to(megabytes, copies):
            user.session().transcript.write_bytes(data)

    def long_session(self, user, megabytes):
        session, copies = user.session(), repeated.copies(self.transcripts, user.project)
        with session.transcript.open("wb") as file:
            file.writelines(repeated.up_to(megabytes, copies))
        return session

    def subcon(self, user, *arguments, **options):
        return Command(user, [SUBCON, *map(str, arguments)], **options)

    def with_each(self, user, last_arguments, *arguments):
        """A command whose last argument is another at each run."""
        command, words = self.subcon(user, *arguments, "--", ""), cycle(last_arguments)

        def prepare():
            command.arguments[-1] = next(words)
            return ""

        command.stdin = prepare
        return command

    def parsing(self, user):
        files = user.claude.glob("projects/*/*.jsonl")
        return Command(user, [sys.executable, "-c", PARSE_JSON, *files])

    def hook(self, user, event, stdin):
        """The exact command that `install` wrote."""
        hooks = json.loads((user.claude / "settings.json").read_text())["hooks"]
        return Command(user, hooks[event][0]["hooks"][0]["command"], stdin)

    def prompting(self, user, prompts):
        """The prompt hook, with another prompt in a new session at each run."""
        texts = cycle(prompts)

        def payload():
            session = user.session()
            self.hook(user, "SessionStart", lambda: session.payload("SessionStart")).time()
            return session.payload("UserPromptSubmit", prompt=next(texts))

        return self.hook(user, "UserPromptSubmit", payload)

    def whole_turn(self, session):
        """The hooks of one real turn after another, with the workers that they start."""
        user, starts, ends = session.user, cycle(self.turns), cycle(self.turns)

        def prompt():
            return session.payload("UserPromptSubmit", prompt=text_of(next(starts)[0]))

        def stop():
            reply = repeated.replay(session, next(ends))
            return session.payload("Stop", last_assistant_message=reply)

        tool = self.hook(
            user, "PreToolUse", lambda: session.payload("PreToolUse", tool_name="Bash")
        )
        self.hook(user, "SessionStart", lambda: session.payload("SessionStart")).time()
        first, last = self.hook(user, "UserPromptSubmit", prompt), self.hook(user, "Stop", stop)
        return Cpu([first, *[tool] * _TOOL_CALLS, last])

    def plugin_hook(self, event, **fields):
        if not self.plugin:
            return None
        user = self.user(_PluginUser, agent=True)
        session = user.past_session("Add tax", "Done")
        hooks = json.loads((self.plugin / "hooks" / "hooks.json").read_text())["hooks"]
        quiet = {"LETTA_CODE_TELEM": "0", "DO_NOT_TRACK": "1", "DISABLE_AUTOUPDATER": "1"}
        user.env |= quiet | {"CLAUDE_PLUGIN_ROOT": str(self.plugin), "TMPDIR": str(user.folder)}

        def command(event, **fields):
            line = hooks[event][0]["hooks"][0]["command"]
            return Command(user, line, lambda: session.payload(event, **fields))

        command("SessionStart").time()
        command("UserPromptSubmit", prompt="go").time()
        return command(event, **fields)

    def row(self, name, command, yardstick=None, *, unit="floor", plugin=None, runs=RUNS):
        floor = Command(command.user, FLOOR)
        yardstick = yardstick or (Cpu([floor]) if isinstance(command, Cpu) else floor)
        ours, base, *theirs = medians([command, yardstick, *filter(None, [plugin])], runs)
        if yardstick is floor:
            # So short a process can land on a busy core run after run, which would flatter us.
            base = self._lowest_floor = min(base, self._lowest_floor)
        peer = f"{milliseconds(theirs[0])} ({theirs[0] / ours:.0f} x)" if theirs else ""
        report(name, milliseconds(ours), f"{ours / base:.2f} x {unit} ({milliseconds(base)})", peer)


def report(*cells):
    print(f"| {' | '.join((*cells, '', '')[:4])} |", flush=True)
