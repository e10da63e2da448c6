"""Choosing an agent, and the `agents`, `config` and `status` commands."""

import json

import pytest

from subcon.agent_ref import AgentRef
from subcon.backends.letta.blueprint import best_model
from subcon.backends.letta.server import Model
from subcon.core.agent_choice import web_link
from subcon.errors import AgentError
from tests.support.fake_letta import new_id


def test_the_first_rule_that_applies_chooses_the_agent(user, fake):
    def chosen(**env):
        return user.json("agents", "show", env=env)["agent"]

    plugins, everywhere, here, variable = (fake.add_agent(name) for name in "abcd")
    assert (chosen(LETTA_BASE_URL=""), chosen()) == ("none", "default")
    config = user.new_project(".letta/claude-subconscious") / "config.json"
    config.write_text(json.dumps({"agentId": plugins}))
    assert (chosen(LETTA_BASE_URL=""), chosen()) == ("none", plugins)
    user.run("agents", "use", "B")
    assert chosen() == everywhere
    user.run("agents", "use", "--project", here)
    assert (chosen(), chosen(CLAUDE_PROJECT_DIR=str(user.folder))) == (here, everywhere)
    assert chosen(LETTA_AGENT_ID=variable) == variable
    user.run("agents", "use", "--project", "default")
    assert chosen() == everywhere


@pytest.mark.parametrize("ending", ["/", "/v1", "/v1/"])
def test_the_url_may_end_in_a_slash_or_v1(user, fake, ending):
    assert user.json("agents", "models", env={"LETTA_BASE_URL": fake.url + ending})


def test_an_app_server_is_chosen_by_its_url_and_turns_wait_while_it_is_down(user):
    agent = new_id("agent-local")
    user.env |= {"LETTA_BASE_URL": "ws://127.0.0.1:9/ws", "LETTA_AGENT_ID": agent}
    user.session().turn("one")

    status = user.status()
    assert (status["agent"], status["server"], status["pending"]) == (agent, "ws://127.0.0.1:9", 2)
    assert "Cannot reach ws://127.0.0.1:9" in str(status["problems"])


@pytest.mark.parametrize(
    ("variable", "value", "hint"),
    [
        ("LETTA_AGENT_ID", "Memo", "agent-xxxxxxxx-"),
        ("LETTA_BASE_URL", "localhost:8283", "http://localhost:8283"),
        ("LETTA_BASE_URL", "http://me:hunter2@127.0.0.1:9", "no password"),
        ("LETTA_MODE", "of", "whisper, full, off"),
    ],
)
def test_a_wrong_setting_is_explained_and_sends_nothing_anywhere(user, fake, variable, value, hint):
    env = {"LETTA_API_KEY": "key", variable: value}
    session = user.session(**env)
    assert hint in session.start().message
    session.turn("zebra")

    assert hint in user.run("sync", env=env, status=1).stderr
    assert (user.found("zebra"), user.status()["pending"], fake.requests) == ([session.name], 0, [])


def test_list_covers_every_page_and_marks_the_active_agent(user, fake):
    ids = [fake.add_agent(f"[bold]agent {number}") for number in range(230)]
    rows = user.run("agents", env={"LETTA_AGENT_ID": ids[150]}).stdout.splitlines()
    assert len(rows) == 1 + 230
    assert [row for row in rows if row.startswith("*")] == [
        f"*\t{ids[150]}\t[bold]agent 150\topenai-proxy/scripted"
    ]


def test_an_ambiguous_name_lists_the_candidates_and_saves_nothing(user, fake):
    twins = [fake.add_agent("Twin") for _ in range(2)]
    error = user.run("agents", "use", "Twin", status=1).stderr
    assert all(twin in error for twin in twins)
    user.run("agents", "use", new_id("agent"), status=1)
    assert not (user.state / "config.json").exists()


