"""The real Claude Code client, in a throwaway home, against a scripted API on loopback."""

import json
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import ThreadingHTTPServer

from tests.rig.mock_anthropic import Handler
from tests.rig.servers import rig_folder
from tests.support.user import wait_until

_KEY = "not-a-real-key-for-the-scripted-api"


class ScriptedApi:
    """What a real client talks to, and the environment that any of them needs."""

    def __init__(self, user, handler, name):
        self.user = user
        self._api = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self._api.script = user.folder / f"{name}-script.json"
        self._api.log = user.folder / f"{name}-requests.jsonl"
        self._api.log.touch()
        threading.Thread(target=self._api.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{self._api.server_address[1]}"
        (user.folder / "tmp").mkdir(exist_ok=True)
        user.env.pop("ALL_PROXY", None)  # the live tests have a network with nothing but loopback
        user.env |= {
            "TMPDIR": str(user.folder / "tmp"),
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
        }

    def close(self):
        self._api.shutdown()
        self._api.server_close()

    def script(self, cues):
        """See `mock_anthropic.py` for the form."""
        self._api.script.write_text(json.dumps(cues))

    def logged(self, path):
        requests = map(json.loads, self._api.log.read_bytes().splitlines())
        return [request for request in requests if request["path"].partition("?")[0] == path]


class ClaudeClient(ScriptedApi):
    def __init__(self, user):
        super().__init__(user, Handler, "claude")
        self.program = rig_folder() / "claude" / "bin" / "claude"
        user.env |= {
            "PATH": f"{self.program.parent}:{user.env['PATH']}",
            "CLAUDE_CONFIG_DIR": str(user.claude),
            "CLAUDE_CODE_TMPDIR": str(user.folder / "tmp"),
            "ANTHROPIC_API_KEY": _KEY,
            "ANTHROPIC_BASE_URL": self.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def requests(self):
        return self.logged("/v1/messages")

    def told(self, cue):
        """The messages of the last request that held `cue`, as one text."""
        texts = (
            json.dumps(r["body"]["messages"]) for r in self.requests() if r["body"].get("tools")
        )
        return [text for text in texts if cue in text][-1]

    def headless(self, prompt, *arguments, allowed="Bash,Read,Write"):
        """Run `claude -p`, wait for subcon to fall idle, and return the session id."""
        done = subprocess.run(
            [
                self.program,
                "-p",
                prompt,
                "--output-format",
                "json",
                *arguments,
                "--allowedTools",
                allowed,
            ],
            cwd=self.user.project,
            env=self.user.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=120,
        )
        assert done.returncode == 0, done
        self.user.settle()
        return json.loads(done.stdout)["session_id"]

    @contextmanager
    def interactive(self):
        """The client in a terminal."""
        first_run_done = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [_KEY[-20:]], "rejected": []},
            "projects": {str(self.user.project): {"hasTrustDialogAccepted": True}},
        }
        (self.user.claude / ".claude.json").write_text(json.dumps(first_run_done))
        with Terminal(self.user).running(self.program, "--allowedTools", "Bash") as terminal:
            terminal.expect("❯")  # noqa: RUF001
            yield terminal


class Terminal:
    """A tmux server of the test's own."""

    def __init__(self, user, name="tmux"):
        self.user, self._socket = user, user.folder / name

    @contextmanager
    def running(self, *command):
        self.tmux("new-session", "-d", "-x", "150", "-y", "60", *command)
        try:
            yield self
        finally:
            self.tmux("kill-server")

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-S", self._socket, *arguments]
        done = subprocess.run(
            command, cwd=self.user.project, env=self.user.env, capture_output=True, text=True
        )
        return done.stdout

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def expect(self, text):
        try:
            wait_until(lambda: text in self.screen(), 30)
        except AssertionError:
            raise AssertionError(f"{text!r} never appeared in:\n{self.screen()}") from None

    def press_until(self, key, text):
        """A dialog drops the keys of its first moments."""
        for _ in range(10):
            self.tmux("send-keys", key)
            with suppress(AssertionError):
                return wait_until(lambda: text in self.screen(), 3)
        return self.expect(text)

    def type(self, text):
        self.tmux("send-keys", "-l", text)
        time.sleep(0.5)  # or the client takes the Enter for part of a paste
        self.tmux("send-keys", "Enter")
