"""Codex's side of things, for the tests that do not run it."""

import json
import shlex
import shutil
import uuid
from datetime import UTC, datetime

from tests.support.system import run_hook
from tests.support.user import SAMPLES, Session

CODEX_SAMPLES = SAMPLES / "codex"


def sessions_folder(user):
    folder = user.folder / ".codex" / "sessions" / "2027" / "01" / "02"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def add_samples(user, *cases):
    """The files of cases in `samples/codex`, as if they were this user's."""
    for file in (file for case in cases for file in sorted((CODEX_SAMPLES / case).iterdir())):
        text = file.read_text("utf-8").replace("/home/dev", str(user.folder))
        (sessions_folder(user) / file.name).write_text(text, "utf-8")
    shutil.copy(CODEX_SAMPLES / "session_index.jsonl", user.folder / ".codex")


class CodexSession(Session):
    """Writes a rollout and calls hooks. Those find no Codex above them, as under its daemon."""

    client = "codex"

    def __init__(self, user, *, forked_from=None, **env):
        self.user, self.name, self.project, self.env = user, str(uuid.uuid4()), user.project, env
        self.transcript = sessions_folder(user) / f"rollout-2027-01-02T12-00-00-{self.name}.jsonl"
        self.ordinal, self._parent = 0, forked_from
        self._begin_file()

    def _begin_file(self):
        meta = {"id": self.name, "cwd": str(self.project), "forked_from_id": self._parent}
        self.record("session_meta", **meta, originator="codex-tui")

    def record(self, kind, **payload):
        now = datetime.now(UTC).isoformat()
        line = {"timestamp": now, "ordinal": self.ordinal, "type": kind, "payload": payload}
        with self.transcript.open("a", encoding="utf-8") as file:
            print(json.dumps(line), file=file)
        self.ordinal += 1

    def item(self, **item):
        self.record("event_msg", type="item_completed", item={"id": str(uuid.uuid4())} | item)

    def write(self, role, content):
        if role == "user":
            self.record("event_msg", type="task_started", turn_id=str(uuid.uuid4()))
        kind = "UserMessage" if role == "user" else "AgentMessage"
        self.item(type=kind, content=[{"type": "text", "text": content}])

    def record_hook(self, event, output):
        if output.context:
            content = [{"type": "input_text", "text": output.context}]
            self.record("response_item", type="message", role="developer", content=content)

    def fork(self):
        return CodexSession(self.user, forked_from=self.name, **self.env)

    def rewind(self, ordinal):
        name = f"rollout-2027-01-02T12-00-01-{self.name}_{uuid.uuid4()}.jsonl"
        self.transcript, self.ordinal = self.transcript.with_name(name), ordinal
        self._begin_file()

    def hook_under(self, arguments, event):
        """Run a hook from a process that looks like `codex ARGUMENTS`."""
        script = self.user.hook_command(event, self.client)
        command = f"exec -a codex bash -c {shlex.quote(f'{script}; true')} {arguments}"
        run_hook(self, event, shlex.join(["bash", "-c", command]))
        self.user.settle()