def test_create_takes_a_name_a_model_a_prompt_and_web_tools(user, fake):
    (user.project / "prompt.md").write_text("Be térse.", "utf-8-sig")
    options = ("--name", "Work", "--model", "openai-proxy/scripted-b", "--prompt-file", "prompt.md")
    created = fake.agents[user.run("agents", "create", *options, "--web").stdout.strip()]

    assert (created["name"], created["model"], created["system"]) == (
        "Work",
        options[3],
        "Be térse.",
    )
    assert "web_search" in {tool["name"] for tool in created["tools"]}
    user.run("agents", "create", "--name", "a/b", status=2)


def test_an_agent_is_not_changed_unless_the_user_asks(user, fake, agent):
    user.session().turn("one")
    user.session(LETTA_MODEL="openai-proxy/scripted").turn("two")
    assert fake.count("update_agent") == 0


def test_the_best_model_is_the_newest_of_the_best_family_and_hosted_only_on_cloud():
    handles = (
        "letta/auto",
        "openai/gpt-4o",
        "anthropic/claude-sonnet-4-20250514",
        "anthropic/claude-sonnet-4-5",
    )
    models = [Model(handle, 1000) for handle in handles]
    assert best_model(models, cloud=True).handle == "letta/auto"
    assert best_model(models, cloud=False).handle == "anthropic/claude-sonnet-4-5"
    with pytest.raises(AgentError, match="no model of its own"):
        best_model(models[:1], cloud=False)


def test_only_letta_cloud_has_a_web_link():
    agent = new_id("agent")
    assert (
        web_link(AgentRef("letta", "https://api.letta.com", agent), "c")
        == f"https://chat.letta.com/chat/{agent}?conversation=c"
    )
    assert web_link(AgentRef("letta", "http://localhost:8283", agent)) is None


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        (lambda fake: setattr(fake, "key", "other"), "needs a key"),
        (lambda fake: fake.stop(), "Cannot reach"),
        (lambda fake: fake.agents.clear(), "may have been deleted"),
        (lambda fake: fake.fail("send", 402), "no credit"),
        (lambda fake: [a["blocks"].clear() for a in fake.agents.values()], "cannot remember"),
    ],
)
def test_check_tells_each_kind_of_trouble_apart(user, fake, agent, trouble, message):
    user.run("install")
    trouble(fake)
    (problem,) = user.json("status", "--check", status=1)["problems"]
    assert message in problem


def test_status_is_one_screen_and_asks_no_server(user, fake, agent):
    assert "subcon install" in user.run("status", status=1).stdout
    assert not user.state.exists()
    user.run("install")
    user.session().turn("one")
    requests = len(fake.requests)

    screen = user.run("status", env={"LETTA_SDK_TOOLS": "full"}).stdout
    for fact in (
        agent,
        "LETTA_AGENT_ID",
        "run commands",
        "1 of 200 agent turns, 100 tokens",
        "All is well",
    ):
        assert fact in screen
    assert len(fake.requests) == requests
    assert "Sent 2 messages" in user.run("status", "--log").stdout


def test_config_shows_origins_and_never_a_key(user):
    user.run("config", "set", "daily-cap", "5")
    user.run("config", "set", "LETTA_MODE", "full")
    env = {"LETTA_MODE": "off", "LETTA_API_KEY": "hunter2"}
    shown = {s["name"]: (s["value"], s["origin"]) for s in user.json("config", env=env)}

    assert shown["daily_cap"] == (5, "config.json")
    assert shown["mode"] == ("off", "LETTA_MODE")
    assert shown["recall"] == (True, "default")
    assert "hunter2" not in user.run("config", env=env).stdout + str(shown)
    user.run("config", "unset", "daily_cap")
    assert json.loads((user.state / "config.json").read_text()) == {"mode": "full"}


@pytest.mark.parametrize(
    ("name", "value", "hint"),
    [
        ("recal", "off", "Did you mean recall?"),
        ("daily_cap", "lots", "whole number"),
        ("api_key", "x", "never stored"),
    ],
)
def test_config_refuses_what_is_wrong(user, name, value, hint):
    assert hint in user.run("config", "set", name, value, status=1).stderr
    assert not (user.state / "config.json").exists()
