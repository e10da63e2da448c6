"""Timing whole processes against a yardstick."""

import ctypes
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

FLOOR = [sys.executable, "-c", "pass"]
PARSE_JSON = (
    "import json, sys\nfor p in sys.argv[1:]:\n for line in open(p, 'rb'): json.loads(line)"
)


@dataclass
class Command:
    user: object
    arguments: list | str  # a string goes through the shell, as a hook does
    stdin: Callable[[], str] = str  # called before each run, so it can also prepare the run
    env: dict = field(default_factory=dict)

    def time(self):
        """Seconds until the process exits. Whatever it leaves running is waited for, untimed."""
        stdin = self.stdin().encode()
        start = time.perf_counter()
        done = subprocess.run(
            self.arguments,
            shell=isinstance(self.arguments, str),
            input=stdin,
            env=self.user.env | self.env,
            cwd=self.user.project,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        seconds = time.perf_counter() - start
        assert done.returncode == 0, done
        self.user.settle()
        return seconds

    def peak_megabytes(self):
        # A process starts with its parent's peak, so a small parent has to start it.
        measure = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=-3, stderr=-3);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        peak = subprocess.check_output(
            [sys.executable, "-c", measure, *self.arguments], env=self.user.env
        )
        return int(peak) / (2**20 if sys.platform == "darwin" else 2**10)


@dataclass
class Cpu:
    """The processor time of some commands and of all that they leave running. Linux only."""

    commands: list

    @property
    def user(self):
        return self.commands[0].user

    def time(self):
        adopt_orphans = 36  # PR_SET_CHILD_SUBREAPER
        ctypes.CDLL(None).prctl(adopt_orphans, 1, 0, 0, 0)
        _reap()
        before = _children_seconds()
        for command in self.commands:
            command.time()
        _reap()
        return _children_seconds() - before


def _reap():
    with suppress(ChildProcessError):
        while True:
            os.wait()


def _children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def medians(commands, runs):
    """Interleaved, after one round to warm up, so that drift hits all commands alike."""
    os.sync()
    rounds = [[command.time() for command in commands] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def milliseconds(seconds):
    return f"{seconds * 1000:,.0f} ms" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"
