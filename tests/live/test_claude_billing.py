"""Who pays for the claude agent, by the credentials that the real client sends."""

import json

import pytest

from tests.live.support import answer, log_in, side_calls

pytestmark = pytest.mark.live

KEYS_IN_SETTINGS = [{"env": {"ANTHROPIC_API_KEY": "billed"}}, {"apiKeyHelper": "echo billed"}]


@pytest.fixture(autouse=True)
def _agent(user, claude):
    del user.env["ANTHROPIC_API_KEY"]
    user.run("agents", "use", "claude")
    claude.script({"<memory>": answer()})


def configure(user, **settings):
    file = user.claude / "settings.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))


def credentials(claude):
    """Those of each of the agent's calls."""
    return [
        {
            value.removeprefix("Bearer ")
            for name, value in call["headers"].items()
            if name.lower() in ("authorization", "x-api-key")
        }
        for call in side_calls(claude)
    ]


@pytest.mark.parametrize("settings", KEYS_IN_SETTINGS)
def test_a_key_in_the_clients_settings_pays_only_once_it_is_allowed(user, claude, settings):
    configure(user, **settings)
    claude.headless("We use pnpm, never npm.")
    assert "not logged in" in user.status()["problems"][0]

    log_in(user)
    user.run("sync")
    user.run("agents", "ask", "anything?", env={"SUBCON_CLAUDE_API_KEY": "on"})
    assert credentials(claude) == [{"made-up-login"}, {"billed"}]


@pytest.mark.parametrize(
    ("variables", "settings"),
    [
        ({"ANTHROPIC_AUTH_TOKEN": "gateway", "ANTHROPIC_API_KEY": "billed"}, {}),
        ({}, {"apiKeyHelper": "echo gateway"}),
    ],
)
def test_a_gateway_in_the_clients_settings_keeps_working(user, claude, variables, settings):
    gateway = {"ANTHROPIC_BASE_URL": user.env.pop("ANTHROPIC_BASE_URL")}
    configure(user, env=gateway | variables, **settings)
    claude.headless("We use pnpm, never npm.")
    assert credentials(claude) == [{"gateway"}]


def test_a_console_login_is_not_billed_unasked(user, claude):
    (user.claude / ".claude.json").write_text(json.dumps({"primaryApiKey": "billed"}))
    claude.headless("We use pnpm, never npm.")
    assert "would bill an API key" in user.status()["problems"][0]
    assert credentials(claude) == []


def test_a_refused_login_comes_with_its_remedy(user, claude):
    log_in(user)
    claude.script({"<memory>": [{"status": 401, "error": "authentication_error"}]})
    assert "log in again" in user.run("agents", "ask", "anything?", status=1).stderr


def test_the_check_goes_without_a_token_that_the_worker_cannot_see(user, claude):
    user.env["CLAUDE_CODE_OAUTH_TOKEN"] = "token"
    (problem,) = user.json("status", "--check", status=1)["problems"]
    assert "hides CLAUDE_CODE_OAUTH_TOKEN from hooks" in problem

    configure(user, env={"CLAUDE_CODE_OAUTH_TOKEN": "token"})  # the remedy
    assert user.json("status", "--check")["checks"]["client"] == "claude 2.1.358"
    claude.headless("We use pnpm, never npm.")
    assert credentials(claude) == [{"token"}, {"token"}]
