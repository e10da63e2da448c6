"""A person with a throwaway home, who runs subcon's real commands and hooks."""

import json
import os
import re
import shlex
import sqlite3
import subprocess
import sys
import time
import uuid
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import psutil

from subcon.clients.hook_commands import handler, hook_arguments
from subcon.clients.registry import CLIENTS
from subcon.home import Home

SAMPLES = Path(__file__).parent.parent / "samples"
# Anything but loopback would have to go through a proxy that is not there.
LOOPBACK_ONLY = {"ALL_PROXY": "http://127.0.0.1:9", "NO_PROXY": "127.0.0.1,localhost"}
_FOR_WINDOWS = ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def elements_in(context):
    """What a hook told the model, as the children of one XML element."""
    return ElementTree.fromstring(f"<all>{context}</all>")


def editor_that_writes(text):
    program = f"import sys; open(sys.argv[1], 'w').write({text!r})"
    return {"EDITOR": shlex.join([sys.executable, "-c", program])}


class User:
    """With a fork server, commands and hooks run in its forks, and else as new processes."""

    def __init__(self, folder, rule_cache, forks=None):
        self.forks = forks
        self._earlier_pids = set(psutil.pids())
        self.folder = Path(folder).resolve()
        self.state = self.folder / "subcon"
        self.claude = self.folder / ".claude"
        self.project = self.new_project("shop")
        self.env = LOOPBACK_ONLY | {
            **{name: os.environ[name] for name in _FOR_WINDOWS if name in os.environ},
            "HOME": str(self.folder),
            "USERPROFILE": str(self.folder),
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "LANG": "C.UTF-8",
            "SUBCON_HOME": str(self.state),
            "KF_RULE_CACHE_DIR": str(rule_cache),
        }

    def new_project(self, name):
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def start(self, *arguments, env=None, cwd=None, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "subcon", *map(str, arguments)],
            env=self.env | (env or {}),
            cwd=cwd or self.project,
            encoding="utf-8",
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options,
        )

    def run(self, *arguments, status=0, stdin="", env=None, cwd=None, **options):
        if self.forks and not options:
            done = self.forks.run(
                list(map(str, arguments)),
                env=self.env | (env or {}),
                cwd=cwd or self.project,
                stdin=stdin,
            )
        else:
            process = self.start(*arguments, env=env, cwd=cwd, **options)
            output = process.communicate(stdin, timeout=180)
            done = subprocess.CompletedProcess(arguments, process.returncode, *output)
        assert status in (None, done.returncode), done
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def status(self, **options):
        return self.json("status", status=None, **options)

    def found(self, query, *arguments, **options):
        return [hit["session_id"] for hit in self.json("search", query, *arguments, **options)]

    def session(self, name=None, project=None, **env):
        return Session(self, name or str(uuid.uuid4()), project or self.project, env)

    def past_session(self, *texts, project=None, date=None):
        """A transcript that no hook has seen. Texts alternate between the user and Claude."""
        session = self.session(project=project)
        for number, text in enumerate(texts):
            session.write("assistant" if number % 2 else "user", text, date=date)
        return session

    def sample_session(self, name):
        """A session of a home folder that was copied from `samples`."""
        session = self.session(name)
        session.transcript = self.claude / "projects" / "-home-dev-shop" / f"{name}.jsonl"
        return session

    def add_reported(self, case):
        """The transcripts of a case in `samples/reported`, as if they were this user's."""
        for file in sorted((SAMPLES / "reported" / case).glob("*.jsonl")):
            text = file.read_text("utf-8").replace("/home/dev", str(self.folder))
            self.session(file.stem).transcript.write_text(text, "utf-8")

    def hook_arguments(self, event, client):
        return hook_arguments(CLIENTS[client], Home(self.state, self.state), event)

    def hook_command(self, event, client="claude-code"):
        return handler(CLIENTS[client], Home(self.state, self.state), event)["command"]

    def workers(self):
        """Every process that this user's hooks have started, known by the throwaway folder."""
        started = []
        for pid in set(psutil.pids()) - self._earlier_pids:
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                started += [process] * (str(self.state) in process.cmdline())
        return started + (self.forks.workers(self.state) if self.forks else [])

    def settle(self):
        wait_until(lambda: not (self.forks and self.forks.workers(self.state)), 180)
        # A process has no command line for an instant while it is being replaced, so look twice.
        wait_until(lambda: not self.workers() and not time.sleep(0.02) and not self.workers(), 180)

    def log(self):
        return "".join(file.read_text() for file in self.state.glob("subcon.log*"))

    def stored_bytes(self):
        return b"".join(file.read_bytes() for file in self.state.rglob("*") if file.is_file())

    def sql(self, statement, *values):
        """For moving the store's clocks, and for looking inside it."""
        with closing(sqlite3.connect(self.state / "journal.db")) as store, store:
            return store.execute(statement, values).fetchall()

    def prompts(self):
        """All that are stored, in brackets if a rewind has taken them back."""
        rows = self.sql("SELECT text, undone FROM messages WHERE kind = 'prompt' ORDER BY id")
        return [f"({text})" if undone else text for text, undone in rows]

    def killed_at(self, module, function, calls=1):
        """Variables under which a forked command is killed as it makes a certain call."""
        return {self.forks.KILL_VARIABLE: f"{module} {function} {calls}"}

    def zero_page(self, number):
        self.sql("PRAGMA wal_checkpoint(TRUNCATE)")
        with (self.state / "journal.db").open("r+b") as file:
            file.seek((number - 1) * 4096)
            file.write(bytes(4096))

    def zero_page_of(self, name):
        """Damage the top page of a table or an index."""
        self.zero_page(self.sql("SELECT rootpage FROM sqlite_master WHERE name = ?", name)[0][0])

    def conversation_map(self, project=None):
        return (project or self.project) / ".letta" / "claude" / "conversations.json"

    def read_map(self, project=None):
        return json.loads(self.conversation_map(project).read_text("utf-8"))

    def write_map(self, entries, project=None, encoding="utf-8", newline="\n"):
        path = self.conversation_map(project)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(entries, indent=2), encoding, newline=newline)
        return path


