"""`subcon mcp`, through the SDK's own client."""

import asyncio
import sys

from mcp import Client, StdioServerParameters

from subcon.transcript.own_output import LEFT_OUT

DECISION = ("Webhook retries use exponential backoff", "Capped at a minute.")


def with_client(user, talk, *options, cwd):
    command = ["-m", "subcon", "mcp", *map(str, options)]
    server = StdioServerParameters(command=sys.executable, args=command, env=user.env, cwd=cwd)

    async def run():
        async with Client(server) as client:
            await talk(client)

    asyncio.run(run())


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return "Error: " * result.is_error + result.content[0].text


def test_it_offers_what_recall_does_for_one_project_and_is_never_captured(user):
    ours = user.past_session(*DECISION)
    theirs = user.past_session("Webhook retries zebra", project=user.new_project("blog"))
    user.run("sync", "--all")
    # It may have been started by a session that is long over.
    user.env["CLAUDE_CODE_SESSION_ID"] = "stale"

    async def talk(client):
        tools = (await client.list_tools()).tools
        assert {
            t.name: (list(t.input_schema["properties"]), t.annotations.read_only_hint)
            for t in tools
        } == {
            "recall": (["words"], True),
            "recall_at": (["ref"], True),
        }
        assert 0 < len(client.instructions) < 300

        found = await call(client, "recall", words="webhook retries")
        assert f"[{ours.name[:8]}:0] User: {DECISION[0]}" in found
        assert ("zebra" in found, 'recall_at(ref="REF")' in found) == (False, True)
        assert DECISION[1] in await call(client, "recall_at", ref=f"{ours.name[:8]}:0")
        refused = await call(client, "recall_at", ref=f"{theirs.name}:0")
        assert (refused[:6], "No session starts with" in refused) == ("Error:", True)

        later = user.session()
        later.use_tool("mcp__any_name__recall", {"words": "webhook retries"}, found)
        assert LEFT_OUT in user.run("inspect", later.name).stdout

        user.run("config", "set", "exclude", "shop")
        assert "off for this project" in await call(client, "recall", words="webhook")

    with_client(user, talk, cwd=user.project)


def test_a_client_that_starts_it_elsewhere_can_name_the_project(user):
    user.past_session(*DECISION)

    async def talk(client):
        assert "Nothing found" in await call(client, "recall", words="webhook retries")
        user.run("sync", "--all")
        assert DECISION[0] in await call(client, "recall", words="webhook retries")

    with_client(user, talk, "--project", user.project, cwd=user.folder)


def test_a_client_that_hangs_up_before_an_answer_is_no_failure(user):
    with user.start("mcp") as server:
        server.stdout.close()
        print('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', file=server.stdin, flush=True)
        server.stdin.close()
        assert (server.stderr.read(), server.wait()) == ("", 0)
