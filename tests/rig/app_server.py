"""Letta's App Server as `run-live` has installed it, on loopback, with the scripted model."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import psutil

from tests.rig.servers import rig_folder
from tests.support.user import wait_until

TOKEN = "not-a-real-token-for-the-app-server"
_MODEL = Path(__file__).with_name("scripted_model.py")


class AppServer:
    """Started as the docs tell a user to, with everything that calls home turned off."""

    def __init__(self, folder):
        # It looks for local models on well-known ports, which must not be anyone's.
        links = [name for name, link in psutil.net_if_stats().items() if link.isup]
        assert links == ["lo"], "run it in a network namespace, as tests/rig/run-live does"
        self.folder = Path(folder)
        self._port, model_port = _free_ports(2)
        self.url = f"ws://127.0.0.1:{self._port}"
        self._program = rig_folder() / "app-server" / "bin" / "letta"
        self._log = self.folder / "model-requests.jsonl"
        (self.folder / "work").mkdir(parents=True)
        (self.folder / "token").write_text(TOKEN)
        self._log.touch()
        self._options = {
            "cwd": self.folder / "work",
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.DEVNULL,
            "env": {
                "HOME": str(self.folder),
                "PATH": "/usr/bin:/bin",
                "LANG": "C.UTF-8",
                "LETTA_CODE_TELEM": "0",
                "LETTA_CODE_OFFLINE": "1",
                "DISABLE_AUTOUPDATER": "1",
            },
        }
        self._model = subprocess.Popen(
            [sys.executable, _MODEL, str(model_port), self._log], **self._options
        )
        wait_until(lambda: _is_listening(model_port))
        provider = ("--base-url", f"http://127.0.0.1:{model_port}/v1", "--api-key", "scripted")
        connect = [self._program, "--backend", "local", "connect", "openai-compatible", *provider]
        subprocess.run(connect, check=True, **self._options)
        self.start()

    def start(self):
        listen = ("--backend", "local", "--listen", self.url)
        guard = ("--ws-auth", "capability-token", "--ws-token-file", self.folder / "token")
        self._server = subprocess.Popen([self._program, "server", *listen, *guard], **self._options)
        wait_until(lambda: _is_listening(self._port))

    def kill(self):
        self._server.kill()
        self._server.wait()

    def close(self):
        self.kill()
        self._model.kill()
        self._model.wait()

    def model_requests(self):
        """The body of every request that the server has sent its model."""
        whole_lines = self._log.read_text().split("\n")[:-1]
        return [json.loads(line)["body"] for line in whole_lines]


def _free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [held.getsockname()[1] for held in sockets]
    for held in sockets:
        held.close()
    return ports


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