class Output:
    """What a hook printed."""

    def __init__(self, stdout):
        self.raw = stdout
        fields = json.loads(stdout or "{}")
        self.event = fields.get("hookSpecificOutput", {}).get("hookEventName")
        self.context = fields.get("hookSpecificOutput", {}).get("additionalContext", "")
        self.message = fields.get("systemMessage", "")


class Session:
    """Does what Claude Code does: writes a transcript and calls hooks."""

    client = "claude-code"

    def __init__(self, user, name, project, env):
        self.user, self.name, self.project, self.env = user, name, project, env
        folder = user.claude / "projects" / re.sub(r"\W", "-", str(project))
        folder.mkdir(parents=True, exist_ok=True)
        self.transcript = folder / f"{name}.jsonl"

    def write(self, role, content, date=None, **fields):
        entry = {
            "type": role,
            "uuid": str(uuid.uuid4()),
            "sessionId": self.name,
            "cwd": str(self.project),
            "timestamp": f"{date}T12:00:00Z" if date else datetime.now(UTC).isoformat(),
            "message": {"role": role, "content": content},
        }
        with self.transcript.open("a", encoding="utf-8") as file:
            print(json.dumps(entry | fields), file=file)

    def record_hook(self, event, output):
        """Write what Claude Code records of a message that a hook had for the user."""
        shown = {"type": "hook_system_message", "hookEvent": event, "content": output.message}
        self.write("attachment", "", attachment=shown, message=None)

    def use_tool(self, name, arguments, result="done", is_error=False, date=None):
        call = f"toolu_{uuid.uuid4().hex}"
        self.write(
            "assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}], date
        )
        self.write(
            "user",
            [{"type": "tool_result", "tool_use_id": call, "content": result, "is_error": is_error}],
            date,
        )

    def payload(self, event, **fields):
        common = {"session_id": self.name, "transcript_path": str(self.transcript)}
        return json.dumps(common | {"cwd": str(self.project), "hook_event_name": event} | fields)

    def hook(self, event, wait=True, stdin=None, **fields):
        command = self.user.hook_arguments(event, self.client)
        stdin = self.payload(event, **fields) if stdin is None else stdin
        env = self.user.env | {"CLAUDE_PROJECT_DIR": str(self.project)} | self.env
        if self.user.forks:
            done = self.user.forks.run(command[6:], env=env, cwd=self.user.folder, stdin=stdin)
        else:
            done = subprocess.run(
                command,
                input=stdin,
                env=env,
                capture_output=True,
                encoding="utf-8",
                timeout=60,
            )
        assert (done.returncode, done.stderr) == (0, ""), done.stderr
        if wait:
            self.user.settle()
        return Output(done.stdout)

    def start(self, source="startup", **options):
        return self.hook("SessionStart", source=source, **options)

    def prompt(self, text="go on", **options):
        return self.hook("UserPromptSubmit", prompt=text, **options)

    def tool(self, **fields):
        return self.hook("PreToolUse", wait=False, tool_name="Bash", tool_input={}, **fields)

    def stop(self, reply, **options):
        return self.hook("Stop", last_assistant_message=reply, **options)

    def end(self):
        return self.hook("SessionEnd")

    def turn(self, prompt, reply="Done.", **options):
        """Write a whole turn and fire Stop."""
        self.write("user", prompt)
        self.write("assistant", reply)
        return self.stop(reply, **options)

    def fork(self):
        fork = self.user.session(project=self.project, **self.env)
        fork.transcript.write_text(self.transcript.read_text().replace(self.name, fork.name))
        return fork
