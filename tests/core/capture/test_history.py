import os
import subprocess

import psutil
import pytest

from tests.support.system import is_running
from tests.support.user import wait_until


def test_an_interrupted_import_is_finished_by_the_next_and_a_third_adds_nothing(user):
    for _ in range(4):
        user.past_session(*["word " * 20_000] * 16)
    user.run(
        "sync", "--all", env=user.killed_at("subcon.store.cursors", "save_bookmark", 3), status=-9
    )
    assert 0 < user.status()["messages"] < 64

    user.run("sync", "--all")
    assert user.status()["messages"] == 64
    assert user.json("sync", "--all")["messages"] == 0


def large_history(user):
    """Enough to be read by several processes. The fork is last, and repeats the first."""
    made = [user.past_session(f"turn {number}", "DB_PASSWORD=hunter2x") for number in range(20)]
    for number, session in enumerate(made, 1):
        session.write("progress", "x" * 10**6)
        os.utime(session.transcript, (number, number))  # or two could have the same time
    made[0].fork().write("user", "in a fork")
    return [*(f"turn {number}" for number in range(20)), "in a fork"]


@pytest.mark.new_processes
def test_a_large_import_keeps_its_order_and_runs_none_of_the_projects_code(user):
    prompts = large_history(user)
    for name in ("multiprocessing", "pickle", "signal"):
        (user.project / f"{name}.py").write_text("raise SystemExit")
    subprocess.run(["subcon", "sync", "--all"], env=user.env, cwd=user.project, check=True)
    assert (user.prompts(), b"hunter2x" in user.stored_bytes()) == (prompts, False)


@pytest.mark.new_processes
def test_a_killed_import_leaves_no_process_behind(user):
    prompts = large_history(user)
    with user.start("sync", "--all") as importing:
        parent = psutil.Process(importing.pid)
        helpers = wait_until(lambda: len(found := parent.children()) > 1 and found)
        importing.kill()
    wait_until(lambda: not any(is_running(helper.pid) for helper in helpers))
    user.run("sync", "--all")
    assert user.prompts() == prompts
