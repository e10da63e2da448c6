"""Processes and files, as a POSIX system shows them."""

import resource
import subprocess

import psutil

from tests.support.user import Output


def run_hook(session, event, command, **options):
    """Through the shell, as a client does."""
    done = subprocess.run(
        command,
        shell=True,
        input=session.payload(event),
        env=session.user.env | session.env,
        capture_output=True,
        text=True,
        **options,
    )
    assert done.returncode == 0, done
    return Output(done.stdout)


def disk_full_at(size):
    """A `preexec_fn` under which no file can grow past so many bytes."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def modules_in(import_times):
    """Those that Python's `-X importtime` has listed."""
    return {line.rpartition("|")[2].strip() for line in import_times.splitlines()}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
