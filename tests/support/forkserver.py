"""Runs subcon in forks of a process that has already loaded it.

Nearly all of a command's time is imports and Kingfisher's rules. A fork skips those, and is still a
process of its own, with its own environment, streams and exit status.
"""

import ctypes
import gc
import itertools
import json
import os
import pkgutil
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path

import psutil

import subcon

UNPRIVILEGED_VARIABLE = "TEST_UNPRIVILEGED"
# Their libraries would make every fork larger, and so slower.
_SELDOM_NEEDED = (
    "subcon.embedding.model",
    "subcon.embedding.packing",
    "subcon.core.recall.closeness",
)
_STREAMS = ("stdin", "stdout", "stderr")


class ForkServer:
    KILL_VARIABLE = "TEST_KILL_AT"

    def __init__(self):
        self._scratch = tempfile.TemporaryDirectory(prefix="subcon-")  # a socket's path is short
        self._folder = Path(self._scratch.name)
        self._process = subprocess.Popen(
            [sys.executable, "-X", "utf8", __file__, self._folder], stdout=subprocess.PIPE
        )
        assert self._process.stdout.readline() == b"ready\n"

    def close(self):
        self._process.kill()
        self._process.communicate()
        self._scratch.cleanup()

    def run(self, arguments, *, env, cwd, stdin):
        with tempfile.TemporaryDirectory(dir=self._folder) as streams:
            Path(streams, "stdin").write_text(stdin, "utf-8")
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(180)
                connection.connect(str(self._folder / "socket"))
                request = json.dumps([arguments, env, str(cwd), streams])
                connection.sendall(f"{request}\n".encode())
                with connection.makefile() as reply:
                    status = int(reply.read())
            output = (Path(streams, name).read_text("utf-8") for name in _STREAMS[1:])
            return subprocess.CompletedProcess(arguments, status, *output)

    def workers(self, state):
        """The running workers of one state folder."""
        running = []
        for file in self._folder.glob("*.worker"):
            try:
                process = psutil.Process(int(file.stem))
                if process.status() == psutil.STATUS_ZOMBIE:
                    raise psutil.NoSuchProcess(process.pid)
                running += [process] * (file.read_text() == str(state))
            except (psutil.NoSuchProcess, FileNotFoundError):
                file.unlink(missing_ok=True)
        return running


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    request_queue_size = 64

    def shutdown_request(self, request):
        request.close()  # the caller reads on until every fork has closed its copy


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        arguments, env, cwd, streams = json.loads(self.rfile.readline())
        if child := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            self.wfile.write(str(status).encode())
            return
        os.environ.clear()
        os.environ.update(env)
        os.chdir(cwd)
        tempfile.tempdir = None
        for number, name in enumerate(_STREAMS):
            os.dup2(os.open(Path(streams, name), os.O_RDWR | os.O_CREAT), number)
        if UNPRIVILEGED_VARIABLE in env and os.geteuid() == 0:
            _drop_capabilities()
        if ForkServer.KILL_VARIABLE in env:
            _arm(*env[ForkServer.KILL_VARIABLE].split())
        if "--hook" in arguments:
            os.execv = self._become_worker
        _run(arguments)

    def _become_worker(self, program, command):
        arguments = command[command.index("--worker") :]
        Path(self.server.server_address).with_name(f"{os.getpid()}.worker").write_text(arguments[1])
        os.close(self.request.detach())
        _run(arguments)


def _drop_capabilities():
    """Make root obey file permissions, as anyone else has to."""
    version_3_of_this_process = (ctypes.c_uint32 * 2)(0x20080522, 0)
    assert ctypes.CDLL(None).capset(version_3_of_this_process, (ctypes.c_uint32 * 6)()) == 0


def _arm(module, function, calls):
    """Make the process die at a call, as no signal from outside could be timed to."""
    original, counter = getattr(import_module(module), function), itertools.count(1)

    def dying(*arguments):
        if next(counter) == int(calls):
            os.kill(os.getpid(), signal.SIGKILL)
        return original(*arguments)

    setattr(import_module(module), function, dying)


def _run(arguments):
    sys.argv[1:] = arguments
    status = 0
    try:
        import_module("subcon.__main__").main()
    except SystemExit as exit:
        status = exit.code or 0
    except BaseException:
        status = traceback.format_exc()
    if isinstance(status, str):
        print(status, file=sys.stderr)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(1 if isinstance(status, str) else status)


def _serve(folder):
    for module in pkgutil.walk_packages(subcon.__path__, "subcon."):
        if module.name not in _SELDOM_NEEDED:
            import_module(module.name)
    import_module("filelock")
    import_module("subcon.redaction.kingfisher").compile_rules()
    import_module("subcon.redaction.kingfisher").scanner()
    client = import_module("letta_client").Letta(base_url="http://127.0.0.1:9")
    assert all([client.agents.blocks, client.conversations.messages, client.runs, client.models])
    gc.freeze()  # or a fork's first collection would copy every page
    server = _Server(str(folder / "socket"), _Handler)
    print("ready", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
