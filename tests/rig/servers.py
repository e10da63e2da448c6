"""Starting the real REST server that `run-live` has installed."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

_SCRIPT = Path(__file__).with_name("letta-server")


def rig_folder():
    assert "RIG_DIR" in os.environ, "run the live tests with tests/rig/run-live"
    return Path(os.environ["RIG_DIR"])


@contextmanager
def letta_server(port, *, redis):
    folder = rig_folder() / "letta"
    environment = os.environ | {"NO_REDIS": "" if redis else "1"}

    def run(command):
        arguments = [_SCRIPT, command, folder, str(port)]
        subprocess.run(arguments, env=environment, check=True, stdout=subprocess.DEVNULL)

    run("stop")
    shutil.rmtree(folder / f"run-{port}", ignore_errors=True)
    run("start")
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        run("stop")
