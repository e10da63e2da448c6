from tests.support.peer import script


def test_it_shows_what_each_hook_said_and_what_that_cost(user, agent):
    user.past_session("How do we round tax?", "Per line, half-even, because the ledger does.")
    user.run("sync", "--all")
    session = user.session()
    said = [session.start().context, session.prompt("How do we round tax for the ledger?").context]
    session.turn("one", script({"say": "Mind the cents"}))
    said.append(session.tool().context)
    user.run("whisper", "--prompt", "How do we round tax?", "--session-id", session.name)

    told = user.json("status", "--injected", session.name[:6])
    assert [(item["point"], item["text"]) for item in told] == list(
        zip(("start", "prompt", "tool"), said, strict=True)
    )
    assert (
        f"about {sum(len(text.encode()) // 4 for text in said)} tokens in all"
        in user.run("status", "--injected").stdout
    )


def test_forget_reaches_the_record_in_other_sessions(user, agent):
    doomed, other = user.session(), user.session()
    doomed.turn("Plan the zebra merger", script({"say": "Zebra pays late"}))
    doomed.end()
    assert other.start().context.lower().count("zebra") > 1

    user.run("forget", doomed.name, "--yes")
    assert b"zebra" not in user.stored_bytes().lower()
