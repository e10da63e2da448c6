import json

import pytest

from tests.redaction.made_up import KEY_HEADER, KEY_LINES, STRIPE, noise
from tests.support.peer import script


def test_no_secret_reaches_the_disk_or_the_agent_from_any_part_of_a_turn(user, fake, agent):
    user.env["LETTA_API_KEY"] = "key-" + noise(12)
    session = user.session()
    session.prompt(f"use {STRIPE}")
    session.write("user", f"use {STRIPE} <private>{noise(30)}</private>")
    session.write("assistant", [{"type": "thinking", "thinking": "x " * 244 + STRIPE}])
    session.use_tool("Bash", {"command": "x " * 44 + STRIPE}, "x " * 744 + STRIPE)
    session.use_tool("TodoWrite", {"todos": [{"content": f"rotate {STRIPE}"}]})
    session.use_tool("Bash", {}, "\n".join([KEY_HEADER, *KEY_LINES * 20]), is_error=True)
    session.write("custom-title", "", customTitle=f"about {STRIPE}")
    session.turn(f"and {user.env['LETTA_API_KEY']}", f"{STRIPE} {script({'say': 'noted'})}")

    sent = json.dumps([body for _, _, body in fake.requests])
    assert "[REDACTED]" in sent
    for secret in (STRIPE[:11], STRIPE[-12:], noise(30), KEY_LINES[2], user.env["LETTA_API_KEY"]):
        assert secret.lower() not in sent.lower()
        assert secret.lower().encode() not in user.stored_bytes().lower()


@pytest.mark.new_processes
def test_if_redaction_cannot_run_nothing_is_stored_or_sent(user, fake, peer, agent):
    (user.folder / "broken").mkdir()
    (user.folder / "broken" / "kingfisher_sdk.py").write_text("raise ImportError")
    session = user.session(SUBCON_BACKGROUND="off")
    session.turn("kept for later")

    result = user.run("sync", env={"PYTHONPATH": str(user.folder / "broken")}, status=1)
    assert "Secret detection cannot start" in result.stderr
    assert b"kept for later" not in user.stored_bytes()
    assert fake.count("send") == 0

    user.run("sync")
    assert peer.prompts(agent) == ["kept for later"]
