"""Letta Cloud's replies, as Letta's own client expects them. None was seen from the real thing."""

import pytest

from subcon.backends.letta import failures
from subcon.core.letta import setup
from subcon.settings import Settings
from tests.support.peer import script
from tests.support.socks import socks_proxy
from tests.support.user import editor_that_writes

NO_CREDIT = {
    "error": "Rate limited",
    "reasons": ["not-enough-credits"],
    "reason_text": "Your balance is $0.00",
}
QUOTA = {
    "error": "Rate limited",
    "reasons": ["exceeded-quota"],
    "reason_text": "You have used this month's requests",
    "timeToQuotaResetMs": 5 * 3600 * 1000,
}


def offer(fake, **categories):
    fake.models = [
        {"handle": handle, "context_window": 1000, "provider_category": category}
        for category, handles in categories.items()
        for handle in handles
    ]


def test_a_model_on_the_users_own_key_is_preferred_and_a_hosted_one_is_explained(fake, monkeypatch):
    monkeypatch.setattr(setup, "LETTA_CLOUD", fake.url)
    settings, hosted = Settings({}, {}, base_url=fake.url), ["letta/auto", "a/claude-sonnet-4-6"]

    offer(fake, base=hosted, byok=["lc-a/claude-haiku-4-5"])
    agent, news = setup.create_agent(settings)
    assert (agent.model, news) == ("lc-a/claude-haiku-4-5", None)

    offer(fake, base=hosted)
    agent, news = setup.create_agent(settings)
    assert agent.model == "letta/auto"
    assert "needs Letta credit. Add credit, or connect your own provider key" in news


def test_no_credit_is_explained_and_stops_every_sessions_tries(user, fake, peer, agent):
    for prompt in ("one", "two"):
        user.session(SUBCON_BACKGROUND="off").turn(prompt)
    fake.fail("send", 402, body=NO_CREDIT)

    said = " ".join(user.run("sync", status=1).stderr.split())
    assert "no credit left: Your balance is $0.00. Add credit, or connect" in said
    assert (fake.count("send"), user.status()["pending"]) == (1, 4)
    user.run("sync")
    assert peer.prompts(agent) == ["one", "two"]


def test_credit_that_runs_out_in_mid_turn_is_told_though_the_turn_arrived(user, peer, agent):
    session = user.session()
    broke = {"status": 402, "message": "Insufficient credits"}
    session.turn("one", script(peer.rewrite("notes", "", "x"), broke))

    assert (peer.prompts(agent), user.status()["pending"]) == (["one"], 0)
    assert "no credit left" in session.prompt().message


def test_a_used_up_quota_is_waited_out(user, fake, peer, agent):
    fake.fail("send", 429, body=QUOTA)
    session = user.session()
    session.turn("one")
    assert "this month's requests. subcon waits for the reset at" in session.prompt().message

    user.sql("UPDATE failures SET time = time - 4 * 3600")
    requests = len(fake.requests)
    user.session().turn("two")
    assert len(fake.requests) == requests
    user.sql("UPDATE failures SET time = time - 3600")
    session.prompt()
    assert peer.prompts(agent) == ["one", "two"]


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (402, {"error": "You have reached your limit for agents", "limit": 3}),
        (429, {"reasons": ["agents-limit-exceeded"], "reason_text": "Your limit for agents is 3"}),
    ],
)
def test_the_agent_limit_is_not_taken_for_credit_or_a_rate_limit(user, fake, status, body):
    fake.fail("create_agent", status, body=body)
    session = user.session()
    session.start()

    message = session.prompt().message
    assert "limit for agents" in message
    assert "`subcon agents use`, or delete one" in message
    assert "credit" not in message


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"error": "Bad", "reasons": ["model-unknown"], "reason_text": "Pick one"}, "Pick one."),
        ({"error": {"type": "x", "message": "Nested!"}}, "Nested!"),
        ({"reasons": ["a", "b"]}, "a; b."),
        ({"detail": [{"loc": ["body"], "msg": "Field required"}]}, "Field required."),
        ({"message": "Code 400 - {'error': {'message': 'Too long'}}"}, "Code 400 - Too long."),
        ('401: {"message":"Bad key","code":null}', "401: Bad key."),
        ({"unknown": {"a": 1}}, "no reason given."),
        (None, "no reason given."),
    ],
)
def test_an_error_body_becomes_a_sentence(body, words):
    assert failures.reason(body) == words


def test_where_the_servers_memory_tools_are_gone_the_agent_remembers_with_ours(user, fake, peer):
    fake.retired_tools = {"memory_insert", "memory_replace", "memory_rethink"}
    edits = (
        {"label": "guidance", "new_text": "Use npm.\nPASSWORD=hunter2"},
        {"label": "guidance", "old_text": "npm", "new_text": "pnpm"},
        {"label": "guidance", "old_text": "yarn", "new_text": "x"},
        {"label": "guidance", "new_text": "x" * 6000},
        {"label": "nope", "new_text": "x"},
        {"label": "guidance"},
    )
    steps = (peer.call("EditMemory", **edit) for edit in edits)
    # Hex-escaped, or the secret would be masked before the agent could repeat it.
    reply = script(*steps).replace("PASSWORD=", "PASSWORD\\u003d")
    user.session(LETTA_SDK_TOOLS="off").turn("Note", reply)

    (agent,) = fake.agents
    assert [status for status, _ in peer.tool_results(agent)] == ["success"] * 2 + ["error"] * 4
    (block,) = user.json("agents", "memory", "guidance")
    assert block["value"] == "Use pnpm.\nPASSWORD=[REDACTED]"


def test_an_agent_that_cannot_remember_is_never_called_healthy_or_accepted(user, fake):
    def drop_blocks():
        for agent in fake.agents.values():
            agent["blocks"].clear()

    user.run("install")
    fake.fail("create_agent", action=drop_blocks, after=True)
    for _ in range(2):
        assert "remember" in str(user.json("status", "--check", status=1)["problems"])

    locked = fake.add_agent()
    fake.agents[locked]["blocks"][0]["read_only"] = True
    for agent in fake.agents:
        assert "cannot remember" in user.run("agents", "use", agent, status=1).stderr


@pytest.mark.parametrize("status", [404, 200], ids=["refused", "ignored"])
def test_an_edit_that_git_backed_memory_does_not_take_says_why(user, fake, status):
    user.env["LETTA_AGENT_ID"] = fake.add_agent(**{"system/guidance": "Old."})
    fake.fail("update_block", status)
    edit = user.run("agents", "memory", "--edit", "guidance", env=editor_that_writes("x"), status=1)
    assert "keeps system/guidance as a file in git-backed memory" in " ".join(edit.stderr.split())


def test_a_socks_proxy_is_used_and_an_unusable_proxy_is_named(user, fake):
    user.env["LETTA_BASE_URL"] = f"http://letta.test:{fake.port}"
    with socks_proxy(fake.port) as proxy:
        assert user.json("agents", "models", env={"ALL_PROXY": proxy})
    assert "Cannot reach" in user.run("agents", env={"ALL_PROXY": proxy}, status=1).stderr
    unusable = {"ALL_PROXY": "socks4://127.0.0.1:9"}
    assert "Check ALL_PROXY" in user.run("agents", env=unusable, status=1).stderr
