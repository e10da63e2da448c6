"""The real Codex, in a throwaway home, against a scripted API on loopback."""

import json
import shutil
import subprocess
from contextlib import contextmanager

from tests.rig.claude_client import ScriptedApi, Terminal
from tests.rig.mock_openai import Handler
from tests.rig.servers import rig_folder

_CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.daemon_updates = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects."{project}"]
trust_level = "trusted"
"""


class CodexClient(ScriptedApi):
    def __init__(self, user):
        super().__init__(user, Handler, "codex")
        (self.program,) = (rig_folder() / "codex").glob("node_modules/@openai/*/vendor/*/bin/codex")
        self.home = user.folder / ".codex"
        daemon = self.home / "app-server-daemon"
        daemon.mkdir(parents=True)
        (daemon / "settings.json").write_text('{"updater": {"autoUpdateEnabled": false}}')
        (self.home / "config.toml").write_text(_CONFIG.format(url=self.url, project=user.project))
        user.env["SCRIPTED_API_KEY"] = "not-a-real-key"

    def close(self):
        if (self.home / "packages").exists():
            self.run("app-server", "daemon", "stop")
            shutil.rmtree(self.home / "packages")  # the daemon's own copy of Codex: 400 MB
        super().close()

    def told(self, cue):
        """The input of the last request that held `cue`, as one text."""
        inputs = (request["body"]["input"] for request in self.logged("/v1/responses"))
        return [text for text in map(json.dumps, inputs) if cue in text][-1]

    def run(self, *arguments):
        done = subprocess.run(
            [self.program, *arguments],
            cwd=self.user.project,
            env=self.user.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done
        self.user.settle()
        return done.stdout

    def headless(self, prompt, *arguments):
        """Run `codex exec`, wait for subcon to fall idle, and return the session id."""
        options = ("--json", "--skip-git-repo-check")
        events = self.run("exec", *options, *arguments, prompt)
        return json.loads(events.splitlines()[0])["thread_id"]

    def approve_hooks(self):
        """As a user does, at the next start."""
        with self._terminal("review", ["--no-daemon"], {}) as terminal:
            terminal.expect("Trust all and continue")
            terminal.press_until("Down", "› 2. Trust all")  # noqa: RUF001
            terminal.press_until("Enter", "Ask Codex")

    @contextmanager
    def interactive(self, name, **env):
        with self._terminal(name, [], env) as terminal:
            terminal.expect(f"~/{self.user.project.name}")
            terminal.expect("Ask Codex")
            yield terminal

    def _terminal(self, name, arguments, env):
        variables = (f"{variable}={value}" for variable, value in env.items())
        return Terminal(self.user, name).running("env", *variables, self.program, *arguments)
