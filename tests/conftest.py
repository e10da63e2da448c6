import os
import shutil
import socket
import subprocess
import sys

import pytest
from hypothesis import settings

from tests.rig.app_server import TOKEN, AppServer
from tests.rig.servers import letta_server
from tests.support.app_peer import AppPeer
from tests.support.fake_letta import FakeLetta
from tests.support.peer import REST_SERVERS, Peer
from tests.support.user import LOOPBACK_ONLY, User

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def rule_cache(request):
    """Kingfisher takes seconds to compile its rules, so they are kept between runs."""
    folder = request.config.cache.mkdir("kingfisher")
    folder.chmod(0o700)
    return folder


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_real_world(tmp_path_factory, rule_cache):
    """No test sees the real home folder or anyone's keys, or reaches past loopback."""
    connect = socket.socket.connect

    def connect_to_loopback(self, address):
        assert isinstance(address, str) or address[0] == "127.0.0.1", address
        return connect(self, address)

    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            is_ours = name.startswith(
                ("LETTA_", "SUBCON_", "CLAUDE", "ANTHROPIC_", "CODEX_", "XDG_")
            )
            if is_ours or name.upper().endswith("_PROXY"):
                patch.delenv(name)
        home = str(tmp_path_factory.mktemp("home"))
        for name, value in (LOOPBACK_ONLY | {"HOME": home, "USERPROFILE": home}).items():
            patch.setenv(name, value)
        patch.setenv("KF_RULE_CACHE_DIR", str(rule_cache))
        patch.setattr(socket.socket, "connect", connect_to_loopback)
        yield


@pytest.fixture(scope="session")
def forks():
    from tests.support.forkserver import ForkServer  # Windows cannot import it

    server = ForkServer()
    yield server
    server.close()


@pytest.fixture
def user(request, tmp_path, rule_cache):
    is_marked = any(map(request.node.get_closest_marker, ("live", "new_processes")))
    is_cold = is_marked or sys.platform == "win32"
    user = User(
        tmp_path / "home", rule_cache, None if is_cold else request.getfixturevalue("forks")
    )
    yield user
    user.settle()
    # Hooks and workers swallow exceptions, so a crash would otherwise pass for silence.
    assert "failed: unexpected" not in user.log()
    assert request.node.get_closest_marker("logs_failure") or " failed: " not in user.log()


@pytest.fixture
def git(user):
    def run(*arguments, cwd=user.project):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        subprocess.run(
            ["git", *identity, *map(str, arguments)], cwd=cwd, check=True, capture_output=True
        )

    if not shutil.which("git"):
        pytest.skip("needs git")
    return run


@pytest.fixture
def repository(user, git):
    """The user's project, as a repository with one commit."""
    git("init")
    git("commit", "--allow-empty", "-m", "first")
    return user.project


@pytest.fixture
def fake(user):
    """The fake server, which the user's environment points at."""
    fake = FakeLetta()
    user.env["LETTA_BASE_URL"] = fake.url
    yield fake
    user.settle()
    fake.stop()


@pytest.fixture
def peer(fake):
    return Peer(fake.url)


@pytest.fixture
def agent(user, fake):
    """An agent on the fake server, which the user has chosen."""
    user.env["LETTA_AGENT_ID"] = fake.add_agent(guidance="", notes="")
    return user.env["LETTA_AGENT_ID"]


@pytest.fixture(scope="session")
def real_letta():
    with letta_server(8283, redis=True) as url:
        yield url


@pytest.fixture(scope="session")
def real_letta_without_redis():
    with letta_server(8383, redis=False) as url:
        yield url


@pytest.fixture(scope="session")
def real_app_server(tmp_path_factory):
    server = AppServer(tmp_path_factory.mktemp("app-server"))
    yield server
    server.close()


@pytest.fixture
def app_server(user, real_app_server):
    """A peer of the real App Server, which the user's environment points at."""
    user.env |= {"LETTA_BASE_URL": real_app_server.url, "LETTA_API_KEY": TOKEN}
    return AppPeer(real_app_server.url, TOKEN)


@pytest.fixture(params=[*REST_SERVERS, pytest.param("app_server", marks=pytest.mark.live)])
def server(request, user):
    """A peer of each kind of Letta server in turn."""
    given = request.getfixturevalue(request.param)
    if isinstance(given, AppPeer):
        return given
    user.env["LETTA_BASE_URL"] = getattr(given, "url", given)
    return Peer(user.env["LETTA_BASE_URL"])
